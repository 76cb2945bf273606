"""From what a reader found to a `Dataset`: one treatment of gaps, labels and limits."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any, cast

import numpy as np
import pandas as pd

from kmesn.data import limits
from kmesn.data.dataset import DataError, Dataset, Task, naming
from kmesn.data.names import find, quote
from kmesn.data.part import Column, Options, Part

MAX_GUESSED_CLASSES = 20
NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d{1,2})?", re.ASCII)


def assemble(name: str, train: Part, options: Options) -> Dataset:
    """Check and complete a training part and its test part."""
    parts = [train] if train.test is None else [train, train.test]
    notes = list(dict.fromkeys(note for part in parts for note in part.notes))
    if train.test:
        with naming("the test part"):
            select_channels(train.test, train.channel_names)
    n_channels = _check_shapes(parts)
    X, n_filled = zip(*(_fill_gaps(part, train) for part in parts), strict=True)
    if sum(n_filled):
        notes.append(f"Filled {sum(n_filled):,} missing values, from earlier ones where possible.")
    task, y = _task_and_targets(parts, options, notes)
    frame_shape = options.frame_shape or train.frame_shape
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
        sequence_ids=train.sequence_ids,
        test_sequence_ids=train.test.sequence_ids if train.test else None,
        times=train.times,
        test_times=train.test.times if train.test else None,
        season=train.season if task == "forecasting" else None,
        roles=train.roles,
        notes=notes,
        n_filled=sum(n_filled),
    )


def select_channels(part: Part, wanted: Sequence[Column] | None) -> None:
    """Keep these channels in this order. Names can't apply to a source that has none."""
    names = part.channel_names
    if wanted is None or wanted == names or not (names or all(isinstance(n, int) for n in wanted)):
        return
    known = names or [str(number) for number in range(part.X[0].shape[1])]
    positions = [known.index(find(name, known, "channel")) for name in wanted]
    _check_shapes([part])
    if part.test:
        select_channels(part.test, wanted)
    part.X = [x[:, positions] for x in part.X]
    part.channel_names = names and [names[position] for position in positions]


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
    stays = "fdB" if train.frame_shape else "fd"  # float32, float64, and uint8 for pictures
    limits.check_memory(sum(8 * x.size for x in part.X if x.dtype.char not in stays))
    filled, n_filled, means = [], 0, None
    for number, x in enumerate(part.X, 1):
        x = np.ascontiguousarray(x, x.dtype.char if x.dtype.char in stays else np.float64)
        if x.dtype.kind == "f" and (n_gaps := x.size - np.count_nonzero(np.isfinite(x))):
            if np.isinf(x).any():
                step = np.argwhere(np.isinf(x))[0, 0] + 1
                raise DataError(f"sequence {number} has an infinite value at step {step}.")
            is_gap, n_filled = np.isnan(x), n_filled + int(n_gaps)
            steps = np.where(is_gap, is_gap.argmin(axis=0), np.arange(len(x))[:, None])
            x = x[np.maximum.accumulate(steps), np.arange(x.shape[1])]
            if np.isnan(x[0]).any():
                means = _channel_means(train) if means is None else means
                x = np.where(np.isnan(x), means, x).astype(x.dtype)
        filled.append(x if x.flags.writeable else x.copy())
    return filled, n_filled


def _channel_means(train: Part) -> np.ndarray:
    counts = np.sum([np.isfinite(x).sum(axis=0) for x in train.X], axis=0)
    if not counts.all():
        channel = int(counts.argmin())
        name = quote(train.channel_names[channel]) if train.channel_names else channel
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
    pieces = [targets_per_frame(part) if by_frame else [_per_sequence(part)] for part in labelled]
    flat = [piece for split in pieces for piece in split]
    if len({piece.shape[1:] for piece in flat}) > 1:
        raise DataError("the targets differ in shape.")
    values = natural_type(np.concatenate(flat))
    kind = wanted.split("_")[-1] if wanted else train.kind or _propose_kind(values, notes)
    if kind == "regression":
        if values.dtype.kind == "U":
            raise DataError(f"regression needs numbers, and a target is {quote(values.flat[0])}.")
        values = values.astype(np.float64)
    else:
        if values.ndim > 1:
            raise DataError(f"a class is one label, and the targets have shape {values.shape}.")
        values = values.astype(str) if values.dtype.kind == "f" else values
        remedy = "If the targets are quantities, pass task='regression'."
        limits.check_count(len(pd.unique(values)), limits.MAX_CLASSES, "classes", remedy)
    cut = (values[start:end] for start, end in pairwise([0, *accumulate(map(len, flat))]))
    y = [[next(cut) for _ in split] if by_frame else next(cut) for split in pieces]
    return cast(Task, f"{'frame' if by_frame else 'sequence'}_{kind}"), [*y, None][: len(parts)]


def targets_per_frame(part: Part) -> list[np.ndarray]:
    """One array of targets per sequence, repeating a target that holds for all of it."""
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
    """Targets as integers if all are whole numbers, else floats if all are numbers, else text."""
    if values.dtype.kind in "iu":
        return values.astype(np.int64)
    if values.dtype.kind == "b":
        return values
    if values.dtype.kind not in "fUO":
        raise DataError(f"targets of type {values.dtype} are neither numbers nor text.")
    missing = pd.isna(values) | (np.isinf(values) if values.dtype.kind == "f" else False)
    if missing.any():
        raise DataError(f"target {np.argwhere(missing)[0, 0] + 1} is missing or infinite.")
    if values.dtype.kind != "f":
        codes, names = pd.factorize(values.ravel())
        texts = [str(name).strip() for name in names]
        if not all(map(NUMBER.fullmatch, texts)):
            limits.check_memory(4.0 * values.size * max(map(len, texts)))
            return np.array(texts)[codes].reshape(values.shape)
        values = np.array(texts, dtype=float)[codes].reshape(values.shape)
    whole = (values == np.round(values)).all() and np.abs(values).max() < 2**53
    return values.astype(np.int64) if whole else values


def _propose_kind(values: np.ndarray, notes: list[str]) -> str:
    if values.dtype.kind == "f" or values.ndim > 1:
        return "regression"
    n_distinct = len(pd.unique(values))
    if values.dtype.kind != "i" or n_distinct <= MAX_GUESSED_CLASSES:
        return "classification"
    # Many classes are numbered without large holes, and each has several examples.
    if np.ptp(values) > 1.25 * n_distinct or n_distinct > min(len(values) / 2, 100):
        notes.append(
            f"The {n_distinct} different whole targets are taken as quantities; "
            "task='classification' takes them as classes."
        )
        return "regression"
    return "classification"
