"""Charts of a data set."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from bokeh.models import PlainText
from bokeh.palettes import Viridis256

from .rendered import Rendered
from .style import (
    KM,
    NEUTRAL,
    Chart,
    add_hover,
    class_colour,
    class_key,
    name_ticks,
    new_figure,
    source,
)


class FrameMap(Chart):
    """The result of `frame_map`."""

    title = "Where do the centroids sit?"
    caption = "Frames on two principal components (share of variance). Crosses are centroids."

    def build(self) -> None:
        self.figure = plot = new_figure("component 1", "component 2")
        self._frames, self._centroids = source("x", "y", "colour"), source("x", "y", "tip")
        plot.scatter(source=self._frames, size=4, color="colour", alpha=0.6, line_color=None)
        crosses = plot.scatter(
            source=self._centroids,
            marker="plus",
            size=11,
            color=KM,
            line_color="white",
            line_width=0.6,
        )
        add_hover(plot, crosses)

    def update(self, found: xr.Dataset, names: Sequence[str] | None = None) -> None:
        """With class `names`, frames take their class colour. Numbers run dark to light."""
        colours = [NEUTRAL] * found.sizes["frame"]
        if "target" in found and names:
            colours, self.key = list(map(class_colour, found.target.values)), class_key(names)
        elif "target" in found:
            ranks = np.searchsorted(np.sort(found.target.values), found.target.values)
            colours = [Viridis256[rank * 256 // len(ranks)] for rank in ranks]
            self.key = (("low target", Viridis256[0]), ("high target", Viridis256[-1]))
        x, y = found.position.values.T.copy()
        self._frames.data = {"x": x, "y": y, "colour": colours}
        x, y = found.centroid.values.T.copy()
        self._centroids.data = {"x": x, "y": y, "tip": [f"Centroid {k}" for k in range(len(x))]}
        for number, (axis, share) in enumerate(
            zip(self.figure.axis, found.explained.values, strict=True)
        ):
            axis.axis_label = f"component {number + 1} ({share:.0%})"
        points = np.concatenate([found.position.values, found.centroid.values])
        self._columns = lambda: {
            "point": ["frame"] * found.sizes["frame"] + ["centroid"] * len(x),
            "component 1": points[:, 0],
            "component 2": points[:, 1],
            "target": [*_targets(found, names), *[None] * len(x)],
        }


def _targets(found: xr.Dataset, names: Sequence[str] | None) -> list[Any]:
    if "target" not in found:
        return [None] * found.sizes["frame"]
    return [names[target] if names else target for target in found.target.values]


class Lines(Chart):
    """Named curves over the same steps: ``Lines("title", "y label", curves={"input": u})``."""

    def __init__(
        self, title: str, y_label: str, x_label: str = "step", curves: Any = None, **options: Any
    ) -> None:
        self.title, self._figure_options = title, {"x_label": x_label, "y_label": y_label} | options
        super().__init__(*[curves] * (curves is not None))

    def build(self) -> None:
        self.figure, self._lines = new_figure(**self._figure_options), source("xs", "ys", "colour")
        self.figure.multi_line(source=self._lines, line_color="colour", line_width=1.8)

    def update(self, curves: Mapping[str, Any]) -> None:
        """Each curve is (steps,) values, or a pandas Series whose index holds the x values."""
        colours = [NEUTRAL, KM, *map(class_colour, range(len(curves)))][len(curves) == 1 :]
        self.key = list(zip(curves, colours, strict=False))
        series = [pd.Series(curve, dtype=float) for curve in curves.values()]
        self._lines.data = {
            "xs": [np.asarray(curve.index, float) for curve in series],
            "ys": [curve.to_numpy() for curve in series],
            "colour": colours[: len(series)],
        }
        self._columns = lambda: pd.DataFrame(dict(zip(curves, series, strict=True))).reset_index(
            names=self._figure_options["x_label"]
        )


class ClassBalance(Rendered):
    """Counts by class name."""

    title = "Are the classes balanced?"
    caption = "Always answering the largest class is the error rate to beat."

    def draw(self, hv: Any, names: Sequence[str], counts: Sequence[int], unit: str) -> Any:
        self._names, self._columns = list(names), lambda: {"class": names, unit: counts}
        boxes = [(c - 0.4, 0, c + 0.4, n, class_colour(c)) for c, n in enumerate(counts)]
        bars = hv.Rectangles(boxes, vdims="colour")
        return bars.opts(
            fill_color="colour",
            line_color=None,
            xlabel="class",
            ylabel=unit,
            padding=(0.03, (0, 0.05)),
        )

    def finish(self, plot: Any) -> None:
        name_ticks(plot.xaxis[0], dict(list(enumerate(self._names))[:: 1 + len(self._names) // 16]))
        plot.xaxis.major_label_orientation = 0.6 * (sum(map(len, self._names)) > 30)


class Histogram(Rendered):
    """How some values are distributed."""

    def draw(self, hv: Any, values: np.ndarray, x_label: str, y_label: str) -> Any:
        self._x_label = x_label
        low, high = values.min(), values.max()
        few = values.dtype.kind in "iu" and high - low < 25  # then a bin for each whole number
        counts, edges = np.histogram(values, np.arange(low - 2.5, high + 3.0) if few else 25)
        self._columns = lambda: {"from": edges[:-1], "to": edges[1:], y_label: counts}
        return hv.Histogram((edges, counts)).opts(color=NEUTRAL, line_color=None, ylabel=y_label)

    def finish(self, plot: Any) -> None:
        plot.xaxis.axis_label = PlainText(self._x_label)
