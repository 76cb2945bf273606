"""The data sets that come with the package and need no network."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from kmesn.data.dataset import Dataset
from kmesn.data.door import simulate_door

FILES = Path(__file__).parent / "files"


def japanese_vowels() -> Dataset:
    """270 training and 370 test utterances, each (7 to 29, 12), labelled by speaker (1 to 9)."""

    def read(part: str) -> tuple[list[np.ndarray], np.ndarray]:
        with np.load(FILES / "japanese_vowels.npz") as file:
            frames = file[f"{part}_millionths"] / 1e6  # the source has six decimals
            ends = np.cumsum(file[f"{part}_lengths"], dtype=int)
            return np.split(frames, ends[:-1]), file[f"{part}_speakers"].astype(int)

    return Dataset(
        "japanese_vowels",
        "sequence_classification",
        *read("train"),
        *read("test"),
        channel_names=[f"cepstrum {number}" for number in range(1, 13)],
        target_name="speaker",
        description="Nine men say the Japanese vowels /ae/, recorded as 12 cepstrum coefficients "
        "a frame (Kudo, Toyama and Shimbo; UCI). Who is speaking?",
    )


def digits() -> Dataset:
    """1438 training and 359 test images of 8 × 8 pixels (0 to 16), each a (1, 64) sequence."""
    from sklearn.datasets import load_digits  # slow to import, and only this set needs it

    pixels, labels = load_digits(return_X_y=True)
    images = pixels.astype(np.uint8)[:, None, :]
    # Every fifth image in order of class: stratified, and tied to no random generator.
    held_out = np.zeros(len(labels), dtype=bool)
    held_out[np.argsort(labels, kind="stable")[4::5]] = True
    return Dataset(
        "digits",
        "sequence_classification",
        list(images[~held_out]),
        labels[~held_out],
        list(images[held_out]),
        labels[held_out],
        target_name="digit",
        frame_shape=(8, 8),
        description="Handwritten digits of 8 × 8 pixels (Alpaydin and Kaynak; UCI). Each image "
        "is a sequence of one frame, so the centroids matter and memory does not.",
    )


def integrate_mackey_glass(n_steps: int, delay: int = 17, substeps: int = 10) -> np.ndarray:
    """Solve x' = 0.2 x(t - delay) / (1 + x(t - delay)^10) - 0.1 x, with x = 1.2 up to t = 0.

    Returns x at t = 0, 1, ..., as an (n_steps,) array. The method is Runge-Kutta of order four.
    """

    def slope(now: float, past: float) -> float:
        return 0.2 * past / (1 + past**10) - 0.1 * now

    h = 1 / substeps
    x = [1.2] * (2 * delay * substeps + 1)  # kept at every half step, where the stages need it
    start = len(x) - 1
    for step in range(n_steps * substeps):
        now, (past, past_middle, past_end) = x[-1], x[2 * step : 2 * step + 3]
        k1 = slope(now, past)
        k2 = slope(now + h / 2 * k1, past_middle)
        k3 = slope(now + h / 2 * k2, past_middle)
        k4 = slope(now + h * k3, past_end)
        end = now + h / 6 * (k1 + 2 * k2 + 2 * k3 + k4)
        x += [(now + end) / 2 + h / 8 * (k1 - k4), end]  # the middle by Hermite interpolation
    return np.array(x[start :: 2 * substeps][:n_steps])


def mackey_glass() -> Dataset:
    """A simulated chaotic series: (3000, 1) to train on and the (200, 1) that follow."""
    transient, n_train, n_test = 500, 3000, 200
    series = integrate_mackey_glass(transient + n_train + n_test)[transient:, None]
    return Dataset(
        "mackey_glass",
        "forecasting",
        [series[:n_train]],
        X_test=[series[n_train:]],
        channel_names=["x"],
        description="The simulated Mackey-Glass series with a delay of 17: chaotic, free of "
        "noise, and the classic test of a reservoir that runs on its own predictions.",
    )


def sunspots() -> Dataset:
    """Monthly sunspot numbers: (2988, 1) from 1749 to 1997, and one cycle, (132, 1), to test."""
    return _monthly_series(
        "sunspots",
        season=132,
        n_test=132,
        description="Monthly mean sunspot numbers from 1749 to 2008 (US National Geophysical "
        "Data Center). The cycle lasts about eleven years, but its length and height vary.",
    )


def co2() -> Dataset:
    """Monthly CO2 in ppm: (490, 1) from March 1958 to 1998, and three years, (36, 1), to test."""
    return _monthly_series(
        "co2",
        season=12,
        n_test=36,
        description="Monthly mean CO2 in the air at Mauna Loa, in ppm, from 1958 to 2001 "
        "(Keeling and Whorf). A yearly cycle rides on a rising trend.",
    )


def _monthly_series(name: str, season: int, n_test: int, description: str) -> Dataset:
    table = pd.read_csv(FILES / f"{name}.csv", index_col="month", parse_dates=True).asfreq("MS")
    n_filled = int(table[name].isna().sum())
    series = table.interpolate().to_numpy(copy=True)
    return Dataset(
        name,
        "forecasting",
        [series[:-n_test]],
        X_test=[series[-n_test:]],
        channel_names=[name],
        times=table.index[:-n_test],
        season=season,
        description=description,
        notes=[f"{n_filled} months without a measurement were interpolated."] if n_filled else [],
        n_filled=n_filled,
    )


BUILTIN: dict[str, Callable[[], Dataset]] = {
    "door": simulate_door,
    "japanese_vowels": japanese_vowels,
    "digits": digits,
    "mackey_glass": mackey_glass,
    "sunspots": sunspots,
    "co2": co2,
}
