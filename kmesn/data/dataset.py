"""The one type that every built-in set and every reader returns."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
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


@contextmanager
def naming(place: object) -> Iterator[None]:
    """Put the file or variable that is being read in front of any `DataError`."""
    try:
        yield
    except DataError as error:
        raise DataError(f"{place}: {error}") from error.__cause__


@contextmanager
def parsing(what: str) -> Iterator[None]:
    """Around a library's parser, which may raise any kind of exception on a damaged file."""
    try:
        yield
    except DataError:
        raise
    except Exception as error:
        cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
        raise DataError(f"it can't be read as {what} ({cause}).") from error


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
    groups_recur : bool
        New data will come from the same groups, so validation need not keep them apart.
    times, test_times : pandas.Index or None
        The time stamps of each part, when it is one dated sequence.
    season : int or None
        Steps in the longest season, where it is known.
    roles : dict
        For tables, the role that each column was given.
    notes : list of str
        What the reader chose, removed or filled.
    n_filled : int
        Missing values that were filled.
    sequence_ids, test_sequence_ids : list of str or None
        The id or file behind each sequence, where the source has them.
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
    groups_recur: bool = False
    times: pd.Index | None = None
    season: int | None = None
    description: str = ""
    roles: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    n_filled: int = 0
    sequence_ids: list[str] | None = None
    test_sequence_ids: list[str] | None = None
    test_times: pd.Index | None = None

    @property
    def ids(self) -> np.ndarray:
        """What each training sequence is called: its id, or else its number from 0."""
        return np.arange(len(self.X)) if self.sequence_ids is None else np.array(self.sequence_ids)

    def test_part(self) -> Dataset:
        """The test split in the place of the training data, to predict it."""
        test = {"X": self.X_test, "y": self.y_test, "times": self.test_times}
        return replace(self, **test, sequence_ids=self.test_sequence_ids, groups=None)

    @property
    def validation_groups(self) -> np.ndarray | None:
        """The groups that validation keeps apart, unless it is told otherwise."""
        apart = self.groups is not None and not self.groups_recur and len(set(self.groups)) > 1
        return self.groups if apart else None

    @property
    def series(self) -> pd.Series | pd.DataFrame:
        """The one training sequence with its dates: a Series, or a DataFrame if multivariate."""
        if len(self.X) != 1:
            raise DataError(f"{self.name} holds {len(self.X)} sequences, not one series.")
        frame = pd.DataFrame(self.X[0], index=self.times, columns=self.channel_names)
        return frame.iloc[:, 0] if frame.shape[1] == 1 else frame

    def summary(self) -> dict[str, Any]:
        """Counts, roles and notes, ready for JSON. Unprefixed counts are of the training part."""
        lengths = [len(x) for x in self.X]
        test_lengths = [len(x) for x in self.X_test or []]
        class_counts = {}
        if self.task.endswith("classification"):
            labels = np.concatenate(self.y) if isinstance(self.y, list) else self.y
            for label, count in zip(*np.unique(labels, return_counts=True), strict=True):
                class_counts[str(label)] = int(count)
        return {
            "name": self.name,
            "task": self.task,
            "sequences": len(lengths),
            "frames": sum(lengths),
            "channels": self.X[0].shape[1],
            "classes": len(class_counts),
            "test_sequences": len(test_lengths),
            "test_frames": sum(test_lengths),
            "lengths": {"min": min(lengths), "max": max(lengths)},
            "class_counts": class_counts,
            "class_names": {str(code): name for code, name in self.class_names.items()},
            "channel_names": self.channel_names,
            "target": self.target_name,
            "frame_shape": list(self.frame_shape) if self.frame_shape else None,
            "groups": 0 if self.groups is None else len(set(self.groups)),
            "roles": dict(self.roles),
            "notes": list(self.notes),
            "filled": self.n_filled,
        }

    def __repr__(self) -> str:
        counts = self.summary()
        shown = ["sequences", "frames", "channels", "classes", "test_sequences", "filled"]
        facts = ", ".join(f"{key}={counts[key]}" for key in shown if counts[key])
        return "\n  ".join([f"Dataset({self.name!r}, {self.task}, {facts})", *self.notes])
