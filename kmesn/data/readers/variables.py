"""Named arrays, as in .mat, .npz and HDF5 files and in dicts: which is which, and their axes."""

from __future__ import annotations

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from kmesn.data import limits
from kmesn.data.dataset import DataError, naming, parsing
from kmesn.data.names import find, letters, listing, quote
from kmesn.data.part import MIN_SERIES_LENGTH, WHICH_LAYOUT, Options, Part
from kmesn.data.readers.padding import cut_to, remove_padding

# Names are compared in lower case and without separators; {} stands for the split.
SPLITS = {"train": ("train", "tr", ""), "test": ("test", "te")}
NAMES = {
    "X": ("x{}", "{}x", "{}data", "data{}", "{}", "inputs{}", "frames{}", "sequences{}"),
    "y": ("y{}", "{}y", "{}labels", "labels{}", "label{}", "target{}", "targets{}"),
    "lengths": ("x{}len", "lengths{}", "{}lengths"),
    "groups": ("groups{}", "{}groups"),
}
MAX_LIKELY_CHANNELS = 64


def read_variables(
    variables: Mapping[str, Any], options: Options, *, long_axis_is_time: bool = False
) -> Part:
    """Find the sequences, targets, lengths and groups of each split by their usual names.

    ``long_axis_is_time`` holds for MATLAB's cells, which have no customary order of axes.
    """
    names = {letters(name): name for name in variables}
    chosen = {split: _choose(names, split) for split in SPLITS}
    if "X" not in chosen["train"] and "X" in chosen["test"]:
        chosen = {"train": chosen["test"], "test": {}}
    for role, option in (("y", options.target), ("groups", options.groups)):
        if option is False:
            chosen["train"].pop(role, None)
        elif option is not None and not (options.may_lack_target and letters(option) not in names):
            chosen["train"][role] = find(option, list(variables), "variable")
    if "X" not in chosen["train"]:
        rest = [name for name in variables if name not in chosen["train"].values()]
        if len(rest) != 1:
            raise DataError(
                f"any of the variables {listing(list(variables))} could hold the sequences. "
                "Name that one X or X_train, and the targets y or y_train."
            )
        chosen["train"]["X"] = rest[0]

    found = {s: {role: variables[name] for role, name in chosen[s].items()} for s in SPLITS}
    with naming(f"variable {quote(chosen['train']['X'])}"):
        for arrays in found.values():
            arrays |= {"X": _sequences(arrays["X"])} if "X" in arrays else {}
            arrays |= {"y": _targets(arrays["y"])} if "y" in arrays else {}
        layout = options.layout or _propose_layout(found, options)
        channels_first = options.channels_first
        if channels_first is None:
            channels_first = layout == "rows" and _lies_channels_first(
                long_axis_is_time, **found["train"]
            )
    parts = {}
    for split in (split for split in SPLITS if "X" in found[split]):
        with naming(f"variable {quote(chosen[split]['X'])}"):
            parts[split] = _read_split(layout == "columns", channels_first, **found[split])
    part = parts["train"]
    part.test = parts.get("test")
    part.roles = {name: f"{s} {role}" for s in parts for role, name in chosen[s].items()}
    part.settled = {"channels_first": channels_first, "layout": layout}
    if channels_first and options.channels_first is None:
        part.notes.append("Read as (channels, time); channels_first=False reads (time, channels).")
    for key in names.keys() & {"labelnames", "classnames"}:
        part.class_names = _class_names(_texts(variables[names[key]]), part.y)
    for key in names.keys() & {"channelnames"}:
        part.channel_names = _texts(variables[names[key]])
        if len(part.channel_names) != part.X[0].shape[1]:
            raise DataError(f"variable {names[key]!r} does not hold one name per channel.")
    if "lengths" in found["train"] or isinstance(found["train"]["X"], list) or len(part.X) == 1:
        return part
    return remove_padding(part, options, zeros=not part.frame_shape)


def _choose(names: dict[str, str], split: str) -> dict[str, str]:
    chosen: dict[str, str] = {}
    for role, patterns in NAMES.items():
        for key in (pattern.format(word) for word in SPLITS[split] for pattern in patterns):
            if key in names:
                chosen.setdefault(role, names[key])
    return chosen


def _texts(values: Any) -> list[str]:
    return [str(_vector(np.asarray(each)).flat[0]) for each in np.ravel(values) if np.size(each)]


def _class_names(names: list[str], y: Any) -> dict[Any, str]:
    """Names count from 0, or from 1 as in MATLAB when the last code needs that."""
    codes = np.concatenate(y) if isinstance(y, list) else np.asarray(y)
    if codes.dtype.kind not in "fiu":
        return {}
    return dict(enumerate(names, int(codes.min() > 0 and codes.max() == len(names))))


def _is_ragged(values: Any) -> bool:
    return isinstance(values, list | tuple) or np.asarray(values).dtype == object


def _sequences(X: Any) -> Any:
    """A list of arrays for lists and cells of sequences; otherwise one array."""
    is_listed = _is_ragged(X) and (isinstance(X, list | tuple) or np.ndim(X) == 1)
    X = [_numbers(x) for x in X] if is_listed and not all(map(np.isscalar, X)) else _numbers(X)
    if any(x.ndim == 0 or x.size == 0 for x in (X if isinstance(X, list) else [X])):
        raise DataError("it is empty, or holds an empty sequence.")
    return X


def _propose_layout(found: dict[str, dict[str, Any]], options: Options) -> str:
    """Whether an array's rows are sequences ("rows"), or the steps of one stream ("columns")."""
    X, y, task = found["train"]["X"], found["train"].get("y"), options.task or ""
    if isinstance(X, list) or "lengths" in found["train"] or task.startswith("sequence"):
        return "rows"
    if X.ndim != 2:
        return (
            "columns" if X.ndim == 1 or X.shape[1:] == tuple(options.frame_shape or ()) else "rows"
        )
    if isinstance(y, list) or (y is not None and y.shape == X.shape):
        return "rows"
    if task.startswith(("frame", "forecast")) or options.frame_shape or min(X.shape) == 1:
        return "columns"
    if X.shape[1] < MIN_SERIES_LENGTH:
        return "columns"
    if y is None or y.ndim > 1:
        raise DataError(WHICH_LAYOUT)
    # A stream's labels last a while and come back; labels of series are sorted or mixed.
    n_runs = 1 + np.count_nonzero(y[1:] != y[:-1])
    if len(y) / 20 > n_runs > 2 * len(set(y.tolist())):
        raise DataError(WHICH_LAYOUT)
    return "rows"


def _lies_channels_first(long_axis_is_time: bool, X: Any, lengths: Any = None, **_: Any) -> bool:
    """Time is the axis whose length varies. Otherwise it comes first, unless that looks wrong."""
    shapes = {x.shape for x in X} if isinstance(X, list) else {X.shape[1:]}
    if lengths is not None or any(len(shape) != 2 for shape in shapes):
        return False
    if len(shapes) > 1:
        return len({rows for rows, _ in shapes}) == 1
    rows, columns = shapes.pop()
    if rows == 1 or rows >= columns or (long_axis_is_time and isinstance(X, list)):
        return rows < columns
    if rows <= MAX_LIKELY_CHANNELS:
        raise DataError(
            f"a sequence of shape {(rows, columns)} could have {rows} channels or {rows} steps. "
            "Pass channels_first=True or channels_first=False, or frame_shape= if it is a picture."
        )
    return False


def _read_split(
    is_stream: bool,
    channels_first: bool,
    X: Any,
    y: Any = None,
    lengths: Any = None,
    groups: Any = None,
) -> Part:
    if lengths is not None:
        lengths = _numbers(lengths).ravel().astype(float)
        if not (
            (lengths >= 1) & (lengths <= limits.MAX_FRAMES) & (lengths == lengths.round())
        ).all():
            raise DataError("its lengths are not all positive whole numbers.")
        lengths = lengths.astype(np.int64)
    if isinstance(X, np.ndarray):
        X, y = _cut_array(X, y, lengths, is_stream)
    elif isinstance(y, np.ndarray) and y.ndim > 1 and all(len(x) == y.shape[1] for x in X):
        y = list(y)
    part = Part([], y)
    for x in X:
        if x.ndim > 3:
            raise DataError(f"a sequence has shape {x.shape}; expected (time, channels).")
        if x.ndim == 3:
            part.frame_shape = (x.shape[1], x.shape[2])
        x = x.T if channels_first and x.ndim == 2 else x
        part.X.append(x.reshape(len(x), -1))
    part.groups = (
        None
        if groups is None
        else np.array(_texts(groups) if _is_ragged(groups) else np.ravel(groups))
    )
    for what, values in (("targets", y), ("lengths", lengths), ("groups", part.groups)):
        if values is not None and len(values) != len(X):
            raise DataError(f"there are {len(values)} {what} for {len(X)} sequences.")
    if lengths is not None:
        if (lengths > [len(x) for x in part.X]).any():
            raise DataError("the lengths exceed the sequences.")
        cut_to(part, list(lengths))
    if y is None and len(part.X) == 1 and not part.frame_shape:
        part.kind = "forecasting"
    return part


def _cut_array(
    X: np.ndarray, y: Any, lengths: np.ndarray | None, is_stream: bool
) -> tuple[list[np.ndarray], Any]:
    """One array holds a single stream, sequences end to end, or one sequence a row."""
    limits.check_shape(len(X), 1)
    if is_stream or (X.ndim == 1 and lengths is None):
        return [X.ravel() if X.ndim == 2 and len(X) == 1 else X], [y] if isinstance(
            y, np.ndarray
        ) else y
    if lengths is not None and lengths.sum() == len(X):
        ends = np.cumsum(lengths)[:-1]
        by_frame = isinstance(y, np.ndarray) and len(y) == len(X)
        return np.split(X, ends), np.split(y, ends) if by_frame else y
    if X.ndim == 1:
        raise DataError("the lengths do not add up to its length.")
    limits.check_shape(X.shape[0] * X.shape[1], 1)
    by_frame = isinstance(y, np.ndarray) and y.shape[:2] == X.shape[:2]
    X = np.ascontiguousarray(X)  # MATLAB's order scatters each sequence over the whole array
    return list(X), list(y) if by_frame else y


def _numbers(values: Any) -> np.ndarray:
    with parsing("an array"):
        array = np.asarray(values)
    if array.dtype == object and all(isinstance(value, Real) for value in array.flat):
        array = array.astype(float)
    if array.dtype.kind not in "fiub":
        raise DataError(f"expected real numbers, found {array.dtype}.")
    return array


def _targets(y: Any) -> Any:
    """An array with a row per sequence or frame, or a list with an array per sequence."""
    if _is_ragged(y):
        cells = [
            _vector(np.asarray(each))
            for each in (y if isinstance(y, list | tuple) else np.ravel(y))
        ]
        if any(cell.size != 1 for cell in cells):
            return cells
        y = [cell.item() for cell in cells]
    with parsing("targets"):
        y = _vector(np.asarray(y))
    is_one_hot = y.ndim == 2 and y.dtype.kind in "fiub" and np.isin(y, (0, 1)).all()
    return y.argmax(axis=1) if is_one_hot and y.size and (y.sum(axis=1) == 1).all() else y


def _vector(y: np.ndarray) -> np.ndarray:
    y = np.char.decode(y, errors="replace") if y.dtype.kind == "S" else y
    return y.ravel() if y.ndim == 0 or (y.ndim == 2 and 1 in y.shape) else y
