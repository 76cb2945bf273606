"""The sidebar: the data set, five sliders, and the rest tucked away."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import panel as pn
import panel_material_ui as pmui

from ..data.builtin import BUILTIN
from .choices import CHOICES, MAIN, Choice, as_text
from .experiment import Experiment
from .parts import Menu, button, hint, menu, text
from .presets import PRESETS, with_preset
from .store import Store
from .workspace import Workspace, builtin_workspace

_NO_PRESET = "Choose…"
_SLIDER_STYLE = {
    "& .MuiFormLabel-root": {"fontSize": "14px", "color": "text.primary"},
    "& .MuiSlider-thumb, & .MuiSlider-track": {"transition": "none"},
}


class Controls(pn.viewable.Viewer):
    def __init__(self, store: Store) -> None:
        super().__init__()
        self.store = store
        self._workspace: Workspace | None = None
        self._own: dict[str, Workspace] = {}  # the data that was served, and the last upload
        self._widgets: dict[str, Any] = {}
        wide = {"width": None, "sizing_mode": "stretch_width"}
        self._data = menu("Data set", list(BUILTIN), **wide)
        self._about = text(margin=(4, 0, 12, 0))
        self._sliders = pn.Column(sizing_mode="stretch_width", margin=0)
        self._presets = menu("Preset", [_NO_PRESET, *PRESETS], **wide)
        self._more = pn.Column(sizing_mode="stretch_width", margin=0)
        self._section = menu("More settings", ["None"], **wide, margin=(14, 0, 6, 0))
        auto = button(
            "Auto scale",
            lambda: store.derive(Experiment.auto_scaled),
            width=104,
            margin=(0, 0, 0, 8),
        )
        self._layout = pn.Column(
            self._data,
            self._about,
            self._sliders,
            pn.Row(self._presets, auto, margin=(8, 0, 0, 0), sizing_mode="stretch_width"),
            self._section,
            self._more,
            sizing_mode="stretch_width",
            margin=(12, 16, 10, 16),
        )
        self._data.param.watch(self._choose_data, "value")
        self._presets.param.watch(self._choose_preset, "value")
        self._section.param.watch(lambda _: self._show_section(), "value")
        store.param.watch(lambda _: self._follow(), "experiment")
        self._follow()

    def __panel__(self) -> pn.Column:
        return self._layout

    def _follow(self) -> None:
        experiment = self.store.experiment
        if experiment is None:
            return
        if experiment.workspace is not self._workspace:
            self._rebuild(experiment)
        for name, widget in self._widgets.items():
            _set(widget, CHOICES[name], experiment.values[name])

    def _rebuild(self, experiment: Experiment) -> None:
        self._workspace = workspace = experiment.workspace
        name = _title(workspace)
        if not workspace.builtin:
            self._own = dict(list(self._own.items())[:1]) | {name: workspace}
        self._data.param.update(options=[*self._own, *BUILTIN], value=name)
        self._about.object = hint(
            workspace.data.description or workspace.data.task.replace("_", " ")
        )
        sections = dict.fromkeys(CHOICES[name].section for name in experiment.values)
        self._widgets, self._presets.value = {}, _NO_PRESET
        self._sliders[:] = self._section_of(MAIN)
        self._section.param.update(options=["None", *filter(None, sections)], value="None")
        self._show_section()

    def _show_section(self) -> None:
        """Only what is open is built, since each widget slows the page down a little."""
        self._widgets = {n: w for n, w in self._widgets.items() if CHOICES[n].section == MAIN}
        self._more[:] = self._section_of(self._section.value)

    def _section_of(self, section: str) -> list[Any]:
        items = []
        for name, value in self.store.experiment.values.items():
            if CHOICES[name].section == section:
                self._widgets[name] = control(CHOICES[name], value, partial(self._moved, name))
                items.append(self._widgets[name])
                if CHOICES[name].help:
                    items.append(text(hint(CHOICES[name].help), margin=(-10, 0, 12, 0)))
        return items

    def _moved(self, name: str, event: Any) -> None:
        if event.new != self.store.experiment.values[name]:
            self._presets.value = _NO_PRESET
            self.store.change(**{name: event.new})

    def _choose_data(self, event: Any) -> None:
        name, own = event.new, self._own
        if self._workspace and name == _title(self._workspace):
            self.store.stay()
        else:
            self.store.open(name, lambda: own.get(name) or builtin_workspace(name))

    def _choose_preset(self, event: Any) -> None:
        if event.new != _NO_PRESET:
            self.store.derive(partial(with_preset, name=event.new))


def _title(workspace: Workspace) -> str:
    return workspace.data.name + ("" if workspace.builtin else " (yours)")


def control(choice: Choice, value: Any, moved: Callable[[Any], None]) -> Any:
    """A menu, a switch or a slider."""
    common = {
        "label": choice.label,
        "value": value,
        "sizing_mode": "stretch_width",
        "size": "small",
    }
    widget: Any
    if isinstance(choice.options, dict):
        widget = Menu(options=choice.options, margin=(8, 0), **common)
    elif isinstance(value, bool):
        widget = pmui.Switch(margin=(4, 0, 4, 6), **common)
    else:
        widget = pmui.DiscreteSlider(
            options=_positions(choice, value), margin=(2, 0), sx=_SLIDER_STYLE, **common
        )
    widget._debounce = 0  # Panel would wait 50 ms for more events, but jobs merge those anyway
    widget.param.watch(moved, "value")
    return widget


def _set(widget: Any, choice: Choice, value: Any) -> None:
    if widget.value != value:
        if isinstance(widget, pmui.DiscreteSlider) and value not in widget.values:
            widget.param.update(options=_positions(choice, value), value=value)
        else:
            widget.value = value


def _positions(choice: Choice, value: Any) -> dict[str, Any]:
    """The slider's stops, and `value` among them if a search or a URL chose another."""
    options = {*choice.options, value}
    ordered = sorted(options, key=lambda v: v if isinstance(v, int | float) else -1)
    return {as_text(option): option for option in ordered}
