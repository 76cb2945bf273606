"""How the model is validated, and where it goes wrong."""

from __future__ import annotations

from typing import Any

import numpy as np
import xarray as xr

from ... import plots
from ...inspection.folds import describe_folds
from ...inspection.mistakes import confusion, example_frames, examples
from ...plots.style import shown
from ...selection.validation import cross_validate
from ..choices import CHOICES
from ..experiment import Experiment
from ..parts import ChartCard, grid
from .base import View

_ALPHAS = CHOICES["alpha"].numbers


class ValidationView(View):
    needs_targets = True

    def build(self) -> list[Any]:
        scheme, path = self.card(plots.SchemeDiagram()), self.card(plots.RidgePath())
        self._folds = self.card(plots.FoldScores())
        scheme.chart.caption = "Each row is a fold. Change it in the sidebar, under Validation."
        self.on_pick(path, lambda alpha: self.store.change(alpha=float(alpha)))
        self.follow(
            lambda e: describe_folds(e.asked_model, e.stages, cv=e.cv),
            lambda folds, e: scheme.chart.update(folds),
            scheme,
        )
        self.follow(
            lambda e: (e.validation("kmeans"), e.validation("random"), e.caveat()),
            self._show_folds,
            self._folds,
        )
        if self.data.task == "forecasting":
            below = self._for_series()
        else:
            below = self._for_labels(self.names) if self.names else self._for_numbers()
        self.follow(_ridge_path, lambda result, e: path.chart.update(*result), path)
        return [grid(scheme, self._folds, path, *below, rows="5fr 6fr")]

    def _show_folds(self, results: tuple[xr.Dataset, xr.Dataset, str], e: Experiment) -> None:
        km, basic, self.note = results
        self._folds.chart.caption = f"Scaler and centroids learn from {km.attrs['inputs']}."
        self._folds.chart.update(km.error, basic.error)

    def _for_labels(self, names: list[str]) -> list[ChartCard]:
        matrix = self.card(plots.Confusion(), span=(5, 1))
        gallery = self.card(plots.Mosaic().named("Which examples?", ""), span=(7, 1))
        pictures = self.data.frame_shape is not None

        def chosen_cell() -> tuple[int, ...]:
            parts = self.store.record.focus.get("cell", "").split(",")
            valid = len(parts) == 2 and all(p.isdecimal() and int(p) < len(names) for p in parts)
            return tuple(map(int, parts)) if valid else ()

        def find(e: Experiment, *cell: int) -> tuple[Any, ...]:
            counts = confusion(e.validation())
            wrong = counts.values * (1 - np.eye(len(counts)))
            true, predicted = cell or divmod(int(wrong.argmax()), len(counts))
            found = examples(e.validation(), true, predicted)
            return counts, true, predicted, found, example_frames(found, e.stages, pictures)

        def show(result: tuple[Any, ...], *_: Any) -> None:
            counts, true, predicted, found, frames = result
            matrix.chart.update(counts, names)
            verb = "recognised as" if true == predicted else "taken for"
            gallery.chart.named(
                f"“{names[true]}” {verb} “{names[predicted]}”",
                f"{len(frames)} of {int(counts[true, predicted]):,} examples. Hover to see where "
                "each is.",
            )
            tips = [f"Sequence {name}" for name in self.data.ids[found.sequence.values]]
            if "step" in found.coords:
                tips = [f"{tip}, step {t}" for tip, t in zip(tips, found.step.values, strict=True)]
            like = self.workspace.typical_frames
            gallery.chart.update(frames, self.data.frame_shape, tips, like=like)

        self.on_pick(matrix, lambda cell: self.store.look(cell=cell))
        self.follow(find, show, matrix, gallery, also=chosen_cell)
        return [matrix, gallery]

    def _for_numbers(self) -> list[ChartCard]:
        card = self.card(plots.Agreement(), span=(12, 1))
        self.follow(Experiment.validation, lambda result, e: card.chart.update(result), card)
        return [card]

    def _for_series(self) -> list[ChartCard]:
        (series,) = self.data.X
        names = self.data.channel_names or range(series.shape[1])
        options = {f"{c + 1}: {name}"[:30]: c for c, name in enumerate(names)}
        menu, channel = self.chooser("channel", "Channel", options)
        card = self.card(plots.Forecast(), span=(12, 1), corner=menu if len(names) > 1 else None)

        def show(result: xr.Dataset, e: Experiment, channel: int) -> None:
            scores = ", ".join(
                f"{m} {shown(v)}" for m, v in result.validation_nrmse.to_series().items()
            )
            card.chart.caption = (
                "The band would have held 90% of past errors. Validation NRMSE: "
                f"{scores.replace('esn', 'ESN')}."
            )
            card.chart.update(series, result, channel)

        self.follow(lambda e, _: e.forecast(), show, card, also=lambda: (channel(),))
        return [card]


def _ridge_path(e: Experiment) -> tuple[xr.DataArray, float]:
    path = e.changed(alpha="auto", final="retrain").remembered(
        "ridge path",
        lambda: cross_validate(e.model, e.stages, cv=e.cv, alphas=_ALPHAS, strict=e.strict),
    )
    return path[e.workspace.task.scoring], float(e.validation().fitted_alpha.median())
