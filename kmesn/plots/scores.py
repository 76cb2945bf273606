"""Charts of how good a model is: the elbow, the folds, the ridge path and the way so far."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr
from bokeh.models import DataRange1d, Range1d
from bokeh.transform import dodge

from .style import (
    BASIC,
    KM,
    MODEL_KEY,
    NEUTRAL,
    Chart,
    add_hover,
    new_figure,
    short_numbers,
    shown,
    source,
)

_SHIFT = 0.19  # of a bar from the middle of its fold


class Elbow(Chart):
    """The result of `elbow`, with the current K and its SSE."""

    title = "How many centroids?"
    caption = "The ring is the bend. Click to set K."

    def build(self) -> None:
        self.figure = plot = new_figure("centroids K", "SSE", y_range=DataRange1d(start=0))
        self._curve, self._current = source("x", "y", "key", "tip"), source("x", "y")
        plot.line(source=self._curve, color=NEUTRAL, line_width=1.5)
        plot.vspan("x", source=self._current, line_color=KM, line_dash="dotted")
        self.marks = plot.scatter(source=self._curve, size=9, color=NEUTRAL)
        self._bend = source("x", "y")
        plot.scatter(source=self._bend, size=19, fill_color=None, line_color=NEUTRAL)
        plot.scatter(source=self._current, size=13, color=KM)
        plot.xaxis.ticker.update(min_interval=1, desired_num_ticks=4)
        short_numbers(plot.yaxis[0])
        add_hover(plot, self.marks)

    def update(self, sse: xr.DataArray) -> None:
        counts, bend = sse.n_clusters.values.tolist(), sse.attrs.get("suggested")
        tips = [
            f"K = {k}{' (the bend)' * (k == bend)}\nSSE {value:.4g}"
            for k, value in zip(counts, sse.values, strict=True)
        ]
        self._curve.data = {"x": counts, "y": sse.values, "key": counts, "tip": tips}
        self._columns = lambda: {"centroids K": counts, "SSE": sse.values}
        at = sse.n_clusters.values == bend
        self._bend.data = {"x": sse.n_clusters.values[at], "y": sse.values[at]}

    def mark(self, k: int, sse: float) -> None:
        self._current.data = {"x": [k], "y": [sse]}


class FoldScores(Chart):
    """The `error` or `mse` of `cross_validate` for a KM-ESN, and for a basic ESN if given."""

    title = "How does each fold do?"
    caption = "Lower is better."
    key = MODEL_KEY

    def build(self) -> None:
        self.figure = plot = new_figure("fold", "error", y_range=DataRange1d(start=0))
        self._bars = source("x", "km", "basic", "tip")
        bars = [
            plot.vbar(
                dodge("x", shift), 0.36, name, source=self._bars, color=colour, line_color=None
            )
            for name, shift, colour in (("km", -_SHIFT, KM), ("basic", _SHIFT, BASIC))
        ]
        plot.xaxis.ticker.min_interval = 1
        short_numbers(plot.yaxis[0])
        add_hover(plot, *bars)

    def update(self, km: xr.DataArray, basic: xr.DataArray | None = None) -> None:
        name = label_scores(self.figure.yaxis[0], km)
        other = np.full(len(km), np.nan) if basic is None else basic.values
        self.key = () if basic is None else MODEL_KEY
        tips = [
            f"Fold {fold + 1}\n"
            + (
                shown(a, name)
                if basic is None
                else f"KM-ESN {shown(a, name)}\nbasic ESN {shown(b, name)}"
            )
            for fold, (a, b) in enumerate(zip(km.values, other, strict=True))
        ]
        self._bars.data = {
            "x": np.arange(len(km)) + 1 + _SHIFT * (basic is None),
            "km": km.values,
            "basic": other,
            "tip": tips,
        }
        self._columns = lambda: {"fold": np.arange(len(km)) + 1} | _by_model(name, km.values, other)


class Trail(Chart):
    """The mean error of each setting that was tried."""

    title = "Is it getting better?"
    caption = "Click a setting to return to it."

    def build(self) -> None:
        self.figure = plot = new_figure(
            "setting tried", "error", x_range=Range1d(), y_range=DataRange1d(start=0)
        )
        self._moves, self._best = source("x", "y", "basic", "key", "tip"), source("x", "y")
        plot.line("x", "basic", source=self._moves, color=BASIC, line_alpha=0.6)
        plot.scatter("x", "basic", source=self._moves, color=BASIC, size=5)
        plot.line(source=self._moves, color=KM, line_width=1.5)
        self.marks = plot.scatter(source=self._moves, color=KM, size=8)
        plot.scatter(source=self._best, size=17, fill_color=None, line_color=KM)
        plot.xaxis.ticker.min_interval = 1
        short_numbers(plot.yaxis[0])
        plot.y_range.range_padding = 0.25
        add_hover(plot, self.marks)

    def update(self, errors: xr.DataArray, descriptions: Sequence[str], first: int = 1) -> None:
        """`errors` is (settings, 2): the KM-ESN's and the basic ESN's. `first` numbers them."""
        name = label_scores(self.figure.yaxis[0], errors)
        (km, basic), x = errors.values.T, np.arange(len(errors)) + first
        tips = [f"{shown(e, name)}\n{text}" for e, text in zip(km, descriptions, strict=True)]
        self._moves.data = {"x": x, "y": km, "basic": basic, "key": x, "tip": tips}
        self._columns = lambda: {"try": x, "settings": descriptions} | _by_model(name, km, basic)
        self.figure.x_range.update(start=first - 0.7, end=first - 1 + 10 * (len(x) // 10 + 1))
        best = np.argsort(km)[:1]
        self._best.data = {"x": x[best], "y": km[best]}


class RidgePath(Chart):
    """A score of ``cross_validate(..., alphas=...)``, with the ridge value in use."""

    title = "How much ridge?"
    caption = "Too little fits noise, too much fits nothing. Thin lines are folds. Click to set it."

    def build(self) -> None:
        self.figure = plot = new_figure("ridge α", "", x_axis_type="log", y_axis_type="log")
        self._folds, self._mean, self._current = (
            source("xs", "ys"),
            source("x", "y", "key", "tip"),
            source("x"),
        )
        for axis in plot.axis:
            axis.ticker.desired_num_ticks = 4
        short_numbers(plot.yaxis[0])
        plot.multi_line(source=self._folds, line_color=NEUTRAL, line_alpha=0.4)
        plot.vspan("x", source=self._current, line_color=KM, line_dash="dotted")
        plot.line(source=self._mean, color=KM, line_width=2)
        self.marks = plot.scatter(source=self._mean, color=KM, size=7)
        add_hover(plot, self.marks)

    def update(self, scores: xr.DataArray, current: float | None = None) -> None:
        name = label_scores(self.figure.yaxis[0], scores)
        alphas, mean = scores.alpha.values, scores.mean("fold").values
        # Zero has no place on a logarithmic axis, and divergence would squeeze all else.
        limits = least_positive(np.append(scores, mean)) / 2, 100 * least_positive(mean)
        values = np.clip(scores.values, *limits)
        self._folds.data = {"xs": [alphas] * len(values), "ys": list(values)}
        tips = [f"α = {a:.3g}\n{shown(m, name)}" for a, m in zip(alphas, mean, strict=True)]
        self._mean.data = {
            "x": alphas,
            "y": np.clip(mean, *limits),
            "key": alphas,
            "tip": tips,
        }
        self._current.data = {"x": [current] if current else []}
        self._columns = lambda: (
            {"ridge α": scores.alpha.values, f"mean {name}": mean}
            | {f"fold {fold + 1}": row for fold, row in enumerate(scores.values)}
        )


def _by_model(score: str, km: np.ndarray, basic: np.ndarray) -> dict[str, np.ndarray]:
    if np.isnan(basic).all():
        return {score: km}
    return {f"KM-ESN {score}": km, f"basic ESN {score}": basic}


def least_positive(scores: np.ndarray) -> float:
    """The best score that can set a scale, which a perfect or a diverged one can't."""
    return min(scores[(scores > 0) & np.isfinite(scores)], default=1e-12)


def label_scores(axis: Any, scores: xr.DataArray) -> str:
    """Name and format an axis after the scores on it."""
    name = scores.attrs.get("long_name", "error")
    if axis.tags != [name]:
        axis.update(
            axis_label=name.replace("classification ", "").replace("mean squared error", "MSE"),
            tags=[name],
        )
        short_numbers(axis, percent=name.endswith("rate"))
    return name
