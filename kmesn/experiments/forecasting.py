"""The slides' table of closed-loop forecasts, by validation scheme and final model."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from ..core.readouts import prediction_nrmse
from ..core.schemes import Accumulative, KFold, Scheme, SingleSplit, WalkForward
from ..data import DataError, Dataset, load_data
from ..estimators.forecaster import ESNForecaster
from ..selection.forecasting import baselines
from ..selection.search import JointSearch
from . import slides
from .options import Options
from .report import Report, Table
from .units import Units


class Series(NamedTuple):
    """Where a series comes from, and how it is divided. `n_steps` includes the washout."""

    source: str
    n_steps: int
    washout: int
    horizon: int
    n_folds: int
    shortest_window: int
    season: int | None


SERIES = {
    "Labour": Series("unemployment.txt", 349, 9, 10, 34, 170, 12),
    "Gasoline": Series("gasoline.csv", 1287, 81, 67, 18, 575, 52),
    "Electricity": Series("electricity.csv", 3830, 213, 201, 18, 1915, 336),
    "Sunspots": Series("sunspot.month.csv", 2000, 200, 200, 10, 1000, 132),
}
# They keep their own test parts.
BUILT_IN = {
    "Mackey-Glass (simulated)": Series("mackey_glass", 2999, 199, 200, 14, 1400, None),
    "Sunspots 1749-2008": Series("sunspots", 2987, 215, 132, 21, 1386, 132),
    "CO2": Series("co2", 489, 21, 36, 13, 234, 12),
}

# Test NRMSE in the slides, for each of SERIES.
PUBLISHED = {
    ("single split", "as is"): (1.927, 0.881, 0.860, 0.784),
    ("single split", "retrained"): (1.957, 1.132, 0.835, 0.755),
    ("k-fold CV", "averaged"): (1.835, 0.914, 0.990, 0.924),
    ("k-fold CV", "retrained"): (1.833, 0.913, 1.006, 0.970),
    ("k-fold CV", "best"): (1.838, 0.901, 0.995, 1.008),
    ("k-step accumulative", "averaged"): (4.469, 0.867, 0.829, 0.835),
    ("k-step accumulative", "retrained"): (1.171, 0.962, 1.006, 0.742),
    ("k-step accumulative", "best"): (4.546, 0.829, 0.820, 0.855),
    ("k-step walk-forward", "averaged"): (3.413, 0.925, 0.733, 0.640),
    ("k-step walk-forward", "retrained"): (0.681, 0.949, 1.006, 0.612),
    ("k-step walk-forward", "best"): (2.799, 0.894, 0.769, 0.649),
}


def run(options: Options, units: Units) -> Report:
    report, n_seeds = Report("Forecasts by validation scheme and final model"), options.n_seeds(5)
    report.add(
        "Lukoševičius and Uselis: a basic ESN with 50 neurons is tuned on a grid by each scheme, "
        f"and forecasts the test part in closed loop. Figures are NRMSE over {n_seeds} seeds. One "
        "forecast that diverges can rule a mean, so the median and the worst seed stand beside it."
    )
    tables = []
    for name, (series, data) in _load(options, report).items():
        parts = []
        for method, cv in schemes(series).items():
            finals = [final for scheme, final in PUBLISHED if scheme == method]
            for seed in range(n_seeds):
                model = ESNForecaster(
                    **slides.RESERVOIR, season=None, washout=series.washout, random_state=seed
                )
                search = slides.grid_search(model, cv, options.quick)
                result = units.get(f"{name}: {method}, seed {seed}", _test, search, data, finals)
                parts.append(slides.rows_of(result, series=name, method=method, seed=seed))
        tables.append(pd.concat(parts).rename(columns={"score": "validation"}))
        summary = _summary(name, tables[-1], baseline_errors(data, series.season))
        title = f"{name}: {series.horizon} steps ahead, {series.n_folds} folds"
        report.add(Table(series.source.split(".")[0], summary, title, ".3f"))
    report.add(Table("seeds", pd.concat(tables)))
    return report


def schemes(series: Series) -> dict[str, Scheme]:
    k, horizon, window = series.n_folds, series.horizon, series.shortest_window
    return {
        "single split": SingleSplit(validation_size=horizon),
        "k-fold CV": KFold(k),
        "k-step accumulative": Accumulative(k, validation_size=horizon, min_train=window),
        "k-step walk-forward": WalkForward(k, validation_size=horizon, train_size=window),
    }


def baseline_errors(data: Dataset, season: int | None) -> dict[str, float]:
    """The test NRMSE of the forecasts that need no model."""
    (past,), (future,) = data.X, data.X_test or []
    forecasts = baselines(past, len(future), season)
    return {name: prediction_nrmse(future, forecast) for name, forecast in forecasts.items()}


def _load(options: Options, report: Report) -> dict[str, tuple[Series, Dataset]]:
    folder, found = options.folder, {}
    places = [folder, folder / "forecast"] if folder else []
    paths = {
        name: path
        for place in reversed(places)
        for name, series in SERIES.items()
        if (path := place / series.source).is_file()
    }
    if not (paths or options.data or options.sets):
        files = ", ".join(series.source for series in SERIES.values())
        report.warn(
            f"No data folder holds the slides' series ({files}), so this study runs on the "
            "built-in series. The slides have no figures for those."
        )
        return {name: (s, _divided(load_data(s.source), s)) for name, s in BUILT_IN.items()}
    for name in options.chosen_sets(SERIES):
        try:
            if name not in paths:
                raise DataError(f"there is no {SERIES[name].source} in the data folder.")
            data = load_data(paths[name], task="forecasting")
            found[name] = SERIES[name], _divided(data, SERIES[name])
        except DataError as error:
            report.warn(f"Skipped {name}: {error}")
    if not found:
        raise DataError(
            "None of the series could be loaded. Name the folder that holds them, or give neither "
            "data nor sets to run on the built-in series."
        )
    return found


def _divided(data: Dataset, series: Series) -> Dataset:
    values = np.concatenate([*data.X, *(data.X_test or [])])
    split = series.n_steps + 1  # the last training step has the value after it as its target
    if values.shape[1] != 1 or len(values) < split + series.horizon:
        raise DataError(
            f"{series.source} has {len(values)} steps of {values.shape[1]} channels, but the "
            f"protocol needs {split + series.horizon} steps of one."
        )
    future = values[split : split + series.horizon]
    return Dataset(data.name, "forecasting", [values[:split]], X_test=[future])


def _test(search: JointSearch, data: Dataset, finals: list[str], progress: bool) -> xr.Dataset:
    def figures(model: ESNForecaster) -> dict[str, float]:
        return {"test": model.error(data.X_test)}

    return slides.final_models(search, data, finals, figures, progress)


def _summary(name: str, seeds: pd.DataFrame, simple: dict[str, float]) -> pd.DataFrame:
    table = seeds.groupby(["method", "final"], sort=False).agg(
        validation=("validation", "mean"),
        test=("test", "mean"),
        median=("test", "median"),
        worst=("test", "max"),
    )
    if name in SERIES:
        table["slides"] = [PUBLISHED[row][list(SERIES).index(name)] for row in table.index]
    without_model = pd.DataFrame({"method": list(simple), "test": list(simple.values())})
    return pd.concat([table.reset_index(), without_model], ignore_index=True)
