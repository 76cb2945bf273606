"""What happens inside the reservoir, and which slider to move if it is unwell."""

from __future__ import annotations

from typing import Any

import numpy as np
import xarray as xr

from ... import plots
from ...core.settings import names_behind
from ...inspection.reservoir import diagnose, eigenvalues, states_at
from ...plots.style import escape
from ..experiment import Experiment
from ..parts import Headline, grid, tile
from .base import View
from .clip_player import ClipPlayer


class ReservoirView(View):
    def build(self) -> list[Any]:
        self._headline = Headline("Running the reservoir…")
        self._player = player = ClipPlayer(self, "states", (12, 1))
        player.chart.named(
            "What do the neurons do?",
            "Each row is a neuron: blue below its mean state, red above. Those with a centroid "
            "are at the top.",
        )
        spectrum, self._impulse = self.card(plots.Eigenvalues()), self.card(plots.Decay())
        self._distance = self.card(
            plots.Decay().named(
                "Does it forget its start?",
                "The same input from two starts. With the echo state property, they meet.",
            )
        )
        self.follow(
            lambda e, clip: states_at(e.plan, e.stages, player.clips[clip]),
            self._show_states,
            player.card,
            on=Experiment.for_states,
            also=lambda: (player.chosen(),),
        )
        self.follow(
            lambda e: diagnose(e.model, e.stages),
            self._show_health,
            *(self._headline, self._impulse, self._distance),
            on=Experiment.for_states,
        )
        self.follow(
            lambda e: eigenvalues(e.asked_model, e.stages),
            lambda values, e: spectrum.chart.update(values),
            spectrum,
            on=lambda e: e.only(*names_behind("neurons"), "spectral_radius"),
        )
        cards = player.card, spectrum, self._impulse, self._distance
        return [self._headline.panel, grid(*cards, rows="6fr 5fr", above=58)]

    def _show_states(self, states: np.ndarray, e: Experiment, clip: int) -> None:
        self._player.load(clip)
        self._player.chart.show_states(states)

    def _show_health(self, found: xr.Dataset, e: Experiment) -> None:
        self._impulse.chart.update(found.impulse)
        self._distance.chart.update(found.distance)
        self._headline.show(
            tile("Saturated neurons", f"{float(found.saturated.mean()):.0%}"),
            tile("Dead neurons", f"{float(found.dead.mean()):.0%}"),
            remark=f'<span style="font-size:14px">{escape(found.hint)}</span>',
        )
