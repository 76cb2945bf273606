"""The first screen: data in, centroids, errors out."""

from __future__ import annotations

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from ... import plots
from ...inspection.clips import predictions_at
from ...inspection.frames import order_clusters
from ...plots.style import BASIC, KM, shown
from ..choices import INPUT
from ..experiment import Experiment
from ..parts import Headline, grid, hint, link, progress, tile
from ..records import Tried
from .base import View
from .clip_player import ClipPlayer

_LONGEST_TRAIL = 60
_SCORES = {"error": "error", "mse": "MSE"}
_ESTIMATE = "Estimate from a sample."


class _Scores(NamedTuple):
    km: xr.Dataset
    basic: xr.Dataset
    own: xr.Dataset
    n_clusters: int
    caveat: str


class Overview(View):
    def build(self) -> list[Any]:
        self._headline = Headline("Running the reservoir…")
        self._player = None
        if self.data.task == "forecasting":
            self._answers = self.card(plots.Backtest(), span=(6, 1))
        else:
            self._player = ClipPlayer(self, "predictions" if self.labelled else None, (6, 1))
            self._answers = self._player.card
        self._centroids = self.card(plots.Centroids(), span=(6, 1 if self.labelled else 2))
        self._elbow = self.card(plots.Elbow(), span=(4 if self.labelled else 6, 1))
        self.on_pick(self._elbow, self._choose_k)
        cards = [self._answers, self._centroids, self._elbow]
        if self.labelled:
            cards += self._build_scores()
        else:
            frames = tile("Frames", f"{self.workspace.stages().data.n_frames:,}")
            remark = hint("This data has no targets, so there are centroids, but no errors.")
            self._headline.show(frames, remark=remark)
        self.follow(
            lambda e: (clusters := e.clusters(), order_clusters(clusters, "class")),
            self._show_centroids,
            self._centroids,
            self._elbow,
            on=Experiment.for_centroids,
            estimate=(self._centroids, self._elbow),
        )
        self.follow(
            Experiment.sse,
            self._show_elbow,
            self._elbow,
            on=lambda e: e.only(*INPUT),
            estimate=(self._elbow,),
        )
        return [self._headline.panel, grid(*cards, rows="8fr 5fr", above=58)]

    def _build_scores(self) -> list[Any]:
        self._folds, self._trail = self.card(plots.FoldScores()), self.card(plots.Trail())
        self._folds.chart.caption = ""
        self._folds.actions = {name: partial(self.store.look, score=name) for name in _SCORES}

        def score() -> str:
            return "mse" if self.store.record.focus.get("score") == "mse" else "error"

        self._latest: Tried | None = None
        self._drawn_trail: tuple[Tried, ...] = ()
        self.on_pick(self._trail, self._return_to)
        self.follow(
            _scores,
            self._show_scores,
            *(self._headline, self._answers, self._folds, self._trail),
            also=lambda: (self._player.chosen() if self._player else 0, score()),
            estimate=(self._headline, self._folds),
        )
        return [self._folds, self._trail]

    def draw(self) -> None:
        if self.labelled:
            self._draw_trail()
        elif self._player:
            self._player.load(self._player.chosen())

    def _show_scores(self, scores: _Scores, e: Experiment, clip: int, score: str) -> None:
        km, basic, own, _, self.note = scores
        name, means = km.error.long_name, (float(km.error.mean()), float(basic.error.mean()))
        self._folds.chart.update(km[score], basic[score])
        (other,) = _SCORES.keys() - {score}
        self._folds.extra = link(f"Show {_SCORES[other]}", other)
        self._headline.show(
            tile("KM-ESN", shown(means[0], name), f"MSE {shown(float(km.mse.mean()))}", KM),
            tile(
                "Basic ESN", shown(means[1], name), f"MSE {shown(float(basic.mse.mean()))}", BASIC
            ),
            remark=_remark(scores, e),
        )
        if self._player:
            self._player.load(clip)
        if e.sampled:
            return
        if self._player:
            rows = self._player.clips[clip]
            self._player.chart.show_predictions(predictions_at(own, e.stages.data, rows))
        else:
            self._answers.chart.update(self.data.X[0], own)
        self._latest = Tried(e, name, means)

    def _draw_trail(self) -> None:
        latest, trail = self._latest, self.store.record.trail
        is_new = latest and not (trail and trail[-1].experiment == latest.experiment)
        if latest and is_new and latest.experiment == self.store.experiment:
            self.store.write(trail=(*trail, latest))
        trail = self.store.record.trail
        if trail and trail is not self._drawn_trail:
            self._drawn_trail, recent = trail, trail[-_LONGEST_TRAIL:]
            errors = xr.DataArray([tried.errors for tried in recent])
            self._trail.chart.update(
                errors.assign_attrs(long_name=trail[-1].name),
                [tried.experiment.description() for tried in recent],
                first=len(trail) - len(recent) + 1,
            )

    def _show_centroids(self, result: tuple[xr.Dataset, np.ndarray], e: Experiment) -> None:
        (clusters, order), chart = result, self._centroids.chart
        names = None if e.sampled else self.names
        chart.update(
            clusters if names else clusters.drop_vars("count", errors="ignore"),
            self.data.frame_shape,
            names,
            order,
            like=self.workspace.typical_frames,
        )
        shape = " over time" if clusters.sizes["lag"] > 1 else " over the channels"
        caption = f"Each tile is a neuron's centroid{'' if self.data.frame_shape else shape}."
        chart.key = ()
        chart.caption = f"{caption} {_ESTIMATE if e.sampled else 'Bar: main class.' * bool(names)}"
        self._elbow.chart.mark(clusters.sizes["cluster"], clusters.sse * self._scale(e))

    def _show_elbow(self, sse: xr.DataArray, e: Experiment) -> None:
        chart = self._elbow.chart
        chart.caption = _ESTIMATE if e.sampled else type(chart).caption
        chart.update(sse.copy(data=sse.values * self._scale(e)))

    def _scale(self, e: Experiment) -> float:
        """SSE is a sum over frames, so that of a sample is scaled up."""
        return self.workspace.stages().data.n_frames / e.stages.data.n_frames

    def _choose_k(self, k: int) -> None:
        size = max(k, self.store.experiment.values["n_reservoir"])
        self.store.change(n_clusters=k, n_reservoir=size)

    def _return_to(self, number: int) -> None:
        self.store.change(**self.store.record.trail[number - 1].experiment.values)


def _scores(e: Experiment, clip: int, score: str) -> _Scores:
    results = e.validation("kmeans"), e.validation("random"), e.validation()
    return _Scores(*results, e.model.n_clusters, e.caveat())


def _remark(scores: _Scores, e: Experiment) -> str:
    if e.sampled:
        return progress(f"{_ESTIMATE} The exact result is on its way.")
    n_folds, k, limit = scores.km.sizes["fold"], scores.n_clusters, ""
    if k < e.values["n_clusters"]:
        cause = "the reservoir size" if k == e.values["n_reservoir"] else "the distinct frames"
        limit = f"K stops at {cause}, {k}. "
    return hint(
        f"{limit}Mean {scores.km.error.long_name} over {n_folds} fold{'s' * (n_folds > 1)}. The "
        "basic ESN has random input weights, scaled to drive its neurons just as hard."
    )
