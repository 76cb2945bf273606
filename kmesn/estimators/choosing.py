"""The estimator that suits a data set, and its error on the test split."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..core.stages import Stages
from ..data.dataset import Dataset
from .base import ESN
from .forecaster import ESNForecaster
from .supervised import ESNClassifier, ESNRegressor


def model_for(X: Any, y: Any = None) -> ESN:
    """An untuned estimator for a Dataset's task, or for the kind of values in `y`."""
    if isinstance(X, Stages):
        X, y = X.dataset or X, X.y
    if isinstance(X, Dataset):
        if X.task == "forecasting":
            return ESNForecaster()
        return ESNRegressor() if X.task.endswith("regression") else ESNClassifier()
    if y is None:
        return ESNForecaster()
    entries = y if isinstance(y, list | tuple) else np.atleast_1d(y)  # a table yields its names
    values = np.concatenate([np.ravel(entry) for entry in entries])
    fractions = values.dtype.kind == "f" and (np.nan_to_num(values) % 1).any()
    return ESNRegressor() if fractions else ESNClassifier()


def held_out_error(model: Any, data: Dataset) -> float | None:
    """A fitted model's error on the test split, if there is one with targets."""
    scorable = data.X_test and (data.y_test is None) == (data.y is None)
    return model.error(data.X_test, data.y_test) if scorable else None
