"""From all centroids down to one, and on to its nearest real frames."""

from __future__ import annotations

from typing import Any

import numpy as np
import panel_material_ui as pmui
import xarray as xr

from ... import plots
from ...inspection.clips import clip_with
from ...inspection.frames import nearest_rows, order_clusters, random_input_shapes, windows_at
from ...inspection.reservoir import states_at
from ...plots.mosaic import class_mix
from ...plots.style import WRONG, on_pick
from ..experiment import INPUT, Experiment
from ..parts import Card, bar, grid, menu
from .base import View


class CentroidsView(View):
    def build(self) -> list[Any]:
        orders = ["class", "size", "similarity"] if self.names else ["size", "similarity"]
        self._sort = menu("Sort by", orders, width=130)
        self._difference = pmui.Switch(label="Difference from the mean", size="small", margin=0)
        self._chosen = pmui.IntInput(
            label="Centroid", start=0, value=0, width=100, size="small", margin=0
        )
        for widget in (self._sort, self._difference, self._chosen):
            widget.param.watch(self.refresh, "value")

        mosaic = plots.Centroids()
        mosaic.aspect = 0.95
        self._mosaic = Card(mosaic, bar(self._sort, self._chosen, self._difference), span=(7, 3))
        self._nearest, self._activity = (
            Card(plots.Mosaic(), span=(5, 1)),
            Card(plots.Activity(), span=(5, 1)),
        )
        random = plots.Mosaic().named(
            "And the basic ESN?", "Its neurons each get ten random inputs (Fig. 4 of the paper)."
        )
        self._random = Card(random, span=(5, 1))
        self._nearest.chart.aspect = random.aspect = 3
        on_pick(
            mosaic.figure,
            mosaic.tiles,
            lambda at: self._chosen.param.update(value=int(mosaic.order[at])),
        )

        def same_clusters(e: Experiment) -> tuple[Any, ...]:
            return e.model.n_clusters, e.key(*INPUT)

        self.follow(
            lambda e: (clusters := e.clusters(), order_clusters(clusters, self._sort.value)),
            self._show_mosaic,
            self._mosaic,
            key=lambda e: (same_clusters(e), self._sort.value, self._difference.value),
        )
        self.follow(
            self._examine,
            self._show_one,
            self._nearest,
            self._activity,
            key=lambda e: (e.key(), self._chosen.value),
        )
        self.follow(
            lambda e: random_input_shapes(e.model, e.stages),
            lambda e, shapes: random.update(
                shapes,
                self.data.frame_shape,
                [f"Neuron {n}" for n in range(len(shapes))],
                signed=True,
            ),
            self._random,
            key=lambda e: (e.model.n_reservoir, e.key(*INPUT)),
        )
        return [grid(self._mosaic, self._nearest, self._activity, self._random, rows="1fr 1fr 1fr")]

    def _show_mosaic(self, experiment: Experiment, result: tuple[xr.Dataset, np.ndarray]) -> None:
        (clusters, order), chart = result, self._mosaic.chart
        chart.update(clusters, self.data.frame_shape, self.names, order, self._difference.value)
        chart.point_out(self._chosen.value)
        empty, twins = int((clusters["size"] == 0).sum()), int((clusters.duplicate_of >= 0).sum())
        flaws = (
            f"{empty} are empty and {twins} duplicate another."
            if empty or twins
            else "None is empty or a duplicate."
        )
        chart.caption = f"Click a centroid to examine it. {flaws}"
        if empty or twins:
            chart.key = [("empty or duplicate", WRONG), *(chart.key if self.names else ())]

    def _examine(self, experiment: Experiment) -> tuple[Any, ...]:
        clusters, stages = experiment.clusters(), experiment.stages
        k = min(self._chosen.value or 0, clusters.sizes["cluster"] - 1)
        nearest = nearest_rows(clusters, k)
        rows = clip_with(stages, nearest[0] if len(nearest) else 0)
        state = states_at(experiment.model.variant(input_init="kmeans"), stages, rows)[:, k]
        windows = windows_at(stages, nearest, clusters.lag.values)
        return clusters, k, nearest, windows, state, clusters.assigned.values[rows] == k

    def _show_one(self, experiment: Experiment, result: tuple[Any, ...]) -> None:
        clusters, k, nearest, windows, state, member = result
        data, one = experiment.stages.data, clusters.isel(cluster=k)
        caption = f"The nearest of its {int(one['size']):,} frames"
        if self.names and len(nearest):
            caption += f": {class_mix(one['count'].values, self.names)}"
        tips = [f"Sequence {data.sequence_of[row]}, step {data.step_of[row]}" for row in nearest]
        self._nearest.chart.named(f"What does centroid {k} stand for?", caption + ".")
        self._nearest.chart.update(windows, self.data.frame_shape, tips)
        self._activity.chart.update(state, member)
        self._mosaic.chart.point_out(k)
