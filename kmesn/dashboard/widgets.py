"""Widgets that hold no state of their own: each shows a value of the store, and writes to it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import panel_material_ui as pmui

from . import patches
from .choices import Choice
from .parts import column
from .screen import Screen

Read = Callable[[], Any]
Write = Callable[[Any], Any]

_SLIDER_STYLE = {
    "& .MuiFormLabel-root": {"fontSize": "14px", "color": "text.primary"},
    "& .MuiSlider-thumb, & .MuiSlider-track": {"transition": "none"},
}
_MENU_STYLE = {"fontSize": "14px", "& .MuiSelect-select": {"whiteSpace": "normal !important"}}
_SWITCH_STYLE = ".MuiFormControlLabel-label { font-size: 14px !important; }"


class Control:
    """`state` gives the parameters that the widget should have, and `write` takes its `field`."""

    def __init__(
        self,
        screen: Screen,
        kind: type,
        state: Callable[[], dict[str, Any]],
        write: Write,
        field: str = "value",
        /,
        **look: Any,
    ) -> None:
        self._screen, self._state, self._write, self._field = screen, state, write, field
        self.widget = kind(**state(), **look)
        self._mark, self._setting, self._n_moves = 0, False, 0
        patches.answer_at_once(self.widget)
        self.widget.param.watch(self._moved, field)

    def refresh(self) -> None:
        changes = {k: v for k, v in self._state().items() if getattr(self.widget, k) != v}
        if changes and not self._n_moves:
            self._setting = True
            try:
                self.widget.param.update(**changes)
            finally:
                self._setting = False
            if self._field in changes:
                self._mark = self._screen.receipt.mark()

    def _moved(self, event: Any) -> None:
        if self._setting:
            return
        # If the move crossed a value of ours on the wire, the browser ends up showing ours.
        counts = self._screen.receipt.has_seen(self._mark)

        def apply() -> None:
            self._n_moves -= 1
            if counts:
                self._write(event.new)
            self.refresh()

        self._n_moves += 1
        self._screen.act(apply)


def menu(
    screen: Screen,
    label: str,
    options: Mapping[str, Any] | Callable[[], Mapping[str, Any]],
    read: Read,
    write: Write,
    **look: Any,
) -> Control:
    """A value that is not among the options shows as the first. The widget sees only the names,
    since it confuses a name with another option's value."""
    current = options if callable(options) else lambda: options

    def state() -> dict[str, Any]:
        named, value = current(), read()
        name = next((name for name, v in named.items() if v == value), next(iter(named)))
        return {"options": list(named), "value": name}

    look = {"label": label, "size": "small", "width": 170, "margin": 0, "sx": _MENU_STYLE} | look
    return Control(screen, pmui.Select, state, lambda name: write(current()[name]), **look)


def switch(screen: Screen, label: str, read: Read, write: Write, **look: Any) -> Control:
    look = {"label": label, "size": "small", "margin": (4, 0, 4, 6)} | look
    look["stylesheets"] = [_SWITCH_STYLE]
    return Control(screen, pmui.Switch, lambda: {"value": read()}, write, **look)


def slider(screen: Screen, choice: Choice, read: Read, write: Write, **look: Any) -> Control:
    """A value between two stops, as from a search, takes the place of the nearest. No stop ever
    moves, since the browser reports only its position."""
    stops = {choice.shown(option): option for option in choice.options}

    def state() -> dict[str, Any]:
        value = read()
        taken = value if value in choice.options else choice.nearest(value)
        names = [choice.shown(value) if stop == taken else name for name, stop in stops.items()]
        return {"options": names, "value": choice.shown(value)}

    look |= {"label": choice.label, "size": "small", "margin": (2, 0), "sx": _SLIDER_STYLE}
    return Control(
        screen, pmui.DiscreteSlider, state, lambda s: write(stops.get(s, read())), **look
    )


def control_for(screen: Screen, choice: Choice, read: Read, write: Write) -> Control:
    """A menu, a switch or a slider, as wide as its place."""
    wide = {"sizing_mode": "stretch_width", "width": None}
    if isinstance(choice.options, dict):
        return menu(screen, choice.label, choice.options, read, write, margin=(8, 0), **wide)
    if isinstance(choice.options[0], bool):
        return switch(screen, choice.label, read, write, **wide)
    return slider(screen, choice, read, write, **wide)


def button(
    screen: Screen, label: str, action: Callable[[], Any], variant: str = "outlined", **look: Any
) -> pmui.Button:
    look = {"size": "small", "margin": 0, "align": "center"} | look
    return pmui.Button(label=label, on_click=lambda _: screen.act(action), variant=variant, **look)


class Section:
    """A title that opens and closes its `body`. `toggled` is to refresh it."""

    def __init__(self, screen: Screen, toggled: Callable[[], Any], is_open: bool = False) -> None:
        def toggle() -> None:
            self.body.visible = not self.body.visible
            toggled()

        look = {"justifyContent": "flex-start", "color": "text.primary", "fontSize": "14px"}
        look |= {"padding": "2px 4px", "minHeight": "0"}
        self._title = button(screen, "", toggle, "text", sizing_mode="stretch_width", sx=look)
        self.body = column(padding="2px 0 6px")
        self.body.visible = is_open
        self.panel = column(self._title, self.body)

    def name(self, title: str) -> None:
        self._title.label = f"{'▾' if self.body.visible else '▸'} {title}"
