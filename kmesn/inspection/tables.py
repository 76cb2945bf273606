"""Predictions and trials as flat tables, for `kmesn.data.export.to_csv`."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from ..data.dataset import Dataset
from ..estimators.forecaster import ESNForecaster


def prediction_table(model: Any, data: Dataset, horizon: int | None = None) -> pd.DataFrame:
    """A fitted model's answers: a row for each sequence, frame, or step of the forecast."""
    if isinstance(model, ESNForecaster):
        frames = data.X[0]
        forecast = model.predict(horizon or max(1, len(frames) // 20), history=data)
        if isinstance(forecast, np.ndarray):
            forecast = pd.DataFrame(forecast, len(frames) + np.arange(len(forecast)))
        return _with_index(pd.DataFrame(forecast), forecast.index.name or "time")
    predicted = model.predict(data)
    columns: dict[str, Any] = {"sequence": data.ids}
    if model.per_frame_:
        lengths = [len(x) for x in data.X]
        columns["sequence"] = columns["sequence"].repeat(lengths)
        columns["step"] = np.concatenate([np.arange(length) for length in lengths])
        if data.times is not None and len(data.times) == sum(lengths):
            columns["time"] = data.times
        predicted = np.concatenate(predicted)
    if predicted.ndim == 2:
        return pd.DataFrame(columns | {f"predicted_{n}": c for n, c in enumerate(predicted.T)})
    table = pd.DataFrame(columns | {"predicted": predicted})
    if names := model.source_.get("class_names"):
        table["predicted_name"] = table.predicted.astype(str).map(names)
    return table


def validation_table(validation: xr.Dataset, data: Dataset) -> pd.DataFrame:
    """The out-of-fold answers of ``cross_validate(..., predictions=True)``, in the data's order."""
    table = validation[["actual", "predicted"]].to_dataframe().reset_index()
    table = table.sort_values([c for c in ("sequence", "step") if c in table], kind="stable")
    table = table.assign(sequence=data.ids[table.sequence], fold=table.sample_fold + 1)
    if "step" in table and data.times is not None and len(data.X) == 1:
        table["time"] = data.times[table.step]
    columns = ("sequence", "step", "time", "output", "fold", "actual", "predicted")
    return table[[c for c in columns if c in table]]


def trial_table(results: xr.Dataset) -> pd.DataFrame:
    """A search's `results_`, with each trial's mean over the folds."""
    means = results[["mse", "error"]].mean("fold")
    return results.drop_dims("fold").merge(means).to_dataframe().reset_index()


def _with_index(table: pd.DataFrame, name: str) -> pd.DataFrame:
    return table.reset_index(names=name, allow_duplicates=True)
