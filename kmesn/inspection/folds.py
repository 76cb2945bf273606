"""What a validation scheme does to some data."""

from __future__ import annotations

from typing import Any

import numpy as np
import xarray as xr

from ..estimators.base import ESN
from ..estimators.folds import runs_of
from ..selection.splitting import plan


def describe_folds(model: ESN, X: Any, y: Any = None, cv: Any = None) -> xr.Dataset:
    """The unbroken blocks of each fold: `fold`, `start`, `stop` and `validates` over `block`.

    They count steps or sequences, as ``attrs["unit"]`` says.
    """
    _, folds = plan(model, model._stages(X, y), cv)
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
