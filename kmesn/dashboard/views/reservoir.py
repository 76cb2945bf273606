"""What happens inside the reservoir, and which slider to move if it is unwell."""

from __future__ import annotations

from typing import Any

import xarray as xr

from ... import plots
from ...inspection.reservoir import diagnose, eigenvalues, states_at
from ..experiment import Experiment
from ..parts import Card, grid, text, tile, tiles
from .base import View

_MOST_NEURONS = 200


class ReservoirView(View):
    def build(self) -> list[Any]:
        self._headline = text(height=50, margin=(0, 0, 0, 4))
        player = self.player_card("states", (12, 1))
        player.chart.named(
            "What do the neurons do?",
            "Each row is a neuron: blue below its mean state, red above. Those with a centroid "
            "are at the top.",
        )
        spectrum, self._impulse = Card(plots.Eigenvalues()), Card(plots.Decay())
        self._distance = Card(
            plots.Decay().named(
                "Does it forget its start?",
                "The same input from two starts. With the echo state property, they meet.",
            )
        )

        def states(experiment: Experiment) -> Any:
            stride = -(-experiment.model.n_reservoir // _MOST_NEURONS)
            return states_at(experiment.model, experiment.stages, self.rows)[:, ::stride]

        self.follow(
            states,
            lambda e, r: player.chart.show_states(r),
            player,
            key=lambda e: (e.key(), self.store.clip),
        )
        self.follow(
            lambda e: diagnose(e.model, e.stages), self._show_health, self._impulse, self._distance
        )
        self.follow(
            lambda e: eigenvalues(e.model, e.stages),
            lambda e, values: spectrum.chart.update(values),
            spectrum,
            key=lambda e: e.key("n_reservoir", "spectral_radius", "random_state"),
        )
        return [
            self._headline,
            grid(player, spectrum, self._impulse, self._distance, rows="6fr 5fr", above=58),
        ]

    def _show_health(self, experiment: Experiment, found: xr.Dataset) -> None:
        self._impulse.chart.update(found.impulse)
        self._distance.chart.update(found.distance)
        self._headline.object = tiles(
            tile("Saturated neurons", f"{float(found.saturated.mean()):.0%}"),
            tile("Dead neurons", f"{float(found.dead.mean()):.0%}"),
            f'<div style="font-size:14px">{plots.escape(found.hint)}</div>',
        )
