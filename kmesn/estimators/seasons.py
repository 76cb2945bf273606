"""Find the season of a series."""

from __future__ import annotations

import numpy as np
from scipy.signal import fftconvolve, find_peaks


def find_seasons(series: np.ndarray) -> list[int]:
    """Up to three lags at which a (time, channels) series repeats itself, the most likely first.

    A lag counts if the mean squared difference between values that far apart has a clear dip
    there. Trend only tilts that curve, so it does no harm.
    """
    n = len(series)
    if n < 12:
        return []
    time = np.linspace(-1, 1, n)[:, None]
    x = series - series.mean(axis=0)
    x -= time * (time * x).sum(axis=0) / (time**2).sum()
    x /= np.where(x.std(axis=0) > 0, x.std(axis=0), 1)
    lags = np.arange(n // 3)
    products = fftconvolve(x, x[::-1], axes=0)[n - 1 :][lags].mean(axis=1)
    energy = np.concatenate([[0], np.cumsum(np.square(x).mean(axis=1))])
    difference = (energy[n - lags] + energy[n] - energy[lags] - 2 * products) / (n - lags)
    dips, _ = find_peaks(-difference, prominence=0.1)
    # How much closer the series is to itself at a dip than at the worst shorter lag.
    depth = (difference[dips] + 1e-3) / np.maximum.accumulate(difference)[dips]
    seasons: list[int] = []
    lowest = 0.6
    for lag, ratio in zip(dips, depth, strict=True):
        if ratio < lowest:  # a multiple of a season only counts if it is clearly better
            seasons.insert(0, int(lag))
            lowest = 0.7 * ratio
    return seasons[:3]
