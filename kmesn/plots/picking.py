"""Clicks on a chart. The browser finds the mark, since only it knows where each is drawn."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from bokeh.models import ColumnDataSource, CustomJS

from .style import Chart

_PICK = """
const {x, y, key, rank} = marks.data, {x_scale, y_scale} = Bokeh.index.find_one(plot).frame
const away = Array.from(key, (_, i) => fills_cell
  ? (Math.max(Math.abs(x[i] - cb_obj.x), Math.abs(y[i] - cb_obj.y)) <= 0.5 ? 0 : Infinity)
  : Math.hypot(x_scale.compute(x[i]) - cb_obj.sx, y_scale.compute(y[i]) - cb_obj.sy))
const nearest = Math.min(...away.filter(isFinite)), order = rank ?? away
if (nearest > 40) return
const coinciding = [...away.keys()].filter((i) => away[i] <= nearest + 3)
picked.tags = [key[coinciding.reduce((a, b) => (order[b] < order[a] ? b : a))], performance.now()]
"""


def on_pick(chart: Chart, callback: Callable[[Any], Any]) -> None:
    """Call `callback` with the `key` of the chart's mark that is nearest to a click.

    Among marks that coincide, the lowest `rank` wins. A key names the same thing even if the
    chart has changed since the click, which a position would not.
    """
    marks: Any = chart.marks
    picked, fills_cell = ColumnDataSource(), type(marks.glyph).__name__ == "Rect"
    parts = {"plot": chart.figure, "marks": marks.data_source, "picked": picked}
    chart.figure.js_on_event("tap", CustomJS(args=parts | {"fills_cell": fills_cell}, code=_PICK))
    picked.on_change("tags", lambda attr, old, new: callback(new[0]))
