"""Charts of searches and comparisons: Fig. 5 to 9 of Steiner et al."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from bokeh.palettes import Viridis256

from .rendered import Rendered
from .scores import label_scores, least_positive
from .style import (
    BASIC,
    KM,
    SPARSE,
    WRONG,
    Chart,
    add_hover,
    new_figure,
    short_numbers,
    shown,
    source,
)

_AXES = {  # label, scale, and the step of a sequential search that varies it
    "input_scaling": ("input scaling", "log", "scaling and radius"),
    "spectral_radius": ("spectral radius", "linear", "scaling and radius"),
    "leakage": ("leakage", "log", "leakage"),
    "bias_scaling": ("bias", "linear", "bias"),
    "alpha": ("ridge α", "log", "ridge"),
    "trial": ("trial", "linear", None),
}
KIND_COLOURS = {"basic": BASIC, "dense": KM, "sparse": SPARSE}


class Landscape(Chart):
    """A search's `results_` over one setting, or over two with the score as colour."""

    caption = "Dots are trials, and the ring is the best. Very bad scores are cut off."

    def __init__(self, x: str, y: str | None = None, *, results: xr.Dataset | None = None) -> None:
        self.x, self.y = x, y
        names = " and ".join(_AXES[name][0] for name in (x, y) if name)
        self.named(f"Which {names}?", self.caption)
        super().__init__(*[results] * (results is not None))

    def build(self) -> None:
        (x_label, x_scale, _), (y_label, y_scale, _) = (
            _AXES[self.x],
            _AXES.get(self.y or "", ("score", "linear", None)),
        )
        self.figure = plot = new_figure(x_label, y_label, x_axis_type=x_scale, y_axis_type=y_scale)
        self._trials, self._best = (
            source("x", "y", "colour", "key", "rank", "tip"),
            source("x", "y"),
        )
        self.marks = plot.scatter(
            source=self._trials,
            size=10 if self.y else 6,
            color="colour",
            line_color=None,
        )
        plot.scatter(source=self._best, size=18, fill_color=None, line_color=WRONG, line_width=2)
        plot.x_range.range_padding = plot.y_range.range_padding = 0.08 if self.y else 0.2
        short_numbers(plot.xaxis[0])
        add_hover(plot, self.marks, sort_by="rank")

    def update(self, results: xr.Dataset) -> None:
        name, steps = results.score.attrs["long_name"], results.step.values
        if not self.y:
            label_scores(self.figure.yaxis[0], results.score)
        keep = np.array([not isinstance(v, str) for v in results.get(self.x, results.step).values])
        if "scaling and radius" in steps and _AXES[self.x][2]:
            keep &= steps == _AXES[self.x][2]
        keep = np.flatnonzero(keep)  # the best goes on top, and of equals the first
        keep = keep[np.argsort(results.score.values[keep], kind="stable")[::-1]]
        trials, scores = results.trial.values[keep], results.score.values[keep]
        # As in the paper, very bad trials are cut off so that the good ones can be told apart.
        cut = np.fmin(scores, 5 * least_positive(scores))
        x = results[self.x].values[keep].astype(float) if len(keep) else cut
        y = results[self.y].values[keep].astype(float) if self.y and len(keep) else cut
        colours = [KM] * len(cut)
        if self.y and len(cut):
            logs = np.log(np.maximum(cut, least_positive(scores) / 2))
            shares = (logs - logs.min()) / (np.ptp(logs) or 1)
            colours = [Viridis256[255 - round(255 * share)] for share in shares]
            middle = min(np.exp((logs.min() + logs.max()) / 2), cut.max())
            ends = (cut.min(), 255), (middle, 128), (cut.max(), 0)
            self.key = [(shown(score, name), Viridis256[at]) for score, at in ends]
        tips = [
            f"Trial {trial}: {shown(score, name)}\n{_AXES[self.x][0]} {value:.3g}"
            for trial, score, value in zip(trials, scores, x, strict=True)
        ]
        marks = {"x": x, "y": y, "colour": colours, "tip": tips}
        self._trials.data = marks | {"key": trials, "rank": np.arange(len(x))[::-1].copy()}
        self._best.data = {"x": x[-1:], "y": y[-1:]}
        settings = {_AXES[axis][0]: at for axis, at in ((self.x, x), (self.y, y)) if axis}
        self._columns = lambda: pd.DataFrame(
            {"trial": trials} | settings | {name: scores}
        ).sort_values("trial")


class Comparison(Rendered):
    """The result of `compare`."""

    title = "Does K-Means help?"
    caption = "Mean over paired seeds; bars span the best and the worst seed."

    def draw(self, hv: Any, result: xr.Dataset) -> Any:
        self._scores = result.error
        self._ticks, kinds = result.n_reservoir.values, result.kind.values
        self.key = [
            (f"{kind} {'ESN' if kind == 'basic' else 'KM-ESN'}", KIND_COLOURS[kind])
            for kind in kinds
        ]
        layers = [
            _spread(
                hv,
                self._ticks * 1.03 ** (shift - (len(kinds) - 1) / 2),
                result.error.sel(kind=kind),
                KIND_COLOURS[kind],
            )
            for shift, kind in enumerate(kinds)
        ]
        return (
            hv.Overlay(layers)
            .collate()
            .opts(logx=True, xlabel="reservoir size", ylim=(0, None), padding=0.08)
        )

    def finish(self, plot: Any) -> None:
        self._columns = self._scores.to_series().rename(self._scores.long_name).reset_index
        plot.xaxis.ticker = self._ticks.tolist()
        short_numbers(plot.xaxis[0])
        label_scores(plot.yaxis[0], self._scores)


class ClusterGrowth(Comparison):
    """The result of `grow_clusters`."""

    title = "When do more centroids stop paying?"
    caption = "At a fixed reservoir size. Where the curve flattens, grow only the reservoir."

    def draw(self, hv: Any, result: Any) -> Any:
        self._scores, self._ticks = result, result.n_clusters.values
        return _spread(hv, self._ticks, result, KM).opts(
            logx=True, xlabel="centroids K", padding=0.08
        )


def _spread(hv: Any, x: np.ndarray, scores: xr.DataArray, colour: str) -> Any:
    mean, low, high = (getattr(scores, name)("seed").values for name in ("mean", "min", "max"))
    return (
        hv.Curve((x, mean)).opts(color=colour)
        * hv.Segments((x, low, x, high)).opts(color=colour, line_width=2, alpha=0.6)
        * hv.Scatter((x, mean)).opts(color=colour, size=7)
    )
