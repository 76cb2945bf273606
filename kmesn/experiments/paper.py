"""The protocol of Steiner et al.: search with 50 neurons, then enlarge the reservoir."""

from __future__ import annotations

from contextlib import nullcontext
from typing import Any

import pandas as pd
import xarray as xr
from joblib import parallel_config

from ..core.memory import StageCache
from ..core.stages import Stages
from ..data.dataset import Dataset
from ..estimators.supervised import ESNClassifier
from ..selection.comparison import compare
from ..selection.search import JointSearch, Search, SequentialSearch
from .options import Options
from .units import Units, completed

KIND_NAMES = {"basic": "basic ESN", "dense": "KM-ESN", "sparse": "sparse KM-ESN"}
SETTING_NAMES = {
    "input_scaling": "input scaling",
    "spectral_radius": "spectral radius",
    "leakage": "leakage",
    "bias_scaling": "bias scaling",
    "alpha": "ridge",
}
_LARGE = 2**27  # bytes


def paper_model(kind: str, scaling: Any) -> ESNClassifier:
    # The paper does not say which ridge the search starts from. Its optima lie around this one.
    return ESNClassifier(
        n_reservoir=50,
        input_init="random" if kind == "basic" else "kmeans",
        readout="frames",
        window=1,
        scaling=scaling,
        alpha=1e-3,
    )


def sequential_search(model: ESNClassifier, n_folds: int, quick: bool) -> Search:
    search = SequentialSearch(model, n_folds)
    return search.set_params(n_iter=(12, 5, 3, 5)) if quick else search


def joint_search(model: ESNClassifier, n_folds: int, quick: bool) -> Search:
    search = JointSearch(model, n_folds)
    return search.set_params(n_iter=25) if quick else search


def trials_of(search: Search, data: Dataset, progress: bool) -> xr.Dataset:
    """The search's trials without their folds, and its best `settings` and `score` in attrs."""
    search = completed(search, data, progress)
    trials = search.results_.drop_dims("fold")
    return trials.assign_attrs(settings=search.best_params_, score=search.best_score_)


def named_settings(settings: dict[str, Any]) -> dict[str, Any]:
    return {name: settings[key] for key, name in SETTING_NAMES.items()}


def reservoir_sizes(options: Options) -> list[int]:
    """The paper goes on to 1600, which would take several times as long as all of these."""
    default = [25, 50, 100] if options.quick else [50, 100, 200, 400, 800]
    return sorted(set(map(int, options.sizes or default)))


def compare_sizes(
    name: str,
    model: ESNClassifier,
    data: Dataset,
    settings: dict[str, dict[str, Any]],
    options: Options,
    units: Units,
) -> xr.Dataset:
    """`compare` on the test split, with one unit for each size.

    The sparse KM-ESN takes part only where it has more neurons than centroids.
    """
    results, n_seeds = [], options.n_seeds(10)
    for size in reservoir_sizes(options):
        kinds = {kind: own for kind, own in settings.items() if own.get("n_clusters", 0) < size}
        label = f"{name}: {size} neurons, {n_seeds} seeds"
        results.append(units.get(label, _test_errors, model, data, kinds, size, n_seeds))
    return xr.concat(results, "n_reservoir", join="outer")


def _test_errors(
    model: ESNClassifier,
    data: Dataset,
    settings: dict[str, dict[str, Any]],
    size: int,
    n_seeds: int,
    progress: bool,
) -> xr.Dataset:
    stages = Stages(data, cache=StageCache(_LARGE))  # no trial needs the projection of another
    # Each running trial holds a projection, so large ones take turns and use all cores within.
    n_bytes = 4 * stages.data.n_frames * min(size, stages.data.n_channels)
    with parallel_config(n_jobs=1) if n_bytes > _LARGE else nullcontext():
        return compare(
            model,
            stages,
            sizes=[size],
            seeds=n_seeds,
            kinds=list(settings),
            settings=settings,
            test=(data.X_test, data.y_test),
            progress=progress,
        )


def summary_table(result: xr.Dataset) -> pd.DataFrame:
    """A row for each size and kind, in percent."""
    columns = result[["mean", "min", "max", "difference", "low", "high"]]
    table = (100 * columns).to_dataframe(["n_reservoir", "kind"]).dropna(subset="mean")
    table = table.reset_index().rename(columns={"n_reservoir": "neurons", "kind": "model"})
    table.loc[table.model == "basic", ["difference", "low", "high"]] = float("nan")
    return table.replace({"model": KIND_NAMES})


def seed_table(result: xr.Dataset) -> pd.DataFrame:
    """A row for each trained model, with its error from 0 to 1."""
    return result.error.to_dataframe().dropna().reset_index()
