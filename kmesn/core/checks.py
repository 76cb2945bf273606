"""Whatever users pass as sequences, as the checked arrays that the engine takes."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from ..data.dataset import Dataset
from ..engine.sequences import Sequences
from .timeline import Timeline


def checked_sequences(X: Any, names: list[str] | None = None) -> Sequences:
    """With the columns called `names`, where `X` names its columns."""
    data = Sequences(_checked_arrays(_in_channel_order(X, names)))
    for first_row, part in zip(data.part_offsets, data.parts, strict=False):
        if part.dtype != np.uint8 and not (finite := np.isfinite(part)).all():
            raise missing_value("X", data, first_row + np.argwhere(~finite)[0, 0])
    return data


def missing_value(name: str, data: Sequences, row: int) -> ValueError:
    return ValueError(
        f"{name} holds NaN, inf or a missing value in sequence {data.sequence_of[row]} at "
        f"step {data.step_of[row]} (both counted from 0). Fill or remove it."
    )


def check_washout(washout: int, data: Sequences) -> None:
    shortest = data.lengths.argmin()
    if washout >= data.lengths[shortest]:
        raise ValueError(
            f"washout={washout} leaves nothing of sequence {shortest}, which has "
            f"{data.lengths[shortest]} frames. Lower washout."
        )


def as_one_sequence(series: Any) -> tuple[Any, Timeline]:
    """The series as a set of one sequence, and how to dress its continuation."""
    if isinstance(series, Dataset):
        as_one_sequence(series.X)
        return series, Timeline.of(series.series if series.task == "forecasting" else series.X[0])
    if isinstance(series, list | tuple) and series and np.ndim(series[0]) == 2:
        if len(series) > 1:
            raise ValueError(f"A forecaster takes one series, not {len(series)} sequences.")
        (series,) = series
    if not isinstance(series, pd.Series | pd.DataFrame):
        series = np.asanyarray(series)  # keeps a mask
    return [series], Timeline.of(series)


def channel_names_of(X: Any) -> list[str] | None:
    if isinstance(X, Dataset):
        return X.channel_names
    first = X[0] if isinstance(X, list | tuple) and X else None
    if isinstance(first, pd.DataFrame) and all(isinstance(name, str) for name in first.columns):
        return list(first.columns)
    return None


def _in_channel_order(X: Any, names: list[str] | None) -> Any:
    """The sequences of `X`, with the columns called `names` where `X` names its columns."""
    sequences = X.X if isinstance(X, Dataset) else X
    if names is None or channel_names_of(X) is None:
        return sequences

    def ordered(sequence: Any) -> Any:
        own = X.channel_names if isinstance(X, Dataset) else channel_names_of([sequence])
        if own is None or own == names:
            return sequence
        if missing := [name for name in names if name not in own]:
            raise ValueError(f"The data lacks the channels {missing}. It has {own}.")
        columns = [own.index(name) for name in names]
        return getattr(sequence, "iloc", sequence)[:, columns]

    return [ordered(sequence) for sequence in sequences]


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
