"""Which labels a classifier confuses, from ``cross_validate(..., predictions=True)``."""

from __future__ import annotations

import numpy as np
import xarray as xr

from ..core.stages import Stages


def confusion(validation: xr.Dataset) -> xr.DataArray:
    """Counts of out-of-fold predictions, over (actual, predicted)."""
    labels = validation.label.values
    actual, predicted = _class_numbers(validation)
    counts = np.bincount(actual * len(labels) + predicted, minlength=len(labels) ** 2)
    return xr.DataArray(counts.reshape(len(labels), -1), {"actual": labels, "predicted": labels})


def examples(validation: xr.Dataset, actual: int, predicted: int, n: int = 12) -> xr.Dataset:
    """Up to `n` samples from all over one cell of `confusion`, given by its row and column."""
    true, answered = _class_numbers(validation)
    found = np.flatnonzero((true == actual) & (answered == predicted))
    picks = np.linspace(0, len(found), min(n, len(found)), endpoint=False).astype(int)
    return validation.isel(sample=found[picks])


def example_frames(found: xr.Dataset, stages: Stages, pictures: bool) -> list[np.ndarray]:
    """A (time, channels) array for each of `examples`: its sequence, or the frames up to it.

    Of a film, it is the middle frame.
    """
    sequences = [stages.data.arrays[s] for s in found.sequence.values]
    if "step" in found.coords:
        steps = found.step.values
        return [x[max(0, t - 29) : t + 1] for x, t in zip(sequences, steps, strict=True)]
    return [x[None, len(x) // 2] for x in sequences] if pictures else sequences


def _class_numbers(validation: xr.Dataset) -> tuple[np.ndarray, np.ndarray]:
    actual = np.searchsorted(validation.label.values, validation.actual.values)
    return actual, validation.score.values.argmax(axis=1)
