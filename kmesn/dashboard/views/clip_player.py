"""The player as a card that follows the store's clip."""

from __future__ import annotations

import numpy as np

from ...inspection.clips import clips, frames_at, targets_at
from ...plots import Player
from ..parts import Card, menu
from ..store import Store

_MOST_CLIPS = 200


class ClipPlayer:
    def __init__(self, store: Store, below: str | None, span: tuple[int, int]) -> None:
        self.store, self.below, self.shown = store, below, -1
        self.workspace = store.experiment.workspace
        self.clips = clips(self.workspace.stages())
        numbers = np.linspace(0, len(self.clips) - 1, min(len(self.clips), _MOST_CLIPS)).astype(int)
        options = {str(number + 1): number for number in numbers.tolist()}
        self.chooser = menu("Clip", options, value=store.clip, width=76)
        self.chooser.param.watch(lambda event: store.param.update(clip=event.new), "value")
        beside = self.chooser if len(self.clips) > 1 else None
        self.card = Card(Player(self.workspace.data.frame_shape), span=span, beside=beside)

    def refresh(self) -> None:
        if self.shown == self.store.clip:
            return
        self.chooser.value = self.shown = self.store.clip
        stages, rows = self.workspace.stages(), self.clips[self.shown]
        self.card.chart.update(
            frames_at(stages.data, rows),
            stages.data.sequence_of[rows],
            targets_at(self.store.experiment.model, stages, rows),
            self.workspace.class_names,
            self.workspace.data.channel_names,
            self.below,
        )
        self.card.refresh()
