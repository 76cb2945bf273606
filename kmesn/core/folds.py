"""Which frames each fold trains and validates on."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..engine.sequences import Sequences
from .plan import Seen


@dataclass(frozen=True, eq=False)
class Folds:
    """Folds as sets of *segments*: whole sequences, or stretches of time."""

    edges: np.ndarray  # (segments + 1,): the rows at which segments begin and end
    train: np.ndarray  # (folds, segments), bool
    validation: np.ndarray  # (folds, segments), bool
    over_time: bool = False
    causal: bool = False  # nothing may be learnt from beyond the first training window
    leave_one_out: bool = False  # one "fold" stands for all sequences, left out one at a time

    @classmethod
    def whole(cls, data: Sequences) -> Folds:
        """Train on everything, and validate on nothing."""
        everything = np.ones((1, len(data)), bool)
        return cls(data.offsets, everything, ~everything)

    def __len__(self) -> int:
        return len(self.train)

    def only(self, fold: int) -> Folds:
        return replace(self, train=self.train[[fold]], validation=self.validation[[fold]])

    def segment_of_rows(self, data: Sequences, washout: int) -> np.ndarray:
        """(frames,): each row's segment, or -1 if it is in none or washed out."""
        segments = np.full(data.n_frames, -1)
        inside = np.repeat(np.arange(len(self.edges) - 1), np.diff(self.edges))
        segments[self.edges[0] : self.edges[-1]] = inside
        if washout:
            segments[data.step_of < washout] = -1
        return segments

    def spans(self, members: np.ndarray) -> np.ndarray:
        """The unbroken stretches of rows that the (segments,) mask covers, as (n, 2)."""
        return self.edges[runs_of(members)]

    def seen_by(self, fold: int) -> Seen:
        """A fold's training rows, with the washout that leads up to them."""
        spans = self.spans(self.train[fold])
        if self.train[fold, 0]:
            spans[0, 0] = 0
        return tuple(map(tuple, spans.tolist()))

    @property
    def seen_by_all(self) -> Seen:
        return self.seen_by(0) if self.causal else None


def runs_of(mask: np.ndarray) -> np.ndarray:
    """The (start, stop) of each unbroken run of True, as (runs, 2)."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)
