"""How the model is validated, and where it goes wrong."""

from __future__ import annotations

from typing import Any

import numpy as np
import xarray as xr

from ... import plots
from ...inspection.folds import describe_folds
from ...inspection.mistakes import confusion, example_frames, examples
from ...plots.style import on_pick, shown
from ...selection.forecasting import forecast
from ...selection.validation import checked_scoring, cross_validate
from ..choices import CHOICES
from ..experiment import Experiment
from ..parts import Card, grid, menu
from .base import View

_ALPHAS = CHOICES["alpha"].numbers


class ValidationView(View):
    needs_targets = True

    def build(self) -> list[Any]:
        scheme, self._folds, self._path = (
            Card(plots.SchemeDiagram()),
            Card(plots.FoldScores()),
            Card(plots.RidgePath()),
        )
        scheme.chart.caption = (
            "Each row is a fold; blanks are unused. Change it under More settings."
        )
        path = self._path.chart
        on_pick(path.figure, path.points, lambda at: self.store.change(alpha=_ALPHAS[at]))
        self.follow(
            lambda e: describe_folds(e.model, e.stages, cv=e.cv),
            lambda e, folds: scheme.chart.update(folds),
            scheme,
        )
        self.follow(
            lambda e: (e.validation("kmeans"), e.validation("random")),
            self._show_folds,
            self._folds,
        )
        below = (
            self._for_labels()
            if self.names
            else self._for_series()
            if self.data.task == "forecasting"
            else self._for_numbers()
        )
        self.follow(self._ridge_path, lambda e, result: path.update(*result), self._path)
        return [grid(scheme, self._folds, self._path, *below, rows="5fr 6fr")]

    def _show_folds(self, experiment: Experiment, results: tuple[xr.Dataset, xr.Dataset]) -> None:
        km, basic = results
        self._folds.chart.caption = f"Scaler and centroids learn from {km.attrs['inputs']}."
        self._folds.chart.update(km.error, basic.error)

    def _ridge_path(self, e: Experiment) -> tuple[xr.DataArray, float]:
        path = e.remembered(
            ("path", e.changed(alpha=None).key()),
            lambda: cross_validate(
                e.model, e.stages, cv=e.cv, alphas=_ALPHAS, strict=e.values["strict"]
            ),
        )
        return path[checked_scoring(None, e.model)], float(e.validation().fitted_alpha.median())

    def _for_labels(self) -> list[Card]:
        matrix, gallery = Card(plots.Confusion(), span=(5, 1)), Card(plots.Mosaic(), span=(7, 1))
        gallery.chart.aspect, names = 2, self.names or []
        self._cell: tuple[int, int] | None = None

        def pick(at: int) -> None:
            self._cell = matrix.chart.pairs[at]
            self.refresh()

        def find(e: Experiment) -> tuple[Any, ...]:
            counts = confusion(e.validation())
            wrong = counts.values * (1 - np.eye(len(counts)))
            cell = self._cell or divmod(int(wrong.argmax()), len(counts))
            found = examples(e.validation(), *cell)
            return (
                counts,
                cell,
                found,
                example_frames(found, e.stages, self.data.frame_shape is not None),
            )

        def show(e: Experiment, result: tuple[Any, ...]) -> None:
            counts, (true, predicted), found, frames = result
            matrix.chart.update(counts, names)
            verb = "recognised as" if true == predicted else "taken for"
            caption = (
                f"{len(frames)} of {int(counts[true, predicted]):,} examples. Hover to see where "
                "each is."
            )
            gallery.chart.named(f"“{names[true]}” {verb} “{names[predicted]}”", caption)
            tips = [f"Sequence {s}" for s in found.sequence.values]
            if "step" in found.coords:
                tips = [f"{tip}, step {t}" for tip, t in zip(tips, found.step.values, strict=True)]
            gallery.chart.update(frames, self.data.frame_shape, tips)

        on_pick(matrix.chart.figure, matrix.chart.cells, pick)
        self.follow(find, show, matrix, gallery, key=lambda e: (e.key(), self._cell))
        return [matrix, gallery]

    def _for_numbers(self) -> list[Card]:
        card = Card(plots.Agreement(), span=(12, 1))
        self.follow(Experiment.validation, lambda e, result: card.chart.update(result), card)
        return [card]

    def _for_series(self) -> list[Card]:
        (series,) = self.data.X
        names = self.data.channel_names or range(series.shape[1])
        channel = menu("Channel", {f"{c + 1}: {name}": c for c, name in enumerate(names)})
        channel.param.watch(self.refresh, "value")
        card = Card(plots.Forecast(), span=(12, 1), beside=channel if len(names) > 1 else None)

        def show(e: Experiment, result: xr.Dataset) -> None:
            scores = ", ".join(
                f"{m} {shown(v)}" for m, v in result.validation_nrmse.to_series().items()
            )
            card.chart.caption = (
                "The band would have held 90% of past errors. Validation NRMSE: "
                f"{scores.replace('esn', 'ESN')}."
            )
            card.chart.update(series, result, channel.value)

        def compute(e: Experiment) -> xr.Dataset:
            return forecast(e.model, e.stages, e.values["block"] or max(3, len(series) // 20))

        self.follow(compute, show, card, key=lambda e: (e.key(), channel.value))
        return [card]
