"""Charts of a validation: its scheme, its confusions, and its forecasts."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from bokeh.models import DataRange1d, Range1d, Slope

from .style import (
    KM,
    NEUTRAL,
    WRONG,
    Chart,
    Key,
    add_hover,
    class_colour,
    name_ticks,
    new_figure,
    source,
)

_TRAIN = "#B4C2D0"
_MOST_POINTS = 4000


class SchemeDiagram(Chart):
    """The result of `describe_folds`, drawn as in the slides of Lukoševičius and Uselis."""

    title = "Who trains, and who validates?"
    caption = "Each row is a fold. Blank parts are washout, gaps, or not yet seen."
    key = (("train", _TRAIN), ("validate", KM))

    def build(self) -> None:
        self.figure = plot = new_figure("", "fold", y_range=DataRange1d(flipped=True))
        self._blocks = source("left", "right", "y", "colour")
        plot.hbar("y", 0.8, "right", "left", source=self._blocks, color="colour", line_color=None)
        plot.yaxis.ticker.min_interval, plot.grid.visible = 1, False
        plot.x_range.update(start=0, range_padding=0.02)

    def update(self, folds: xr.Dataset) -> None:
        self.figure.xaxis.axis_label = folds.attrs["unit"]
        self._blocks.data = {
            "left": folds.start.values,
            "right": folds.stop.values,
            "y": folds.fold.values + 1,
            "colour": [KM if validates else _TRAIN for validates in folds.validates.values],
        }
        self._columns = folds.assign(fold=folds.fold + 1).to_dataframe


class Confusion(Chart):
    """The result of `confusion`."""

    title = "What is mistaken for what?"
    caption = "Out-of-fold answers. Click a cell to see its examples."
    key = (("right", KM), ("wrong", WRONG))

    def build(self) -> None:
        self.figure = plot = new_figure("predicted", "true", x_range=Range1d(), y_range=Range1d())
        self._cells = source("x", "y", "colour", "alpha", "text", "key", "tip")
        self.marks = plot.rect(
            "x",
            "y",
            0.96,
            0.96,
            source=self._cells,
            color="colour",
            fill_alpha="alpha",
            line_color=None,
        )
        self._numbers = plot.text(
            source=self._cells,
            anchor="center",
            text_font_size="12px",
            text_color="#111",
            background_fill_color="#ffffffb0",
            border_radius=3,
            padding=(1, 3),
        )
        plot.grid.visible = False
        add_hover(plot, self.marks)

    def update(self, counts: xr.DataArray, names: Sequence[str] | None = None) -> None:
        names, n, table = names or list(map(str, counts.actual.values)), len(counts), counts.values
        true, predicted = np.nonzero(table)
        pairs = list(zip(true.tolist(), predicted.tolist(), strict=True))
        shares = table[true, predicted] / table.sum(axis=1)[true]
        self._cells.data = {
            "x": predicted,
            "key": [f"{t},{p}" for t, p in pairs],
            "y": true,
            "colour": [KM if t == p else WRONG for t, p in pairs],
            "alpha": 0.15 + 0.8 * np.sqrt(shares),
            "text": [f"{table[pair]:,}" for pair in pairs],
            "tip": [f"{names[t]}, taken for {names[p]}: {table[t, p]:,}" for t, p in pairs],
        }
        self._columns = lambda: pd.DataFrame(table, names, names).reset_index(
            names="true \\ predicted", allow_duplicates=True
        )
        if self.figure.tags != list(names):
            self.figure.tags, self._numbers.visible = list(names), n <= 12
            self.figure.x_range.update(start=-0.5, end=n - 0.5)
            self.figure.y_range.update(start=n - 0.5, end=-0.5)
            for axis in self.figure.axis:
                name_ticks(axis, dict(list(enumerate(names))[:: 1 + n // 16]))
            self.figure.xaxis.major_label_orientation = 0.6 * (sum(map(len, names)) > 45)


class Agreement(Chart):
    """A regressor's ``cross_validate(..., predictions=True)``, for its first output."""

    title = "How close are the answers?"
    caption = "Out-of-fold predictions. A perfect model would stay on the diagonal."

    def build(self) -> None:
        self.figure, self._points = new_figure("true", "predicted"), source("x", "y")
        self.figure.add_layout(
            Slope(gradient=1, y_intercept=0, line_color=NEUTRAL, line_dash="dashed")
        )
        self.figure.scatter(source=self._points, size=5, color=KM, alpha=0.5, line_color=None)

    def update(self, validation: xr.Dataset) -> None:
        some = validation.isel(
            output=0, sample=slice(None, None, 1 + validation.sizes["sample"] // _MOST_POINTS)
        )
        self._points.data = {"x": some.actual.values, "y": some.predicted.values}
        self._columns = lambda: {"true": some.actual.values, "predicted": some.predicted.values}


class Backtest(Chart):
    """One channel of a series, under a forecaster's ``cross_validate(..., predictions=True)``."""

    title = "How well did it forecast the past?"
    caption = "Each blue line starts from the true series, then runs on its own predictions."
    key = (("series", NEUTRAL), ("forecast", KM))

    def build(self) -> None:
        self.figure = plot = new_figure("step", "value", y_range=Range1d())
        self._series, self._forecasts = source("x", "y"), source("xs", "ys")
        plot.line(source=self._series, color=NEUTRAL, line_width=1.2)
        plot.multi_line(source=self._forecasts, line_color=KM, line_width=1.6)
        plot.x_range.range_padding = 0

    def update(self, series: np.ndarray, validation: xr.Dataset, channel: int = 0) -> None:
        steps, folds = validation.step.values, validation.sample_fold.values
        start = max(0, steps.min() - (len(series) - steps.min()) // 5)
        stride = 1 + (len(series) - start) // _MOST_POINTS
        values = series[start:, channel]
        self._series.data = {"x": np.arange(start, len(series), stride), "y": values[::stride]}
        cuts, predicted = (
            np.flatnonzero(np.diff(folds)) + 1,
            validation.predicted.values[:, channel],
        )
        self._forecasts.data = {
            axis: [part[::stride].astype(float) for part in np.split(column, cuts)]
            for axis, column in (("xs", steps), ("ys", predicted))
        }
        _fit_range(self.figure.y_range, values)
        self._columns = lambda: {
            "fold": folds + 1,
            "step": steps,
            "series": series[steps, channel],
            "forecast": predicted,
        }


class Forecast(Chart):
    """The result of `forecast`, after the end of one channel of its series."""

    title = "What comes next?"
    caption = (
        "The band would have held 90% of the validation errors. A useful model beats both "
        "baselines."
    )
    key: Key = (
        ("series", NEUTRAL),
        ("ESN", KM),
        ("last value", class_colour(2)),
        ("last season", class_colour(0)),
    )

    def build(self) -> None:
        self.figure = plot = new_figure(
            "steps from the end of the series", "value", y_range=Range1d()
        )
        self._band, self._lines = source("x", "y1", "y2"), source("xs", "ys", "colour", "width")
        plot.varea(source=self._band, color=KM, alpha=0.18)
        plot.multi_line(source=self._lines, line_color="colour", line_width="width")
        plot.x_range.range_padding = 0

    def update(self, series: Any, forecast: xr.Dataset, channel: int = 0) -> None:
        one, horizon = forecast.isel(channel=channel), forecast.sizes["time"]
        past = np.reshape(np.asarray(series), (len(series), -1))[-3 * horizon :, channel].astype(
            float
        )
        ahead, known = np.arange(1, horizon + 1), past
        if "actual" in one:
            known = np.append(past, one.actual.values)
        lines = [known, *one.forecast.values]
        self._lines.data = {
            "xs": [np.arange(len(known)) - len(past) + 1] + [ahead] * (len(lines) - 1),
            "ys": lines,
            "colour": [colour for _, colour in type(self).key[: len(lines)]],
            "width": [1.3, 2.4, 1.2, 1.2][: len(lines)],
        }
        self._band.data = {"x": ahead, "y1": one.lower.values, "y2": one.upper.values}
        _fit_range(self.figure.y_range, known, margin=0.6)
        self.key = type(self).key[: len(lines)]
        self._columns = lambda: (
            {"time": one.time.values, "lower": one.lower.values, "upper": one.upper.values}
            | dict(zip(one.model.values.tolist(), one.forecast.values, strict=True))
        )


def _fit_range(y_range: Any, values: np.ndarray, margin: float = 0.2) -> None:
    """Follow the true values, so that a forecast that diverges just leaves the chart."""
    low, high = float(values.min()), float(values.max())
    room = margin * (high - low or 1)
    y_range.update(start=low - room, end=high + room)
