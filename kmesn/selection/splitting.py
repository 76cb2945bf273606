"""Turn whatever was given as `cv` into the frames that each fold trains and validates on."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import TimeSeriesSplit

from ..estimators.base import ESN
from ..estimators.folds import Folds, runs_of
from ..estimators.forecaster import ESNForecaster
from ..estimators.stages import Stages
from ..estimators.supervised import ESNClassifier
from .schemes import Accumulative, KFold, Scheme, within


def plan(model: ESN, stages: Stages, cv: Any) -> tuple[Any, Folds]:
    """The folds, and the model with its "auto" settings decided from what they may see."""
    model = model._seeded()
    model._check_washout(stages)
    cv = reusable(cv, model, stages)
    folds = make_folds(cv, model, stages)
    resolved = model._resolved(stages, folds.seen_by_all)
    if resolved.washout != model.washout:  # a forecaster's lags need room
        folds = make_folds(cv, resolved, stages)
        resolved = resolved._resolved(stages, folds.seen_by_all)
    return resolved, folds


def default_cv(model: ESN, stages: Stages, horizon: int | None = None) -> Scheme:
    """Five folds, or as many as there are sequences or groups; for a series, twenty forecasts."""
    data = stages.data
    if isinstance(model, ESNForecaster):
        horizon = horizon or max(3, data.n_frames // 20)
        room = (data.n_frames - 1 - model._seeded()._resolved(stages).washout) // 2 - horizon
        if room < 3:
            raise ValueError(
                f"A series of {data.n_frames} steps is too short to validate {horizon} steps "
                "ahead. Lower horizon."
            )
        return Accumulative(min(20, room), validation_size=horizon)
    if stages.groups is not None:
        return KFold(max(2, min(5, len(set(stages.groups)))))
    if stages.per_frame and len(data) < 5:
        return KFold(5, over="time")
    return KFold(max(2, min(5, len(data))))


def make_folds(cv: Any, model: ESN, stages: Stages) -> Folds:
    """`cv` is a number of folds, a scheme, a splitter, "loo", or (train, validation) pairs."""
    if isinstance(cv, Folds):
        return _after_washout(cv, model.washout, stages) if cv.over_time else cv
    if isinstance(cv, Integral):
        cv = KFold(int(cv))
    if isinstance(cv, Scheme):
        groups = None if stages.groups is None else tuple(stages.groups)
        key = ("folds", cv, type(model).__name__, model.washout, groups)
        return stages.remember(key, lambda: _folds(cv, model, stages))
    if isinstance(cv, str) and cv == "loo":
        everything = np.ones((1, len(stages.data)), bool)
        if len(stages.data) < 3 or stages.groups is not None:
            raise ValueError('cv="loo" needs at least three sequences, and no groups.')
        return Folds(stages.data.offsets, everything, everything, leave_one_out=True)
    if isinstance(cv, str) or not (hasattr(cv, "split") or isinstance(cv, Iterable)):
        raise ValueError(
            f'cv must be a number of folds, a scheme, "loo" or (train, validation) pairs: {cv!r}.'
        )
    return _folds(cv, model, stages)


def reusable(cv: Any, model: ESN, stages: Stages) -> Any:
    """A `cv` that gives the same folds each time, even from a generator or an unseeded splitter."""
    cv = default_cv(model, stages) if cv is None else cv
    return cv if isinstance(cv, Integral | Scheme | str) else make_folds(cv, model, stages)


def _folds(cv: Any, model: ESN, stages: Stages) -> Folds:
    data, over = stages.data, getattr(cv, "over", "auto")
    causal = cv.causal if isinstance(cv, Scheme) else isinstance(cv, TimeSeriesSplit)
    if over == "sequences" or (over == "auto" and len(data) > 1):
        labels = None
        if isinstance(model, ESNClassifier) and not stages.per_frame:
            labels = model._targets(stages).values
        pairs = cv.split(data.arrays, labels, stages.groups) if hasattr(cv, "split") else cv
        train, validation = np.array(_masks(pairs, len(data))).swapaxes(0, 1)
        return Folds(data.offsets, train, validation, causal=causal)

    if not (stages.per_frame or isinstance(model, ESNForecaster)):
        raise ValueError("Folds (cv) along time need a target for each frame.")
    if stages.groups is not None or getattr(cv, "shuffle", False):
        raise ValueError("Folds (cv) along time can't be shuffled or grouped.")
    first, stop = model.washout, data.n_frames - isinstance(model, ESNForecaster)
    if isinstance(cv, Scheme):
        splits = [(np.add(a, first), np.add(b, first)) for a, b in cv.spans(max(0, stop - first))]
    elif hasattr(cv, "split"):
        pairs = ((a + first, b + first) for a, b in cv.split(np.arange(first, stop)))
        splits = _as_spans(_masks(pairs, stop))
    else:  # the steps whose targets are learnt, and a forecaster's lie one step ahead
        ahead = data.n_frames - stop
        splits = _as_spans([(a[ahead:], b[ahead:]) for a, b in _masks(cv, data.n_frames)])
    edges = np.unique(np.concatenate([np.ravel(part) for split in splits for part in split]))
    members = np.array([[within(edges[:-1], part) for part in split] for split in splits])
    folds = Folds(edges, members[:, 0], members[:, 1], over_time=True, causal=causal)
    return _after_washout(folds, model.washout, stages)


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
