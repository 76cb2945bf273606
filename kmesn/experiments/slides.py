"""The protocol of Lukoševičius and Uselis: a grid search by each scheme, then its final models."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd
import xarray as xr

from ..core.schemes import Scheme
from ..data.dataset import Dataset
from ..estimators.base import ESN
from ..selection.search import JointSearch
from ..selection.validation import fit_cv
from .units import completed

# The slides give no scale for the input and bias weights. These are uniform in ±0.5.
RESERVOIR: dict[str, Any] = {
    "n_reservoir": 50,
    "input_init": "random",
    "input_scaling": 0.5,
    "bias_scaling": 0.5,
    "scaling": "minmax",
    "window": 1,
}
GRID = {
    "leakage": [tenths / 10 for tenths in range(1, 10)],
    "spectral_radius": [tenths / 10 for tenths in range(15)],
    "alpha": [10.0**power for power in range(-9, 4)],
}
QUICK_GRID = {"leakage": [0.2, 0.8], "spectral_radius": [0.5, 1.0], "alpha": [1e-6, 1e-3, 1.0]}

# The final models in the slides' words. With one fold, the best fold's readout is the one "as is".
FINALS = {"as is": "best", "averaged": "average", "retrained": "retrain", "best": "best"}


def grid_search(model: ESN, cv: Scheme, quick: bool, alpha_per_fold: bool = False) -> JointSearch:
    grid = QUICK_GRID if quick else GRID
    return JointSearch(model, cv, grid=grid, alpha_per_fold=alpha_per_fold)


def final_models(
    search: JointSearch,
    data: Dataset,
    finals: Sequence[str],
    test: Callable[[Any], dict[str, float]],
    progress: bool,
) -> xr.Dataset:
    """Search once, and give each final model's settings, validation `score` and `test` figures."""
    found = completed(search, data, progress)
    best = search.estimator.variant(**found.best_params_)
    per_fold, rows = search.alpha_per_fold, {}
    alphas = (search.grid or {})["alpha"] if per_fold else None
    for name in finals:
        model = fit_cv(
            best, data, cv=search.cv, alphas=alphas, final=FINALS[name], alpha_per_fold=per_fold
        )
        settings = {key: model.settings_[key] for key in GRID}
        rows[name] = settings | {"score": found.best_score_} | test(model)
    return pd.DataFrame.from_dict(rows, "index").rename_axis("final").to_xarray()


def rows_of(result: xr.Dataset, **labels: Any) -> pd.DataFrame:
    """A row for each final model, after the columns `labels`."""
    table = result.to_dataframe().reset_index()
    return table.assign(**labels)[[*labels, *table]]
