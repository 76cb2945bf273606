"""The player as a card, with a menu of the clips."""

from __future__ import annotations

import numpy as np

from ...inspection.clips import clips, frames_at, targets_at
from ...plots import Player
from .base import View

_MOST_CLIPS = 200


class ClipPlayer:
    """`chosen` gives the clip in the menu. The view calls `load` when it has results for one."""

    def __init__(self, view: View, below: str | None, span: tuple[int, int]) -> None:
        self.workspace, self.below = view.workspace, below
        self.clips = clips(self.workspace.stages())
        numbers = np.linspace(0, len(self.clips) - 1, min(len(self.clips), _MOST_CLIPS)).astype(int)
        options = {str(number + 1): number for number in numbers.tolist()}
        menu, self.chosen = view.chooser("clip", "Clip", options, width=76)
        self.chart = Player(self.workspace.data.frame_shape)
        self.card = view.card(self.chart, span=span, corner=menu if len(options) > 1 else None)
        self._loaded = -1
        self.load(self.chosen())

    def load(self, clip: int) -> None:
        if clip == self._loaded:
            return
        self._loaded, rows = clip, self.clips[clip]
        data, stages = self.workspace.data, self.workspace.stages()
        self.chart.update(
            frames_at(stages.data, rows),
            data.ids[stages.data.sequence_of[rows]],
            targets_at(self.workspace.task, stages, rows),
            self.workspace.class_names,
            data.channel_names,
            self.below,
        )
