"""The one type that every built-in set and every reader returns."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd

Task = Literal[
    "frame_classification",
    "sequence_classification",
    "frame_regression",
    "sequence_regression",
    "forecasting",
    "unlabelled",
]


class DataError(ValueError):
    """The data can't be read as it is; the message names the cause."""


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Sequences, their targets, and what is known about them.

    Attributes
    ----------
    X, X_test : list of (time, channels) arrays
        Finite, and float64 or float32 except for pictures, which stay uint8. A series to
        forecast is a list of one array, and its ``X_test`` is what follows it.
    y, y_test
        An array with one target per sequence, a list with one array per sequence, or None.
    channel_names : list of str or None
        None when the source names no channels.
    frame_shape : (height, width) or None
        Set when each frame is a picture, flattened row by row.
    class_names : dict
        Display names for labels that are codes.
    groups : (sequences,) array or None
        The person or camera behind each training sequence.
    times : pandas.Index or None
        The time stamps of the training part, when it is one dated sequence.
    season : int or None
        Steps in the longest season, where it is known.
    roles : dict
        For tables, the role that each column was given.
    notes : list of str
        What the reader chose, removed or filled.
    n_filled : int
        Missing values that were filled.
    """

    name: str
    task: Task
    X: list[np.ndarray]
    y: Any = None
    X_test: list[np.ndarray] | None = None
    y_test: Any = None
    channel_names: list[str] | None = None
    target_name: str | None = None
    frame_shape: tuple[int, int] | None = None
    class_names: dict[Any, str] = field(default_factory=dict)
    groups: np.ndarray | None = None
    times: pd.Index | None = None
    season: int | None = None
    description: str = ""
    roles: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    n_filled: int = 0
