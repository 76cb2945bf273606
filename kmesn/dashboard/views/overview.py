"""The first screen: data in, centroids, errors out."""

from __future__ import annotations

from typing import Any

import numpy as np
import xarray as xr

from ... import plots
from ...inspection.clips import predictions_at
from ...inspection.frames import order_clusters
from ...plots.style import BASIC, KM, on_pick, shown
from ..experiment import INPUT, Experiment
from ..parts import Card, dims_by_tag, grid, hint, progress, text, tile, tiles
from .base import View

_LONGEST_TRAIL = 60


class Overview(View):
    def build(self) -> list[Any]:
        self._tried: list[tuple[Experiment, list[float]]] = []
        self._headline = text(
            tiles(progress("Running the reservoir…")) * self.labelled,
            height=50,
            margin=(0, 0, 0, 4),
        )
        dims_by_tag(self._headline)
        if self.data.task == "forecasting":
            self._answers = Card(plots.Backtest(), span=(7, 1))
        else:
            self._answers = self.player_card("predictions" if self.labelled else None, (7, 1))
        self._centroids = Card(plots.Centroids(), span=(5, 1 + (not self.labelled)))
        self._elbow = Card(plots.Elbow(), span=(3 if self.labelled else 7, 1))
        elbow = self._elbow.chart
        on_pick(elbow.figure, elbow.points, self._choose_k)

        cards = [self._answers, self._centroids, self._elbow]
        if self.labelled:
            self._errors = Card(plots.FoldScores(), span=(3, 1))
            squared = plots.FoldScores().named(
                "How far off are the outputs?",
                "A smoother guide for tuning."
                if self.names
                else "In the target's own units, squared.",
            )
            squared.key = ()
            self._mse, self._trail = Card(squared, span=(3, 1)), Card(plots.Trail(), span=(3, 1))
            on_pick(self._trail.chart.figure, self._trail.chart.points, self._return_to)
            cards += [self._errors, self._mse, self._trail]
            self.follow(
                lambda e: (e.validation("kmeans"), e.validation("random"), e.validation()),
                self._show_scores,
                self._answers,
                *cards[3:],
                key=lambda e: (e.key(), self.store.clip),
                estimate=True,
                busy=self._dim_headline,
            )
        self.follow(
            lambda e: (clusters := e.clusters(), order_clusters(clusters, "class")),
            self._show_centroids,
            self._centroids,
            key=lambda e: (e.model.n_clusters, e.key(*INPUT)),
            estimate=True,
        )
        self.follow(
            Experiment.sse,
            self._show_elbow,
            self._elbow,
            key=lambda e: e.key(*INPUT),
            estimate=True,
        )
        if not self.labelled:
            self._headline.object = tiles(
                tile("Frames", f"{self.workspace.stages().data.n_frames:,}"),
                hint("This data has no targets, so there are centroids, but no errors."),
            )
        return [self._headline, grid(*cards, rows="6fr 5fr", above=58)]

    def _show_scores(self, experiment: Experiment, results: tuple[xr.Dataset, ...]) -> None:
        km, basic, own = results
        name, means = km.error.long_name, [float(r.error.mean()) for r in (km, basic)]
        self._errors.chart.update(km.error, basic.error)
        self._mse.chart.update(km.mse, basic.mse)
        self._headline.object = tiles(
            tile("KM-ESN", shown(means[0], name), f"MSE {shown(float(km.mse.mean()))}", KM),
            tile(
                "Basic ESN", shown(means[1], name), f"MSE {shown(float(basic.mse.mean()))}", BASIC
            ),
            self._remark(experiment, name, km.sizes["fold"]),
        )
        if self.is_estimate(experiment):
            return
        data = experiment.stages.data
        if self.data.task == "forecasting":
            self._answers.chart.update(data.arrays[0], own)
        else:
            self._answers.chart.show_predictions(predictions_at(own, data, self.rows))
        if not self._tried or self._tried[-1][0].values != experiment.values:
            self._tried = [*self._tried[-_LONGEST_TRAIL:], (experiment, means)]
            errors = xr.DataArray(np.array([m for _, m in self._tried]), attrs=km.error.attrs)
            self._trail.chart.update(errors, [e.description() for e, _ in self._tried])

    def _remark(self, experiment: Experiment, name: str, n_folds: int) -> str:
        if self.is_estimate(experiment):
            return progress("Estimate from a sample. The exact result is on its way.")
        remark = (
            f"Mean {name} over {n_folds} fold{'s' * (n_folds > 1)}. The basic ESN has random "
            "input weights, scaled to drive its neurons just as hard."
        )
        if experiment.values["n_clusters"] > experiment.model.n_reservoir:
            remark = f"K stops at the reservoir size, {experiment.model.n_reservoir}. {remark}"
        return f'<div style="max-width:460px">{hint(remark)}</div>'

    def _dim_headline(self, working: bool) -> None:
        self._headline.tags = self._errors.panel.tags

    def _show_centroids(
        self, experiment: Experiment, result: tuple[xr.Dataset, np.ndarray]
    ) -> None:
        clusters, order = result
        names = None if self.is_estimate(experiment) else self.names
        chart = self._centroids.chart
        chart.update(
            clusters if names else clusters.drop_vars("count", errors="ignore"),
            self.data.frame_shape,
            names,
            order,
        )
        chart.key, chart.caption = (), self._caption(experiment, clusters)
        self._elbow.chart.mark(clusters.sizes["cluster"], clusters.sse * self._scale(experiment))

    def _caption(self, experiment: Experiment, clusters: xr.Dataset) -> str:
        shape = (
            ""
            if self.data.frame_shape
            else " over time"
            if clusters.sizes["lag"] > 1
            else " over the channels"
        )
        caption = f"Each tile is a neuron's centroid{shape}."
        if self.is_estimate(experiment):
            return f"{caption} Estimate from a sample."
        return caption + " Bar: main class." * bool(self.names)

    def _show_elbow(self, experiment: Experiment, sse: xr.DataArray) -> None:
        chart = self._elbow.chart
        chart.caption = (
            "Estimate from a sample." if self.is_estimate(experiment) else type(chart).caption
        )
        chart.update(sse.copy(data=sse.values * self._scale(experiment)))

    def _scale(self, experiment: Experiment) -> float:
        """SSE is a sum over frames, so that of a sample is scaled up."""
        return self.workspace.stages().data.n_frames / experiment.stages.data.n_frames

    def _choose_k(self, point: int) -> None:
        k = self._elbow.chart.n_clusters[point]
        self.store.change(n_clusters=k, n_reservoir=max(k, self.store.experiment.model.n_reservoir))

    def _return_to(self, point: int) -> None:
        self.store.change(**self._tried[point][0].values)
