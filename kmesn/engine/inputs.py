"""From raw frames to the input u[n] of Eq. 1: scaled, and joined with earlier frames."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from .compiling import compiled
from .sequences import Sequences
from .threads import parallel_map

R = TypeVar("R")

_CHUNK_VALUES = 2**19  # stays in a core's cache between encoding and use
_LARGEST_INPUT = 1e15  # keeps squared distances finite in float32


@dataclass(frozen=True, eq=False)
class Encoder:
    """u[n] = [v[n - lag] for lag in lags] · whitening, where v = (x - center) / scale.

    Before a sequence starts, its first frame stands in. With `remove_level`, the window's own
    mean is subtracted before whitening.
    """

    center: np.ndarray  # (channels,)
    scale: np.ndarray  # (channels,)
    lags: np.ndarray  # (window,), oldest first and ending in 0
    remove_level: bool = False
    whitening: np.ndarray | None = None  # (window × channels, inputs)

    @property
    def window_size(self) -> int:
        return len(self.lags) * len(self.center)

    @property
    def n_inputs(self) -> int:
        return self.window_size if self.whitening is None else self.whitening.shape[1]

    def encode(self, data: Sequences, rows: np.ndarray) -> np.ndarray:
        """The inputs at ascending `rows`, as float32 (rows, inputs)."""
        u = np.empty((len(rows), self.window_size), np.float32)
        steps, inverse_scale = data.step_of[rows], 1 / self.scale
        for part, local_rows, place in data.locate(rows):
            _encode(part, local_rows, steps[place], self.lags, self.center, inverse_scale, u[place])
        return self._transform(u)

    def decode(self, u: np.ndarray) -> np.ndarray:
        """Inputs back in the data's own units, as (rows, window × channels)."""
        v = u if self.whitening is None else u @ np.linalg.pinv(self.whitening.astype(float))
        return v * np.tile(self.scale, len(self.lags)) + np.tile(self.center, len(self.lags))

    def encode_windows(self, windows: np.ndarray) -> np.ndarray:
        """The inverse of `decode`."""
        v = (windows - np.tile(self.center, len(self.lags))) / np.tile(self.scale, len(self.lags))
        return self._transform(v.astype(np.float32))

    def _transform(self, v: np.ndarray) -> np.ndarray:
        if self.remove_level:
            v -= v.mean(axis=1, keepdims=True)
        return v if self.whitening is None else v @ self.whitening

    def map(
        self,
        function: Callable[[np.ndarray, np.ndarray], R],
        data: Sequences,
        rows: np.ndarray,
        width: int = 0,
    ) -> list[R]:
        """``function(inputs, their rows)`` chunk by chunk; `width` is its work space per row."""
        size = max(256, _CHUNK_VALUES // max(self.window_size, width))
        chunks = (rows[start : start + size] for start in range(0, len(rows), size))
        return parallel_map(lambda chunk: function(self.encode(data, chunk), chunk), chunks)


def fit_scaler(
    data: Sequences, rows: np.ndarray, scaling: str | None
) -> tuple[np.ndarray, np.ndarray]:
    """The center and scale of each channel, from the given rows alone."""
    zeros = np.zeros(data.n_channels)
    if scaling in (None, "pixels"):
        return zeros, zeros + (255 if scaling else 1)
    parts = list(data.locate(rows))
    origin = parts[0][0][parts[0][1][0]].astype(float)  # so that a large offset can't cancel
    sums = np.array(parallel_map(lambda item: _channel_sums(item[0], item[1], origin), parts))
    mean, square = sums[:, :2].sum(axis=0) / len(rows)
    low, high = sums[:, 2].min(axis=0), sums[:, 3].max(axis=0)
    spread = np.sqrt(np.maximum(square - mean**2, 0))
    spread = np.where(spread > 0, spread, (high - low) / 4)  # squares of tiny values underflow
    center, scale = (low, high - low) if scaling == "minmax" else (mean, spread)
    return origin + center, np.where(scale == 0, 1.0, scale)


def whitened(encoder: Encoder, sample: np.ndarray, strength: float, most: int = 64) -> Encoder:
    """Keep the `most` leading principal components, each divided by its spread ** strength."""
    sample = sample.astype(float)
    variances, directions = np.linalg.eigh(sample.T @ sample / len(sample))
    variances, directions = variances[::-1][:most], directions[:, ::-1][:, :most]
    directions = directions * np.sign(np.cos(np.arange(len(directions))) @ directions)
    gains = (np.maximum(variances, 0) + 1e-4 * variances[0] + 1e-30) ** (-strength / 2)
    return replace(encoder, whitening=(directions * gains).astype(np.float32))


@compiled
def _encode(
    x: np.ndarray,
    rows: np.ndarray,
    steps: np.ndarray,
    lags: np.ndarray,
    center: np.ndarray,
    inverse_scale: np.ndarray,
    u: np.ndarray,
) -> None:
    n_channels = len(center)
    for n in range(len(rows)):
        for j in range(len(lags)):
            frame, v = x[rows[n] - min(lags[j], steps[n])], u[n, j * n_channels :]
            for c in range(n_channels):
                value = (frame[c] - center[c]) * inverse_scale[c]
                v[c] = min(max(value, -_LARGEST_INPUT), _LARGEST_INPUT)


@compiled
def _channel_sums(x: np.ndarray, rows: np.ndarray, origin: np.ndarray) -> np.ndarray:
    """Sum, sum of squares, minimum and maximum of ``x[rows] - origin``, as (4, channels)."""
    sums = np.zeros((4, len(origin)))
    total, squares, low, high = sums[0], sums[1], sums[2], sums[3]
    for row in rows:
        frame = x[row]
        for c in range(len(origin)):
            value = frame[c] - origin[c]
            total[c] += value
            squares[c] += value * value
            low[c] = min(low[c], value)
            high[c] = max(high[c], value)
    return sums
