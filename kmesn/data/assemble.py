"""From what a reader found to a `Dataset`: one treatment of gaps, labels and limits."""

from __future__ import annotations

from typing import Any, cast

import numpy as np
import pandas as pd

from kmesn.data import limits
from kmesn.data.dataset import DataError, Dataset, Task
from kmesn.data.part import Options, Part


def assemble(name: str, train: Part, options: Options) -> Dataset:
    """Check and complete a training part and its test part."""
    parts = [train] if train.test is None else [train, train.test]
    notes = list(dict.fromkeys(note for part in parts for note in part.notes))
    n_channels = _check_shapes(parts)
    X, n_filled = zip(*(_fill_gaps(part, train) for part in parts), strict=True)
    if sum(n_filled):
        notes.append(f"Filled {sum(n_filled):,} missing values, from earlier ones where possible.")
    task, y = _task_and_targets(parts, options, notes)
    frame_shape = train.frame_shape or options.frame_shape
    if frame_shape and frame_shape[0] * frame_shape[1] != n_channels:
        raise DataError(f"frame_shape={frame_shape} does not fit {n_channels} channels.")
    return Dataset(
        name=name,
        task=task,
        X=X[0],
        y=y[0],
        X_test=X[1] if train.test else None,
        y_test=y[1] if train.test else None,
        channel_names=train.channel_names,
        target_name=None if y[0] is None else train.target_name,
        frame_shape=(int(frame_shape[0]), int(frame_shape[1])) if frame_shape else None,
        class_names=train.class_names,
        groups=train.groups,
        times=train.times,
        roles=train.roles,
        notes=notes,
        n_filled=sum(n_filled),
    )


def _check_shapes(parts: list[Part]) -> int:
    if not all(part.X for part in parts):
        raise DataError("there are no sequences.")
    n_channels = parts[0].X[0].shape[1]
    for split, part in zip(("sequence", "test sequence"), parts, strict=False):
        for number, x in enumerate(part.X, 1):
            if x.size == 0:
                raise DataError(f"{split} {number} is empty.")
            if x.shape[1] != n_channels:
                raise DataError(
                    f"{split} {number} has {x.shape[1]} channels, the first has {n_channels}."
                )
        if part.y is not None and len(part.y) != len(part.X):
            raise DataError(f"there are {len(part.y)} targets for {len(part.X)} {split}s.")
    limits.check_shape(sum(len(x) for part in parts for x in part.X), n_channels)
    return n_channels


def _fill_gaps(part: Part, train: Part) -> tuple[list[np.ndarray], int]:
    """Repeat the last value; before the first value, use that; with none, the training mean."""
    filled, n_filled, means = [], 0, None
    for number, x in enumerate(part.X, 1):
        if x.dtype != np.float32 and not (x.dtype == np.uint8 and train.frame_shape):
            x = x.astype(np.float64, copy=False)
        if x.dtype.kind == "f" and not np.isfinite(x).all():
            if np.isinf(x).any():
                step = np.argwhere(np.isinf(x))[0, 0] + 1
                raise DataError(f"sequence {number} has an infinite value at step {step}.")
            n_filled += int(np.isnan(x).sum())
            x = pd.DataFrame(x).ffill().bfill().to_numpy()
            if np.isnan(x[0]).any():
                means = _channel_means(train) if means is None else means
                x = np.where(np.isnan(x), means, x).astype(x.dtype)
        filled.append(np.require(x, requirements=["C", "W"]))
    return filled, n_filled


def _channel_means(train: Part) -> np.ndarray:
    counts = np.sum([np.isfinite(x).sum(axis=0) for x in train.X], axis=0)
    if not counts.all():
        channel = int(counts.argmin())
        name = repr(train.channel_names[channel]) if train.channel_names else channel
        raise DataError(f"channel {name} has no values.")
    return np.sum([np.nansum(x, axis=0) for x in train.X], axis=0) / counts


def _task_and_targets(
    parts: list[Part], options: Options, notes: list[str]
) -> tuple[Task, list[Any]]:
    train, wanted = parts[0], options.task
    if train.y is None or not options.wants_target:
        if wanted and options.wants_target:
            raise DataError(f"task={wanted!r} needs targets. Name them with target= or labels=.")
        forecast = (wanted or train.kind) == "forecasting"
        if forecast and len(train.X) != 1:
            raise DataError(f"forecasting needs one series, and there are {len(train.X)}.")
        return "forecasting" if forecast else "unlabelled", [None] * len(parts)

    # Both splits are converted together, so that their labels get the same type.
    labelled = [part for part in parts if part.y is not None]
    per_frame = [isinstance(part.y, list) for part in labelled]
    by_frame = wanted.startswith("frame") if wanted and "_" in wanted else any(per_frame)
    pieces = [_per_frame(part) if by_frame else [_per_sequence(part)] for part in labelled]
    values = natural_type(np.concatenate([piece for split in pieces for piece in split]))
    kind = wanted.split("_")[-1] if wanted else train.kind or _propose_kind(values, notes)
    if kind == "regression":
        if values.dtype.kind == "U":
            raise DataError(f"regression needs numbers, and a target is {str(values.flat[0])!r}.")
        values = values.astype(np.float64)
    else:
        if values.ndim > 1:
            raise DataError(f"a class is one label, and the targets have shape {values.shape}.")
        values = values.astype(str) if values.dtype.kind == "f" else values
        remedy = "If the targets are quantities, pass task='regression'."
        limits.check_count(len(pd.unique(values)), limits.MAX_CLASSES, "classes", remedy)
    ends = np.cumsum([len(piece) for split in pieces for piece in split])
    cut = iter(np.split(values, ends[:-1]))
    y = [[next(cut) for _ in split] if by_frame else next(cut) for split in pieces]
    return cast(Task, f"{'frame' if by_frame else 'sequence'}_{kind}"), [*y, None][: len(parts)]


def _per_frame(part: Part) -> list[np.ndarray]:
    if not isinstance(part.y, list):
        return [np.repeat(part.y[i : i + 1], len(x), axis=0) for i, x in enumerate(part.X)]
    for number, (x, y) in enumerate(zip(part.X, part.y, strict=True), 1):
        if len(x) != len(y):
            raise DataError(f"sequence {number} has {len(x)} frames and {len(y)} labels.")
    return part.y


def _per_sequence(part: Part) -> np.ndarray:
    if not isinstance(part.y, list):
        return part.y
    for number, y in enumerate(part.y, 1):
        if (y != y[0]).any():
            raise DataError(f"the target changes within sequence {number}; use a frame task.")
    return np.array([y[0] for y in part.y])


def natural_type(values: np.ndarray) -> np.ndarray:
    """Targets as integers if all are whole numbers, else as floats if all are numbers, else text."""
    if values.dtype.kind in "iu":
        return values.astype(np.int64)
    if values.dtype.kind == "b":
        return values
    missing = pd.isna(values) | (np.isinf(values) if values.dtype.kind == "f" else False)
    if missing.any():
        raise DataError(f"target {np.argwhere(missing)[0, 0] + 1} is missing or infinite.")
    if values.dtype.kind != "f":
        codes, names = pd.factorize(values.ravel())
        numbers = np.asarray(pd.to_numeric(names, errors="coerce"), dtype=float)
        if not np.isfinite(numbers).all():
            limits.check_memory(4.0 * values.size * max(len(str(name)) for name in names))
            return np.asarray(names).astype(str)[codes].reshape(values.shape)
        values = np.array([float(name) for name in names])[codes].reshape(values.shape)
    whole = (values == np.round(values)).all() and np.abs(values).max() < 2**53
    return values.astype(np.int64) if whole else values


def _propose_kind(values: np.ndarray, notes: list[str]) -> str:
    if values.dtype.kind == "f" or values.ndim > 1:
        return "regression"
    n_distinct = len(pd.unique(values))
    if values.dtype.kind == "i" and (n_distinct > 20 and 2 * n_distinct > len(values)):
        notes.append(
            f"The {n_distinct} different whole targets are taken as quantities; "
            "task='classification' takes them as classes."
        )
        return "regression"
    return "classification"
