"""The pieces that views are built from."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import panel as pn
import panel_material_ui as pmui

from ..plots.style import FONT, KM, WRONG, Chart, escape

_CARD = """:host { border: 1px solid #8883; border-radius: 10px; padding: 10px 12px 8px; gap: 4px;
  min-width: 0; min-height: 0; }"""
_TEXT = f""":host {{ font-family: {FONT} !important; font-size: 13px; line-height: 1.4; }}
:host > div {{ overflow-wrap: break-word; font-family: inherit; }}"""
_DIM = """
const element = Bokeh.index.find_one(cb_obj)?.el
const follow = () => {  // keeps looking while dimmed, so that a missed change can't leave it so
  if (element?.classList.toggle("stale", cb_obj.tags.includes("stale"))) setTimeout(follow, 300)
}
follow()
"""
_EMPTY = "position:absolute;inset:0;display:grid;place-items:center;text-align:center"
_FILLING: dict[str, Any] = {"sizing_mode": "stretch_both", "margin": 0}


class Text(pn.pane.HTML):
    """Sends only its text. Panel would send the stylesheets again, in a notebook as addresses."""

    priority = False  # never chosen by pn.panel

    def _update(self, ref: str, model: Any) -> None:
        model.text = self._transform_object(self.object)["object"]


def text(html: str = "", **options: Any) -> pn.pane.HTML:
    """A pane for HTML in which all outside text has been through `escape`."""
    options = {"sizing_mode": "stretch_width", "margin": 0} | options
    return Text(html, disable_math=True, stylesheets=[_TEXT], **options)


def banner(message: str, colour: str = WRONG) -> str:
    style = (
        f"border-left:4px solid {colour};background:{colour}1f;padding:7px 12px;border-radius:4px"
    )
    return f'<div role="alert" style="{style}">{escape(message)}</div>' if message else ""


def hint(message: str) -> str:
    return f'<span style="font-size:12px;opacity:.72">{escape(message)}</span>'


def tile(name: str, value: str, detail: str = "", colour: str = "inherit") -> str:
    """A headline number."""
    return (
        '<div style="white-space:nowrap"><div '
        f'style="font-size:12px;opacity:.72">{escape(name)}</div>'
        f'<span data-tile="{escape(name)}" style="font-size:25px;line-height:1.15;font-weight:600;'
        f'color:{colour}">{escape(value)}</span> {hint(detail)}</div>'
    )


def tiles(*parts: str) -> str:
    return f'<div style="display:flex;gap:36px;align-items:center">{"".join(parts)}</div>'


def button(
    label: str, action: Callable[[], Any], main: bool = False, **options: Any
) -> pmui.Button:
    options = {"size": "small", "margin": 0, "align": "center"} | options
    variant = "contained" if main else "outlined"
    return pmui.Button(label=label, on_click=lambda _: action(), variant=variant, **options)


class Menu(pmui.Select):
    """Panel leaves a first value of None out, and the menu would open blank."""

    def _init_params(self) -> dict[str, Any]:
        return {"value": self.value} | super()._init_params()


def menu(label: str, options: Any, **more: Any) -> pmui.Select:
    more = {"width": 170, "margin": 0} | more
    return Menu(label=label, options=options, size="small", **more)


def bar(*items: Any) -> pn.FlexBox:
    """Controls side by side, wrapping where there is no room."""
    return pn.FlexBox(
        *items,
        gap="12px 10px",
        align_items="center",
        sizing_mode="stretch_width",
        margin=(6, 0, 0, 0),
    )


def dims_by_tag(part: Any) -> None:
    """Dim while the part is tagged "stale". A new CSS class would lay the whole page out again."""
    part.stylesheets = [*part.stylesheets, ":host(.stale) { opacity: .45; }"]
    part.jscallback(tags=_DIM)


class Card:
    """A chart under its title, caption and key, or any other content under a title."""

    def __init__(
        self,
        chart: Chart | tuple[str, str],
        *content: Any,
        span: tuple[int, int] = (4, 1),
        beside: Any = None,
    ) -> None:
        self.chart: Any = chart if isinstance(chart, Chart) else _Heading().named(*chart)
        self._heading = text(self.chart.heading())
        self._plot: Any = None
        if isinstance(chart, Chart):
            self._plot = pn.pane.Bokeh(chart.figure, **_FILLING)
            content = (*content, self._plot)
        styles = {"grid-column": f"span {span[0]}", "grid-row": f"span {span[1]}"}
        styles["overflow"] = "visible" if isinstance(chart, Chart) else "auto"
        top = (
            pn.Row(
                self._heading, beside, sizing_mode="stretch_width", margin=0, styles={"gap": "8px"}
            )
            if beside
            else self._heading
        )
        self.panel = pn.Column(
            top, *content, styles=styles, stylesheets=[_CARD], sizing_mode="stretch_both", margin=0
        )

        dims_by_tag(self.panel)

    def awaits(self, message: str) -> Card:
        """Say how to fill a card that starts empty."""
        self.panel[-1] = text(f'<div style="{_EMPTY}">{hint(message)}</div>', **_FILLING)
        return self

    def refresh(self) -> None:
        """Show the chart's present heading, and the chart if it was awaited."""
        if self._plot is not None and self.panel[-1] is not self._plot:
            self.panel[-1] = self._plot
        self._heading.object = self.chart.heading()

    def dim(self, stale: bool) -> None:
        self.panel.tags = ["stale"] * stale


class _Heading(Chart):
    def build(self) -> None:
        pass


def grid(*cards: Card, rows: str = "1fr 1fr", above: int = 0) -> pn.Column:
    """Cards on twelve columns. They fill the window, less the `above` pixels over them."""
    height = (
        f"{180 * len(rows.split()) + 100}px, calc(var(--kmesn-height, 700px) - {above}px), 1200px"
    )
    style = f""":host {{ display: grid !important; gap: 10px; grid-template-rows: {rows};
      grid-template-columns: repeat(12, minmax(0, 1fr)); flex: none !important;
      height: clamp({height}) !important; }}"""
    return pn.Column(
        *(card.panel for card in cards), stylesheets=[style], sizing_mode="stretch_width", margin=0
    )


def progress(message: str) -> str:
    """Not animated: without a graphics card, an animation takes a core from the work itself."""
    return f'<div role="status"><span style="color:{KM}">●</span> {hint(message)}</div>'
