"""Targets, checked against their sequences, as the numbers that the readout learns."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..engine.sequences import Sequences
from .checks import missing_value

MAX_CLASSES = 1000


@dataclass(frozen=True, eq=False)
class Targets:
    """One target for each *sample*, which is a frame or a sequence."""

    values: np.ndarray  # (samples,) class numbers, or (samples, outputs) numbers
    per_frame: bool
    classes: np.ndarray | None = None
    flat: bool = True  # y came without an axis for outputs

    @property
    def n_outputs(self) -> int:
        return self.values.shape[1] if self.classes is None else len(self.classes)

    @property
    def origin(self) -> np.ndarray:
        """Subtracted before any product, so that a large offset can't drown the variation."""
        return self.values[0] if self.classes is None else np.zeros(self.n_outputs)

    @cached_property
    def _one_hot(self) -> np.ndarray:
        return np.eye(self.n_outputs)

    def desired(self, samples: np.ndarray) -> np.ndarray:
        """(samples, outputs): one-hot classes, or the numbers less `origin`."""
        if self.classes is None:
            return self.values[samples] - self.origin
        return self._one_hot.take(self.values[samples], axis=0)

    def n_wrong(self, outputs: np.ndarray, samples: np.ndarray) -> np.ndarray:
        """(alphas,) misclassifications among (samples, alphas, classes) outputs."""
        return (outputs.argmax(axis=2) != self.values[samples, None]).sum(axis=0)


def class_targets(y: Any, data: Sequences) -> Targets:
    labels, per_frame = flattened(y, data)
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    if labels.ndim != 1:
        raise ValueError(
            f"y has shape {labels.shape}, but needs one label for each sequence or for each frame."
        )
    refuse_missing(labels, data, per_frame)
    if labels.dtype.kind == "f" and (labels != labels.round()).any():
        raise ValueError("y holds continuous fractions, not class labels. Use ESNRegressor.")
    try:
        classes, numbers = np.unique(labels, return_inverse=True)
    except TypeError:
        raise ValueError("y mixes labels of different types, such as text and numbers.") from None
    if not 2 <= len(classes) <= MAX_CLASSES:
        raise ValueError(f"y holds {len(classes)} class(es), but needs from 2 to {MAX_CLASSES}.")
    return Targets(numbers, per_frame, classes)


def numeric_targets(y: Any, data: Sequences) -> Targets:
    values, per_frame = flattened(y, data)
    try:
        values = np.where(pd.isna(values), np.nan, values).astype(float)
    except (TypeError, ValueError):
        raise ValueError("y holds values that are not numbers. Use ESNClassifier.") from None
    if values.ndim > 2:
        raise ValueError(f"y has {values.ndim - 1} axes of outputs, but may have one at most.")
    refuse_missing(values, data, per_frame)
    return Targets(values.reshape(len(values), -1), per_frame, flat=values.ndim == 1)


def flattened(y: Any, data: Sequences) -> tuple[np.ndarray, bool]:
    """All targets in one array, and whether there is one for each frame."""
    if hasattr(y, "__array__"):
        y = np.asanyarray(y)
    if not hasattr(y, "__len__") or isinstance(y, str) or getattr(y, "ndim", 1) == 0:
        raise ValueError(
            "y is missing: y should be a 1d array of targets, or hold one for each sequence."
        )
    if len(y) != len(data):
        hint = " For one stream, pass [y]." if len(data) == 1 else ""
        raise ValueError(f"X has {len(data)} sequences, but y has {len(y)} entries.{hint}")
    entries = y if isinstance(y, list | tuple) else np.asarray(y)
    if np.ndim(entries[0]) == 0:
        if any(isinstance(entry, list | np.ndarray) and np.ndim(entry) for entry in entries):
            raise ValueError("y mixes single targets with arrays of targets.")
        return _as_array(entries), False
    lengths = np.array([len(entry) if np.ndim(entry) else 1 for entry in entries])
    if (lengths == data.lengths).all():
        return np.concatenate([_as_array(entry) for entry in entries]), True
    if getattr(entries, "ndim", None) == 2:
        return np.asarray(entries), False
    wrong = np.flatnonzero(lengths != data.lengths)[0]
    raise ValueError(
        f"Sequence {wrong} has {data.lengths[wrong]} frames, but {lengths[wrong]} targets. "
        "(Several targets for each sequence go in one 2-D array.)"
    )


def _as_array(values: Any) -> np.ndarray:
    """In a list with text, NumPy would turn NaN and numbers into text too."""
    array = np.atleast_1d(values)
    converted = array.dtype.kind == "U" and isinstance(values, list | tuple)
    if converted and not all(isinstance(v, str) for v in np.array(values, object).flat):
        return np.array(values, object)
    return array


def refuse_missing(targets: np.ndarray, data: Sequences, per_frame: bool) -> None:
    missing = ~np.isfinite(targets) if targets.dtype.kind == "f" else pd.isna(targets)
    if missing.any():
        sample = np.argwhere(missing)[0, 0]
        if per_frame:
            raise missing_value("y", data, sample)
        raise ValueError(f"y holds NaN, inf or a missing value for sequence {sample} (from 0).")
