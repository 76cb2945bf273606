"""Stretches of a data set that are short enough to look at."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from ..core.stages import Stages
from ..core.tasks import Task
from ..data.dataset import Dataset
from ..engine.sequences import Sequences

_MOST_FRAMES = 1500
_MOST_VALUES = 1_500_000


def clips(stages: Stages) -> list[np.ndarray]:
    """The rows of each clip: a piece of a long sequence, or several short ones in mixed order."""

    def compute() -> list[np.ndarray]:
        data = stages.data
        longest = int(np.clip(_MOST_VALUES // data.n_channels, 50, _MOST_FRAMES))
        together = int(np.clip(min(300, longest) // data.lengths.mean(), 1, 40))
        rows = data.split(np.arange(data.n_frames))
        if together == 1:
            return [piece for r in rows for piece in np.array_split(r, -(-len(r) // longest))]
        order = np.random.default_rng(0).permutation(len(data))
        groups = np.array_split(order, -(-len(order) // together))
        joined = (np.concatenate([rows[s] for s in group]) for group in groups)
        return [piece for r in joined for piece in np.array_split(r, -(-len(r) // longest))]

    return stages.remember("clips", compute)


def frames_at(data: Sequences, rows: np.ndarray) -> np.ndarray:
    """(rows, channels) in the data's own units, for rows in any order."""
    places = zip(data.sequence_of[rows].tolist(), data.step_of[rows].tolist(), strict=True)
    return np.array([data.arrays[s][t] for s, t in places]).reshape(len(rows), data.n_channels)


def targets_at(task: Task, stages: Stages, rows: np.ndarray) -> np.ndarray | None:
    """Each row's class number, or its first numeric target; None without targets."""
    if stages.y is None:
        return None
    targets = task.targets(stages)
    values = targets.values[rows if targets.per_frame else stages.data.sequence_of[rows]]
    return values if values.ndim == 1 else values[:, 0]


def predictions_at(validation: xr.Dataset, data: Sequences, rows: np.ndarray) -> np.ndarray:
    """(rows, outputs): the out-of-fold scores or values, and NaN where no fold validated."""
    outputs = validation["score" if "score" in validation else "predicted"].values
    sample_of = np.full(data.n_frames, -1)
    if "step" in validation.coords:
        sample_of[data.offsets[validation.sequence.values] + validation.step.values] = range(
            len(outputs)
        )
        samples = sample_of[rows]
    else:
        sample_of[validation.sequence.values] = range(len(outputs))
        samples = sample_of[data.sequence_of[rows]]
    return np.where(samples[:, None] >= 0, outputs[samples], np.nan)


def sample_of(data: Dataset, n_frames: int = 15_000) -> Dataset:
    """About `n_frames` frames from all over the training data, for a quick estimate."""
    if data.task == "forecasting":
        return replace(data, X=[data.X[0][-n_frames:]], times=None)
    lengths = np.array([len(x) for x in data.X])
    pieces: list[tuple[int, slice]]
    y: Any
    if data.task.startswith("sequence"):
        count = max(20, int(n_frames / lengths.mean()))
        picked = np.random.default_rng(0).permutation(len(lengths))[:count]
        pieces, y = [(s, slice(None)) for s in picked], np.asarray(data.y)[picked]
    else:
        size, ends = int(min(500, lengths.mean())), np.cumsum(lengths)
        starts = np.linspace(0, ends[-1], n_frames // size, endpoint=False).astype(int)
        sequences = np.searchsorted(ends, starts, side="right")
        steps = np.minimum(
            starts - (ends - lengths)[sequences], np.maximum(lengths[sequences] - size, 0)
        )
        pieces = [(s, slice(t, t + size)) for s, t in zip(sequences, steps, strict=True)]
        y = None if data.y is None else [data.y[s][piece] for s, piece in pieces]
    groups = None if data.groups is None else data.groups[[s for s, _ in pieces]]
    X = [data.X[s][piece] for s, piece in pieces]
    return replace(data, X=X, y=y, groups=groups, times=None, sequence_ids=None)


def clip_with(stages: Stages, row: int) -> np.ndarray:
    """The rows of the clip that holds a row."""
    return next(clip for clip in clips(stages) if row in clip)
