"""Named arrays, as in .mat, .npz and HDF5 files and in dicts: which is which, and their axes."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from kmesn.data import limits
from kmesn.data.dataset import DataError
from kmesn.data.part import Options, Part
from kmesn.data.readers.padding import cut_to, remove_padding

# Names are compared in lower case and without separators; {} stands for the split.
SPLITS = {"train": ("train", "tr", ""), "test": ("test", "te")}
NAMES = {
    "X": ("x{}", "{}x", "{}data", "data{}", "{}", "inputs{}", "frames{}", "sequences{}"),
    "y": ("y{}", "{}y", "{}labels", "labels{}", "label{}", "target{}", "targets{}"),
    "lengths": ("x{}len", "lengths{}", "{}lengths"),
    "groups": ("groups{}", "{}groups"),
}


def read_variables(variables: Mapping[str, Any], options: Options) -> Part:
    """Find the sequences, targets, lengths and groups of each split by their usual names."""
    names = {_key(name): name for name in variables}
    chosen = {split: _choose(names, split) for split in SPLITS}
    for role, option in (("y", options.target), ("groups", options.groups)):
        if option is not None:
            if _key(option) not in names:
                raise DataError(f"there is no variable {option!r} among {list(variables)}.")
            chosen["train"][role] = names[_key(option)]
    if "X" not in chosen["train"]:
        rest = [name for name in variables if name not in chosen["train"].values()]
        if len(rest) != 1:
            raise DataError(
                f"can't tell which of the variables {list(variables)} holds the sequences. "
                "Name it X or X_train, and the targets y or y_train."
            )
        chosen["train"]["X"] = rest[0]

    found = {s: {role: variables[name] for role, name in chosen[s].items()} for s in SPLITS}
    channels_first = options.channels_first
    if channels_first is None:
        channels_first = _lies_channels_first(found["train"]["X"])
    parts = {}
    for split in (split for split in SPLITS if "X" in found[split]):
        try:
            parts[split] = _read_split(channels_first=channels_first, **found[split])
        except DataError as error:
            raise DataError(f"variable {chosen[split]['X']!r}: {error}") from None
    part = parts["train"]
    part.test = parts.get("test")
    part.roles = {name: f"{s} {role}" for s in parts for role, name in chosen[s].items()}
    part.settled["channels_first"] = channels_first
    if channels_first and options.channels_first is None:
        part.notes.append("Read as (channels, time); channels_first=False reads (time, channels).")
    for key in names.keys() & {"labelnames", "classnames"}:
        part.class_names = dict(enumerate(map(str, np.ravel(variables[names[key]]))))
    for key in names.keys() & {"channelnames"}:
        part.channel_names = list(map(str, np.ravel(variables[names[key]])))
        if len(part.channel_names) != part.X[0].shape[1]:
            raise DataError(f"variable {names[key]!r} does not hold one name per channel.")
    if "lengths" in found["train"] or _is_ragged(found["train"]["X"]) or len(part.X) == 1:
        return part
    return remove_padding(part, options, zeros=not part.frame_shape)


def _key(name: object) -> str:
    return re.sub(r"[\W_]", "", str(name).lower())


def _choose(names: dict[str, str], split: str) -> dict[str, str]:
    chosen: dict[str, str] = {}
    for role, patterns in NAMES.items():
        for key in (pattern.format(word) for word in SPLITS[split] for pattern in patterns):
            if key in names:
                chosen.setdefault(role, names[key])
    return chosen


def _is_ragged(values: Any) -> bool:
    return isinstance(values, list | tuple) or np.asarray(values).dtype == object


def _lies_channels_first(X: Any) -> bool:
    """Time is the axis whose length varies; failing that, a cell's longer axis."""
    if not _is_ragged(X) or not len(X) or any(np.ndim(x) != 2 for x in X):
        return False
    rows, columns = ({np.shape(x)[axis] for x in X} for axis in (0, 1))
    if len(rows) > 1 or len(columns) > 1:
        return len(rows) == 1
    return isinstance(X, np.ndarray) and rows.pop() < columns.pop()


def _read_split(
    X: Any, y: Any = None, lengths: Any = None, groups: Any = None, *, channels_first: bool
) -> Part:
    y = None if y is None else _targets(y)
    if lengths is not None:
        lengths = _numbers(lengths).ravel()
        if not ((lengths >= 1) & (lengths <= limits.MAX_FRAMES) & (lengths % 1 == 0)).all():
            raise DataError("its lengths are not all positive whole numbers.")
        lengths = lengths.astype(np.int64)
    if _is_ragged(X) and all(np.ndim(x) for x in X):
        sequences = [_numbers(x) for x in X]
    else:
        sequences, y = _cut_array(_numbers(X), y, lengths)
    part = Part([], y)
    for x in sequences:
        if x.ndim > 3:
            raise DataError(f"a sequence has shape {x.shape}; expected (time, channels).")
        if x.ndim == 3:
            part.frame_shape = (x.shape[1], x.shape[2])
        x = x.T if channels_first and x.ndim == 2 else x
        part.X.append(x.reshape(len(x), int(np.prod(x.shape[1:]))))
    if y is not None and len(y) != len(sequences):
        raise DataError(f"there are {len(y)} targets for {len(sequences)} sequences.")
    if lengths is not None:
        if len(lengths) != len(part.X) or (lengths > [len(x) for x in part.X]).any():
            raise DataError("the lengths do not fit the sequences.")
        cut_to(part, list(lengths))
    if groups is not None:
        part.groups = np.ravel(groups)
        if len(part.groups) != len(sequences):
            raise DataError(f"there are {len(part.groups)} groups for {len(sequences)} sequences.")
    if y is None and len(part.X) == 1 and not part.frame_shape:
        part.kind = "forecasting"
    return part


def _cut_array(X: np.ndarray, y: Any, lengths: np.ndarray | None) -> tuple[list[np.ndarray], Any]:
    """One array holds sequences end to end, one sequence a row, or a single stream."""
    if X.ndim == 0 or X.size == 0:
        raise DataError("it holds no sequences.")
    limits.check_shape(len(X), 1)
    if lengths is not None and len(lengths) != len(X) and lengths.sum() == len(X):
        ends = np.cumsum(lengths)[:-1]
        by_frame = isinstance(y, np.ndarray) and len(y) == len(X)
        return np.split(X, ends), np.split(y, ends) if by_frame else y
    if X.ndim == 2 and 1 in X.shape and (y is None or len(y) > 1):
        X = X.ravel()
    if X.ndim == 1:
        return [X], None if y is None else [y]
    limits.check_shape(X.shape[0] * X.shape[1], 1)
    by_frame = isinstance(y, np.ndarray) and y.shape[:2] == X.shape[:2]
    return list(X), list(y) if by_frame else y


def _numbers(values: Any) -> np.ndarray:
    array = np.asarray(values)
    if array.dtype == object and all(isinstance(value, int | float) for value in array.flat):
        array = array.astype(float)
    if array.dtype.kind not in "fiub":
        raise DataError(f"expected real numbers, found {array.dtype}.")
    return array


def _targets(y: Any) -> Any:
    """An array with a row per sequence or frame, or a list with an array per sequence."""
    if _is_ragged(y):
        if any(np.size(each) > 1 for each in y):
            return [_vector(np.asarray(each)) for each in y]
        y = [np.asarray(each).item() for each in y]
    return _vector(np.asarray(y))


def _vector(y: np.ndarray) -> np.ndarray:
    y = y.astype(str) if y.dtype.kind == "S" else y
    return y.ravel() if y.ndim == 0 or (y.ndim == 2 and 1 in y.shape) else y
