"""The pieces that views are built from."""

from __future__ import annotations

import html
import re
from collections.abc import Callable
from typing import Any

import panel as pn

from ..data.export import to_csv
from ..plots.style import KM, WRONG, Chart, escape, heading
from .browser import Saver, Text
from .experiment import Experiment
from .screen import Screen

_DIM = ":host([data-dim]) { opacity: .45; }"
_SHRINKS = ":host { min-width: 0 !important; }"  # Panel would add up the widths of the contents
_CARD = """
:host { border: 1px solid #8883; border-radius: 10px; padding: 10px 12px 8px; gap: 4px;
  min-width: 0; min-height: 0; }
[data-dim] ~ * { opacity: .45; }
"""
# Below this width the cards leave their columns and wrap, each with a height of its own.
_WRAPS = "@container (width < 840px)"
_FILLING: dict[str, Any] = {"sizing_mode": "stretch_both", "margin": 0}


def text(content: str = "", **options: Any) -> Text:
    options = {"sizing_mode": "stretch_width", "margin": 0} | options
    return Text(html=content, stylesheets=[_DIM], **options)


def column(*items: Any, **styles: str) -> pn.Column:
    styles = {name.replace("_", "-"): value for name, value in styles.items()}
    return pn.Column(
        *items, sizing_mode="stretch_width", margin=0, styles=styles, stylesheets=[_SHRINKS]
    )


def bar(*items: Any) -> pn.Row:
    """Controls side by side, wrapping where there is no room."""
    style = """:host { flex-wrap: wrap; gap: 12px 10px; }
    * { align-self: center !important; }
    .rest { flex: 1 1 160px !important; }"""
    return pn.Row(*items, stylesheets=[style, _SHRINKS], sizing_mode="stretch_width", margin=(6, 0))


def rest_of_bar(content: str = "") -> Text:
    return text(content, css_classes=["rest"])


def banner(message: str, colour: str = WRONG) -> str:
    style = f"border-left:4px solid {colour};background:{colour}1f;border-radius:4px"
    role = "alert" if colour == WRONG else "note"
    box = f'<div role="{role}" style="{style};padding:7px 12px;margin-bottom:8px">{{}}</div>'
    return box.format(escape(message)) if message else ""


def hint(message: str) -> str:
    return f'<span style="font-size:12px;opacity:.72">{escape(message)}</span>'


def progress(message: str) -> str:
    """Not animated: without a graphics card, an animation takes a core from the work itself."""
    return f'<div role="status"><span style="color:{KM}">●</span> {hint(message)}</div>'


def link(label: str, action: str, name: str = "") -> str:
    """A small button within a `Text`. `name` is what it is called on its own."""
    name = html.escape(name or label)
    return f'<button data-action="{action}" aria-label="{name}" title="{name}">{label}</button>'


def tile(name: str, value: str, detail: str = "", colour: str = "inherit") -> str:
    """A headline number."""
    return (
        '<div style="white-space:nowrap"><div '
        f'style="font-size:12px;opacity:.72">{escape(name)}</div>'
        f'<span data-tile="{escape(name)}" style="font-size:25px;line-height:1.15;font-weight:600;'
        f'color:{colour}">{escape(value)}</span> {hint(detail)}</div>'
    )


def tiles(*parts: str, remark: str = "") -> str:
    """Headline numbers, and some HTML beside them or, without room, below them."""
    style = "display:flex;flex-wrap:wrap;gap:4px 32px;align-items:center;min-height:50px"
    beside = f'<div style="flex:1 1 300px;max-width:640px;line-height:1.3">{remark}</div>'
    return f'<div style="{style};margin:0 0 8px 4px">{"".join(parts)}{beside}</div>'


class Headline:
    """The numbers above a view's cards. Until there are some, it says what it waits for."""

    def __init__(self, activity: str) -> None:
        self.panel, self._activity, self._html = text(), tiles(remark=progress(activity)), ""

    def show(self, *parts: str, remark: str) -> None:
        self.panel.html = self._html = tiles(*parts, remark=remark)

    def refresh(self, stale: int, waiting: bool) -> None:
        self.panel.param.update(html=self._activity if waiting else self._html, stale=stale)


class Card:
    """Content under a title and a caption. `span` is its columns and rows in a `grid`."""

    def __init__(self, title: str, caption: str, *content: Any, span: tuple[int, int]) -> None:
        self.heading = Text(html=heading(title, caption), sizing_mode="stretch_width", margin=0)
        self._lay_out(content, span, "overflow: auto", "auto")

    def _lay_out(self, content: Any, span: tuple[int, int], style: str, height: str) -> None:
        basis = "230px" if span[0] <= 4 else "100%"
        place = f"""
        :host {{ grid-column: span {span[0]}; grid-row: span {span[1]}; {style}; }}
        {_WRAPS} {{ :host {{ flex: 1 1 {basis} !important; height: {height} !important; }} }}"""
        self.panel = pn.Column(
            self.heading, *content, stylesheets=[_CARD, place, _SHRINKS], **_FILLING
        )

    def refresh(self, stale: int, made_by: Experiment | None = None) -> None:
        self.heading.stale = stale


class ChartCard(Card):
    """A chart under its title, caption and key, with buttons that save it."""

    def __init__(
        self,
        screen: Screen,
        saver: Saver,
        chart: Any,
        *content: Any,
        span: tuple[int, int],
        corner: Any = None,
    ) -> None:
        self.chart, self._saver, self._instead = chart, saver, ""
        self.heading = Text(sizing_mode="stretch_width", margin=0)
        self.heading.on_action(lambda kind: screen.act(lambda: self._act(kind)))
        self.extra = ""  # HTML after the key
        self.actions: dict[str, Callable[[], Any]] = {}  # for the links in that
        self._room = 0  # in the heading's corner
        if corner is not None:
            corner.styles = {"position": "absolute", "top": "12px", "right": "12px", "z-index": "1"}
            content, self._room = (corner, *content), corner.width + 8
        height = f"{(290 if span[0] <= 4 else 330) + 90 * (span[1] - 1)}px"
        self._lay_out(
            (*content, pn.pane.Bokeh(chart.figure, **_FILLING)), span, "position: relative", height
        )
        self.refresh(0)

    def instead(self, message: str) -> None:
        """Say why there is no chart, or show it again."""
        self._instead, self.chart.figure.visible = message, not message

    def refresh(self, stale: int, made_by: Experiment | None = None) -> None:
        chart: Chart = self.chart
        saving = "".join(link(k, k, f"Save “{chart.title}” as {k}") for k in ("SVG", "CSV"))
        top = f'<span style="float:right;margin-right:-5px">{saving}</span>'
        top += heading(chart.title, chart.caption, chart.key, self.extra)
        if self._instead:
            instead = f'<p style="margin-top:4em;text-align:center">{hint(self._instead)}</p>'
            top = chart.heading() + instead
        least = 44 if self._room else 0
        top = f'<div style="margin-right:{self._room}px;min-height:{least}px">{top}</div>'
        self._made_by = made_by
        self.heading.param.update(html=top, stale=stale)

    def _act(self, kind: str) -> None:
        name = "-".join(re.findall(r"\w+", self.chart.title.lower()))[:60]
        e = self._made_by
        name += "-out-of-date" if self.heading.stale else "-estimate" * bool(e and e.sampled)
        if kind in self.actions:
            self.actions[kind]()
        elif kind == "SVG":
            about = f"{e.workspace.data.name}: {e.description()}" if e else ""
            self._saver.give_picture(f"{name}.svg", self.chart, about)
        else:
            self._saver.give(f"{name}.csv", to_csv(self.chart.table()))


def grid(*cards: Card, rows: str = "1fr 1fr", above: int = 0) -> pn.Column:
    """Cards on twelve columns. They fill the window, less the `above` pixels over them."""
    height = f"520px, var(--kmesn-height, 700px) - {above}px, 1300px"
    tracks = " ".join(f"minmax(0, {row})" for row in rows.split())
    style = f"""
    :host {{ display: grid !important; gap: 10px; flex: none !important;
      grid-template: {tracks} / repeat(12, minmax(0, 1fr)); height: clamp({height}) !important; }}
    {_WRAPS} {{ :host {{ display: flex !important; flex-flow: row wrap !important;
      height: auto !important; }} }}
    .scroll-button {{ display: none; }}"""  # Panel's is unseen, but takes room in the last row
    return pn.Column(
        *(card.panel for card in cards),
        stylesheets=[style, _SHRINKS],
        sizing_mode="stretch_width",
        margin=0,
    )
