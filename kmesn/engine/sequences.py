"""Sequences of unequal length, addressed by one running frame number."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

_KERNEL_DTYPES = (np.uint8, np.float32, np.float64)
_PART_BYTES = 2**18


class Sequences:
    """A list of (time, channels) arrays.

    Frame `t` of sequence `s` is *row* ``offsets[s] + t``. Short sequences are joined into *parts*
    so that kernels are called rarely; long ones are not copied.
    """

    def __init__(self, arrays: list[np.ndarray]) -> None:
        self.arrays = arrays
        self.lengths = np.array([len(array) for array in self.arrays])
        self.offsets = np.concatenate([[0], np.cumsum(self.lengths)])
        self.n_frames = int(self.offsets[-1])
        self.n_channels: int = self.arrays[0].shape[1]

        part_of = self.offsets[:-1] * self.arrays[0][0].nbytes // _PART_BYTES
        edges = [0, *np.flatnonzero(np.diff(part_of)) + 1, len(self)]
        self.part_offsets = self.offsets[edges]
        self.parts = [_joined(self.arrays[a:b]) for a, b in pairwise(edges)]

    def __len__(self) -> int:
        return len(self.arrays)

    def __reduce__(self) -> tuple[Any, ...]:
        return Sequences, (self.arrays,)  # the parts would travel as a second copy

    @cached_property
    def sequence_of(self) -> np.ndarray:
        """(frames,): the sequence that each row belongs to."""
        return np.repeat(np.arange(len(self)), self.lengths)

    @cached_property
    def step_of(self) -> np.ndarray:
        """(frames,): each row's step within its sequence."""
        return np.arange(self.n_frames) - self.offsets[self.sequence_of]

    def split(self, per_frame: np.ndarray) -> list[np.ndarray]:
        """Cut a (frames, ...) array into one array per sequence."""
        return [per_frame[a:b] for a, b in pairwise(self.offsets.tolist())]

    def locate(self, rows: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray, slice]]:
        """For ascending `rows`, yield (part, rows within that part, their place in `rows`)."""
        cuts = np.searchsorted(rows, self.part_offsets)
        for p in np.flatnonzero(np.diff(cuts)):
            place = slice(cuts[p], cuts[p + 1])
            yield self.parts[p], rows[place] - self.part_offsets[p], place


def _joined(arrays: list[np.ndarray]) -> np.ndarray:
    part = arrays[0] if len(arrays) == 1 else np.concatenate(arrays)
    part = np.ascontiguousarray(part, part.dtype if part.dtype in _KERNEL_DTYPES else float).view()
    part.flags.writeable = False  # one compiled version then also serves memory-mapped data
    return part
