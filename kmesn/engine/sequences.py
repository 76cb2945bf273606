"""Sequences of unequal length, checked once and addressed by one running frame number."""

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

    def __init__(self, X: Any) -> None:
        self.arrays = _checked_arrays(X)
        self.lengths = np.array([len(array) for array in self.arrays])
        self.offsets = np.concatenate([[0], np.cumsum(self.lengths)])
        self.n_frames = int(self.offsets[-1])
        self.n_channels: int = self.arrays[0].shape[1]

        part_of = self.offsets[:-1] * self.arrays[0][0].nbytes // _PART_BYTES
        edges = [0, *np.flatnonzero(np.diff(part_of)) + 1, len(self)]
        self._part_offsets = self.offsets[edges]
        self._parts = [_joined(self.arrays[a:b]) for a, b in pairwise(edges)]
        for first, part in zip(self._part_offsets, self._parts, strict=False):
            if part.dtype != np.uint8:
                self.require_finite(part, "X", first)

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
        cuts = np.searchsorted(rows, self._part_offsets)
        for p in np.flatnonzero(np.diff(cuts)):
            place = slice(cuts[p], cuts[p + 1])
            yield self._parts[p], rows[place] - self._part_offsets[p], place

    def require_finite(self, per_frame: np.ndarray, name: str, first_row: int = 0) -> None:
        finite = np.isfinite(per_frame)
        if not finite.all():
            raise self.missing_value(name, first_row + np.argwhere(~finite)[0, 0])

    def missing_value(self, name: str, row: int) -> ValueError:
        return ValueError(
            f"{name} holds NaN, inf or a missing value in sequence {self.sequence_of[row]} at "
            f"step {self.step_of[row]} (both counted from 0). Fill or remove it."
        )


def _joined(arrays: list[np.ndarray]) -> np.ndarray:
    part = arrays[0] if len(arrays) == 1 else np.concatenate(arrays)
    part = np.ascontiguousarray(part, part.dtype if part.dtype in _KERNEL_DTYPES else float).view()
    part.flags.writeable = False  # one compiled version then also serves memory-mapped data
    return part


def _checked_arrays(X: Any) -> list[np.ndarray]:
    if isinstance(X, str) or not hasattr(X, "__len__") or getattr(X, "ndim", 1) == 0:
        raise ValueError(f"X must be a list of (time, channels) arrays, not {type(X).__name__}.")
    if getattr(X, "ndim", None) == 2 or (
        isinstance(X, list | tuple) and {np.ndim(item) for item in X[:1]} == {1} and _is_table(X)
    ):
        raise ValueError(
            "A 2-D X is ambiguous. For one stream of (time, channels), pass [X] and [y]; "
            "for one univariate series a row, pass X[:, :, None]."
        )
    arrays = [_checked_array(item, number) for number, item in enumerate(X)]
    if not arrays:
        raise ValueError("X holds no sequences.")
    for number, array in enumerate(arrays):
        if array.shape[1] != arrays[0].shape[1]:
            raise ValueError(
                f"Sequence {number} has {array.shape[1]} channels, but sequence 0 has "
                f"{arrays[0].shape[1]}. Each sequence must be (time, channels)."
            )
    return arrays


def _is_table(X: list[Any] | tuple[Any, ...]) -> bool:
    """Nested lists of one length spell a 2-D array; 1-D arrays in a list are univariate series."""
    return all(isinstance(row, list | tuple) and len(row) == len(X[0]) for row in X)


def _checked_array(item: Any, number: int) -> np.ndarray:
    try:
        array = np.asarray(item.astype(float).filled(np.nan) if np.ma.is_masked(item) else item)
        if array.dtype.kind not in "biuf":
            if array.dtype.kind != "O":
                raise ValueError(f"it holds {array.dtype.name} values")
            array = array.astype(float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"Sequence {number} of X is not an array of numbers: {error}.") from None
    if array.ndim not in (1, 2) or not array.size:
        raise ValueError(
            f"Sequence {number} of X has shape {array.shape}, but must be (time, channels) with "
            "at least one frame. For a single sequence, pass [X]."
        )
    return array if array.ndim == 2 else array[:, None]
