"""The look that all charts share. A colour has one meaning, and suits colour-blind readers."""

from __future__ import annotations

import html
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from bokeh.models import (
    AllLabels,
    ColumnDataSource,
    CustomJSTickFormatter,
    FixedTicker,
    HoverTool,
    NoOverlap,
    PlainText,
)
from bokeh.plotting import figure

KM = "#2B83D6"
BASIC = "#E8920C"
SPARSE = "#56C1D9"
WRONG = "#D9480F"
NEUTRAL = "#868E96"
CLASS_COLOURS = (
    *("#44AA99", "#DDCC77", "#AA4499", "#88CCEE", "#117733"),
    *("#CC6677", "#7766CC", "#999933", "#882255", "#BBBBBB"),
)
FONT = "Roboto, Helvetica, Arial, sans-serif"

Key = Sequence[tuple[str, str]]
MODEL_KEY: Key = (("KM-ESN", KM), ("basic ESN", BASIC))


class Chart:
    """A Bokeh figure that is built once; `update` then swaps only its data.

    Arguments to the constructor go to `update`. A chart shows itself in a notebook.
    """

    title = ""
    caption = ""  # what to look for
    key: Key = ()  # (name, colour) pairs
    figure: Any
    marks: Any = None  # the renderer that `on_pick` chooses from
    update: Any
    _columns: Callable[[], Any] = dict  # `update` sets it; few tables are ever asked for

    def __init__(self, *result: Any, **options: Any) -> None:
        self.build()
        if result:
            self.update(*result, **options)

    def build(self) -> None:
        raise NotImplementedError

    def table(self) -> pd.DataFrame:
        """The numbers that the chart shows."""
        return pd.DataFrame(self._columns())

    def named(self, title: str, caption: str) -> Self:
        self.title, self.caption = title, caption
        return self

    def heading(self) -> str:
        """The title, caption and key as HTML."""
        return heading(self.title, self.caption, self.key)

    def __panel__(self) -> Any:
        import panel as pn

        top = pn.pane.HTML(self.heading(), disable_math=True, sizing_mode="stretch_width")
        plot = pn.pane.Bokeh(self.figure, sizing_mode="stretch_both")
        return pn.Column(top, plot, height=360, max_width=760, sizing_mode="stretch_width")

    def _repr_mimebundle_(self, include: Any = None, exclude: Any = None) -> Any:
        return self.__panel__()._repr_mimebundle_(include, exclude)


def heading(title: str, caption: str, key: Key = (), more: str = "") -> str:
    swatches = "".join(
        f'<span style="white-space:nowrap;margin-right:6px"><i style="display:inline-block;'
        f'width:9px;height:9px;border-radius:2px;background:{colour}"></i> '
        f"{escape(shortened(name, 30))}</span> "
        for name, colour in list(key)[:10]
    )
    return (
        f'<div style="font-size:14px;font-weight:600">{escape(title)}</div>'
        f'<div style="font-size:12px;line-height:1.35"><span style="opacity:.72;margin-right:6px">'
        f"{escape(caption)}</span> {swatches}{more}</div>"
    )


def escape(text: Any) -> str:
    """Any label, name or message as literal HTML. Dollar signs would otherwise start maths."""
    return html.escape(str(text)).replace("$", "<span>&#36;</span>")


def class_colour(number: int) -> str:
    return CLASS_COLOURS[number % len(CLASS_COLOURS)]


def class_key(names: Iterable[str]) -> Key:
    return [(name, class_colour(number)) for number, name in enumerate(names)]


def new_figure(x_label: str | None = None, y_label: str | None = None, **options: Any) -> Any:
    """Without labels, a figure has no axes."""
    if x_label is None and y_label is None:
        options |= {"x_axis_type": None, "y_axis_type": None, "min_border": 0}
    return styled(figure(tools="", **options), x_label, y_label)


def styled(plot: Any, x_label: str | None, y_label: str | None) -> Any:
    plot.update(toolbar_location=None, sizing_mode="stretch_both", min_height=80, frame_align=False)
    # A range that the browser reported would count as fixed the next time that it is drawn.
    for part in (plot, plot.x_range, plot.y_range, *plot.axis, *plot.grid):
        part.syncable = False
    plot.update(background_fill_color=None, border_fill_color=None, outline_line_color=None)
    for grid in plot.grid:
        grid.update(grid_line_color=NEUTRAL, grid_line_alpha=0.18, visible=grid.dimension == 1)
    for axis in plot.xaxis:
        axis.major_label_policy = NoOverlap(min_distance=6)
    for axes, label in ((plot.xaxis, x_label), (plot.yaxis, y_label)):
        for axis in axes:
            axis.update(
                axis_label=label, axis_label_text_font_style="normal", axis_label_standoff=3
            )
            axis.update(
                axis_line_color=None, major_tick_line_color=None, minor_tick_line_color=None
            )
            axis.update(major_tick_out=0, major_label_standoff=4)
            for part in ("axis_label", "major_label"):
                look = {"font": FONT, "font_size": "12px", "color": NEUTRAL}
                axis.update(**{f"{part}_text_{name}": value for name, value in look.items()})
    return plot


def source(*columns: str) -> ColumnDataSource:
    return ColumnDataSource({column: [] for column in columns})


def add_hover(plot: Any, *renderers: Any, **options: Any) -> None:
    """Show one mark's `tip` column. Bokeh inserts it as text, never as HTML."""
    tip = '<div style="white-space:pre-line;max-width:280px">@tip</div>'
    plot.add_tools(HoverTool(renderers=list(renderers), tooltips=tip, limit=1, **options))


def name_ticks(axis: Any, names: dict[Any, str]) -> None:
    """Label positions with users' text, which `PlainText` keeps from becoming maths."""
    axis.update(ticker=FixedTicker(ticks=list(names)), major_label_policy=AllLabels())
    axis.major_label_overrides = {at: PlainText(shortened(name)) for at, name in names.items()}


def short_numbers(axis: Any, percent: bool = False) -> None:
    code = """
        const v = tick * factor, size = Math.abs(v), n = (x) => String(+x.toPrecision(3))
        if (size >= 1e9 || (size > 0 && size < 1e-3)) return (+v.toPrecision(2)).toExponential()
        return (size >= 1e6 ? n(v / 1e6) + "M" : size >= 1e4 ? n(v / 1e3) + "k" : n(v)) + unit
    """
    if not isinstance(axis.formatter, CustomJSTickFormatter):  # a new model makes Bokeh walk all
        axis.formatter = CustomJSTickFormatter(code=code)
    axis.formatter.args = {"factor": 100 if percent else 1, "unit": "%" * percent}


def shortened(text: str, most: int = 18) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def shown(value: float, name: str = "") -> str:
    """A score as the page prints it: a rate in percent, and anything else to four digits."""
    if np.isnan(value):
        return "–"
    return f"{100 * value:.2f}%" if name.endswith("rate") else f"{value:.4g}"
