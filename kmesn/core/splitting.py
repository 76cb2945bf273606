"""Turn whatever was given as `cv` into the frames that each fold trains and validates on."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import TimeSeriesSplit

from .checks import check_washout
from .folds import Folds, runs_of
from .plan import Plan
from .schemes import KFold, Scheme, within
from .stages import Stages
from .tasks import Task, resolve, seeded


def plan_validation(model: Any, stages: Stages, cv: Any) -> tuple[Plan, Folds]:
    """The folds, and the plan with its "auto" settings decided from what they may see."""
    model = seeded(model)
    cv = reusable(cv, model, stages)
    folds = make_folds(cv, model.task, model.washout, stages)
    plan = resolve(model, stages, folds.seen_by_all)
    if plan.washout != model.washout:  # a forecaster's lags need room
        folds = make_folds(cv, plan.task, plan.washout, stages)
    return plan.seeing(folds.seen_by_all), folds


def reusable(cv: Any, model: Any, stages: Stages) -> Any:
    """A `cv` that gives the same folds each time, even from a generator or an unseeded splitter."""
    cv = model.task.default_cv(model, stages) if cv is None else cv
    if isinstance(cv, Integral | Scheme | str):
        return cv
    return make_folds(cv, model.task, model.washout, stages)


def make_folds(cv: Any, task: Task, washout: int, stages: Stages) -> Folds:
    """`cv` is a number of folds, a scheme, a splitter, "loo", or (train, validation) pairs."""
    check_washout(washout, stages.data)
    if isinstance(cv, Folds):
        return _after_washout(cv, washout, stages) if cv.over_time else cv
    if isinstance(cv, Integral):
        cv = KFold(int(cv))
    if isinstance(cv, Scheme):
        key = "folds", cv, type(task).__name__, washout, stages.groups_key
        return stages.remember(key, lambda: _folds(cv, task, washout, stages))
    if isinstance(cv, str) and cv == "loo":
        everything = np.ones((1, len(stages.data)), bool)
        if len(stages.data) < 3 or stages.groups is not None:
            raise ValueError('cv="loo" needs at least three sequences, and no groups.')
        return Folds(stages.data.offsets, everything, everything, leave_one_out=True)
    if isinstance(cv, str) or not (hasattr(cv, "split") or isinstance(cv, Iterable)):
        raise ValueError(
            f'cv must be a number of folds, a scheme, "loo" or (train, validation) pairs: {cv!r}.'
        )
    return _folds(cv, task, washout, stages)


def _folds(cv: Any, task: Task, washout: int, stages: Stages) -> Folds:
    data, over = stages.data, getattr(cv, "over", "auto")
    causal = cv.causal if isinstance(cv, Scheme) else isinstance(cv, TimeSeriesSplit)
    if over == "sequences" or (over == "auto" and len(data) > 1):
        pairs = (
            cv.split(data.arrays, task.strata(stages), stages.groups)
            if hasattr(cv, "split")
            else cv
        )
        train, validation = np.array(_masks(pairs, len(data))).swapaxes(0, 1)
        return Folds(data.offsets, train, validation, causal=causal)

    if not (stages.per_frame or task.lead):
        raise ValueError("Folds (cv) along time need a target for each frame.")
    if stages.groups is not None or getattr(cv, "shuffle", False):
        raise ValueError("Folds (cv) along time can't be shuffled or grouped.")
    first, stop = washout, data.n_frames - task.lead
    if isinstance(cv, Scheme):
        splits = [(np.add(a, first), np.add(b, first)) for a, b in cv.spans(max(0, stop - first))]
    elif hasattr(cv, "split"):
        pairs = ((a + first, b + first) for a, b in cv.split(np.arange(first, stop)))
        splits = _as_spans(_masks(pairs, stop))
    else:  # they name the steps whose targets are learnt
        splits = _as_spans([(a[task.lead :], b[task.lead :]) for a, b in _masks(cv, data.n_frames)])
    edges = np.unique(np.concatenate([np.ravel(part) for split in splits for part in split]))
    members = np.array([[within(edges[:-1], part) for part in split] for split in splits])
    folds = Folds(edges, members[:, 0], members[:, 1], over_time=True, causal=causal)
    return _after_washout(folds, washout, stages)


def _after_washout(folds: Folds, washout: int, stages: Stages) -> Folds:
    """Given folds may begin within the washout, where a forecast lacks the values for its lags."""
    folds = replace(folds, edges=np.maximum(folds.edges, washout))
    segments = folds.segment_of_rows(stages.data, washout)
    used = np.bincount(segments + 1, minlength=len(folds.edges))[1:] > 0
    if not ((folds.train & used).any(axis=1) & (folds.validation & used).any(axis=1)).all():
        raise ValueError(
            f"washout={washout} leaves a fold (cv) without frames. Lower it or, in a forecaster, "
            "the window and season that it covers."
        )
    return folds


def _masks(pairs: Iterable[Any], n: int) -> list[Any]:
    masks = []
    for fold, pair in enumerate(pairs):
        mask, named = np.zeros((2, n), bool), 0
        if not hasattr(pair, "__len__") or len(pair) != 2:
            raise ValueError(f"Fold {fold} of cv is not a (train, validation) pair.")
        for part, indices in zip(mask, map(np.asarray, pair), strict=True):
            if indices.dtype == bool and indices.shape == (n,):
                indices = np.flatnonzero(indices)
            if not indices.size or indices.dtype.kind not in "iu" or indices.ndim != 1:
                raise ValueError(f"Fold {fold} of cv needs indices to train and to validate on.")
            if indices.min() < 0 or indices.max() >= n:
                raise ValueError(f"Fold {fold} of cv has indices outside 0 to {n - 1}.")
            part[indices], named = True, named + len(indices)
        if mask.any(axis=0).sum() < named:
            raise ValueError(
                f"Fold {fold} of cv names an index twice, or validates on its training."
            )
        masks.append(mask)
    if not masks:
        raise ValueError("cv holds no folds.")
    return masks


def _as_spans(masks: list[Any]) -> list[Any]:
    return [(runs_of(train), runs_of(validation)) for train, validation in masks]
