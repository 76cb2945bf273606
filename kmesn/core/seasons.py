"""Find the seasons of a series."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np


class Season(NamedTuple):
    steps: int
    steady: bool  # it keeps its phase for many periods, as a calendar does and a free cycle doesn't


def find_seasons(series: np.ndarray) -> list[Season]:
    """Up to three lags at which a (time, channels) series repeats itself, the most likely first.

    A lag counts if the mean squared difference between values that far apart has a clear dip there.
    """
    from scipy.signal import fftconvolve, find_peaks  # slow to import, and rarely needed

    n = len(series)
    if n < 12:
        return []
    time = np.linspace(-1, 1, n)[:, None]
    x = series - series.mean(axis=0, dtype=float)
    x -= time * (time * x).sum(axis=0) / (time**2).sum()
    x /= np.where(x.std(axis=0) > 0, x.std(axis=0), 1)
    lags = np.arange(2 * n // 3)
    products = fftconvolve(x, x[::-1], axes=0)[n - 1 :][lags].mean(axis=1)
    energy = np.concatenate([[0], np.cumsum(np.square(x).mean(axis=1))])
    difference = (energy[n - lags] + energy[n] - energy[lags] - 2 * products) / (n - lags)

    def depth(lag: int, period: int) -> float:
        return difference[lag - period // 2 : lag + period // 2 + 1].mean() - difference[lag]

    seasons: list[Season] = []
    limit = 0.6
    for lag in find_peaks(-difference[: n // 4], prominence=0.1)[0].tolist():
        ratio = (difference[lag] + 1e-3) / difference[:lag].max()
        if ratio < limit:
            later = range(2 * lag, min(9 * lag, len(lags) - lag // 2), lag)
            steady = all(depth(far, lag) > 0.7 * depth(lag, lag) for far in later)
            seasons.insert(0, Season(lag, steady))
            limit = 0.7 * ratio  # a multiple of a season counts only if it is clearly better
    return seasons[:3]
