"""What a validation scheme does to some data."""

from __future__ import annotations

from typing import Any

import numpy as np
import xarray as xr

from ..core.folds import runs_of
from ..core.splitting import plan_validation
from ..core.stages import Stages
from ..estimators.base import ESN


def describe_folds(model: ESN, X: Any, y: Any = None, cv: Any = None) -> xr.Dataset:
    """The unbroken blocks of each fold: `fold`, `start`, `stop` and `validates` over `block`.

    They count steps or sequences, as ``attrs["unit"]`` says.
    """
    _, folds = plan_validation(model, model.task.stages(X, y), cv)
    blocks = [
        (fold, start, stop, validates)
        for validates, members in enumerate((folds.train, folds.validation))
        for fold, mask in enumerate(members)
        for start, stop in (folds.spans(mask) if folds.over_time else runs_of(mask))
    ]
    names = ("fold", "start", "stop", "validates")
    columns = {
        name: ("block", column) for name, column in zip(names, np.transpose(blocks), strict=True)
    }
    return xr.Dataset(columns, attrs={"unit": "step" if folds.over_time else "sequence"})


def untrained_classes(model: ESN, stages: Stages, cv: Any) -> np.ndarray:
    """(folds, classes): whether a fold validates on a class that it never trains on."""
    plan, folds = plan_validation(model, stages, cv)
    targets, data = plan.task.targets(stages), stages.data
    labels = targets.values if targets.per_frame else targets.values[data.sequence_of]
    holds = np.zeros((len(folds.edges), targets.n_outputs), bool)  # the last row is for no segment
    holds[folds.segment_of_rows(data, plan.washout), labels] = True
    return (folds.validation @ holds[:-1]) & ~(folds.train @ holds[:-1])
