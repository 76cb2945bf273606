"""From all centroids down to one, and on to its nearest real frames."""

from __future__ import annotations

from typing import Any

import numpy as np
import panel_material_ui as pmui
import xarray as xr

from ... import plots
from ...core.tasks import resolve
from ...inspection.clips import clip_with
from ...inspection.frames import nearest_rows, order_clusters, random_input_shapes, windows_at
from ...inspection.reservoir import states_at
from ...plots.mosaic import class_mix
from ...plots.style import WRONG
from ...selection.comparison import matched
from ..choices import INPUT
from ..experiment import Experiment
from ..parts import bar, grid
from ..widgets import Control, switch
from .base import View


class CentroidsView(View):
    def build(self) -> list[Any]:
        store, self._n_clusters = self.store, 0
        orders = ["class", "size", "similarity"] if self.names else ["size", "similarity"]
        sort, order = self.chooser("sort", "Sort by", {name: name for name in orders}, width=120)
        number = Control(
            self.screen,
            pmui.IntInput,
            lambda: {"value": self._chosen()},
            self._choose,
            **{"label": "Centroid", "start": 0, "width": 110, "size": "small", "margin": 0},
        )
        difference = switch(
            self.screen,
            "Difference from the mean",
            self._difference,
            lambda on: store.look(difference="on" if on else "off"),
        )
        controls = bar(sort, self.add(number), self.add(difference))
        self._mosaic = self.card(plots.Centroids(), controls, span=(7, 3))
        self._nearest = self.card(plots.Mosaic().named("What does it stand for?", ""), span=(5, 1))
        self._activity = self.card(plots.Activity(), span=(5, 1))
        caption = "Its neurons each get ten random inputs (Fig. 4 of the paper)."
        random = self.card(plots.Mosaic().named("And the basic ESN?", caption), span=(5, 1))
        self.on_pick(self._mosaic, self._choose)

        self.follow(
            lambda e, by, _: (clusters := e.clusters(), order_clusters(clusters, by)),
            self._show_mosaic,
            self._mosaic,
            on=Experiment.for_centroids,
            also=lambda: (order(), self._difference()),
        )
        self.follow(
            _examine, self._show_one, self._nearest, self._activity, also=lambda: (self._chosen(),)
        )
        self.follow(
            lambda e: random_input_shapes(resolve(e.asked_model, e.stages), e.stages),
            lambda shapes, e: random.chart.update(
                shapes,
                self.data.frame_shape,
                [f"Neuron {n}" for n in range(len(shapes))],
                None,
                True,
            ),
            random,
            on=lambda e: e.only("n_reservoir", *INPUT),
        )
        return [grid(self._mosaic, self._nearest, self._activity, random, rows="1fr 1fr 1fr")]

    def draw(self) -> None:
        if self._n_clusters:
            self._mosaic.chart.point_out(self._chosen())

    def _difference(self) -> bool:
        return self.store.record.focus.get("difference") == "on"

    def _chosen(self) -> int:
        text = self.store.record.focus.get("centroid", "")
        return min(int(text) if text.isdecimal() else 0, (self._n_clusters or 10**6) - 1)

    def _choose(self, centroid: int | None) -> None:
        self.store.look(centroid=str(centroid or 0))

    def _show_mosaic(
        self, result: tuple[xr.Dataset, np.ndarray], e: Experiment, by: str, difference: bool
    ) -> None:
        (clusters, order), chart = result, self._mosaic.chart
        like, self._n_clusters = self.workspace.typical_frames, len(order)
        chart.update(clusters, self.data.frame_shape, self.names, order, difference, like)
        empty, twins = int((clusters["size"] == 0).sum()), int((clusters.duplicate_of >= 0).sum())
        flaws = "None is empty or a duplicate."
        if empty or twins:
            flaws = f"{empty} are empty and {twins} duplicate another."
            chart.key = [("empty or duplicate", WRONG), *chart.key]
        chart.caption = f"Click a centroid to examine it. {flaws}"

    def _show_one(self, result: tuple[Any, ...], e: Experiment, chosen: int) -> None:
        one, nearest, windows, state, member = result
        data, ids = e.stages.data, self.data.ids
        caption = f"The nearest of its {int(one['size']):,} frames"
        if self.names and len(nearest):
            caption += f": {class_mix(one['count'].values, self.names)}"
        tips = [f"Sequence {ids[data.sequence_of[r]]}, step {data.step_of[r]}" for r in nearest]
        chart = self._nearest.chart
        chart.named(f"What does centroid {int(one.cluster)} stand for?", caption + ".")
        chart.update(windows, self.data.frame_shape, tips, like=self.workspace.typical_frames)
        self._activity.chart.update(state, member)


def _examine(e: Experiment, chosen: int) -> tuple[Any, ...]:
    clusters, stages, model = e.clusters(), e.stages, e.model
    if model.input_init != "kmeans":
        model = matched(model, stages, input_init="kmeans")
    k = min(chosen, clusters.sizes["cluster"] - 1)
    nearest = nearest_rows(clusters, k)
    rows = clip_with(stages, nearest[0] if len(nearest) else 0)
    state = states_at(resolve(model, stages), stages, rows)[:, k]
    windows = windows_at(stages, nearest, clusters.lag.values)
    return clusters.isel(cluster=k), nearest, windows, state, clusters.assigned.values[rows] == k
