"""The slides' table for Japanese Vowels, by validation scheme and final model."""

from __future__ import annotations

import numpy as np
import pandas as pd
import xarray as xr

from ..core.schemes import KFold, SingleSplit
from ..data import Dataset, load_data
from ..estimators.supervised import ESNClassifier
from ..selection.search import JointSearch
from . import slides
from .options import Options
from .report import Report, Table
from .units import Units

N_FOLDS = 18

# The mean number of wrong test utterances in the slides.
PUBLISHED = {
    ("single split", "as is"): 5.0,
    ("single split", "retrained"): 4.8,
    ("CV", "averaged"): 4.2,
    ("CV", "retrained"): 4.4,
    ("CV IReg", "averaged"): 4.4,
    ("CV IReg", "retrained"): 3.8,
}


def run(options: Options, units: Units) -> Report:
    data, n_seeds, parts = load_data("japanese_vowels"), options.n_seeds(5), []
    report = Report("Japanese Vowels by validation scheme and final model")
    if options.data:
        report.warn("The data folder is not used, since Japanese Vowels comes with the package.")
    for seed in range(n_seeds):
        model = ESNClassifier(**slides.RESERVOIR, readout="last", random_state=seed)
        folds = KFold(N_FOLDS, shuffle=True, random_state=seed)
        one_fold = len(data.X) // N_FOLDS
        single = SingleSplit(validation_size=one_fold, shuffle=True, random_state=seed)
        for method, cv in {"single split": single, "CV": folds, "CV IReg": folds}.items():
            search = slides.grid_search(model, cv, options.quick, method == "CV IReg")
            finals = [final for scheme, final in PUBLISHED if scheme == method]
            result = units.get(f"vowels: {method}, seed {seed}", _test, search, data, finals)
            parts.append(slides.rows_of(result, method=method, seed=seed))
    seeds = pd.concat(parts)
    columns = {
        "validation NRMSE": ("validation", "mean"),
        "test NRMSE": ("test", "mean"),
        "wrong": ("wrong", "mean"),
        "wrong SD": ("wrong", "std"),
    }
    table = seeds.groupby(["method", "final"], sort=False).agg(**columns)
    table["wrong in the slides"] = [PUBLISHED[row] for row in table.index]
    title = f"{len(data.y_test)} test utterances, {n_seeds} seeds"
    report.add(
        "Lukoševičius and Uselis: a basic ESN with 50 neurons names the speaker from its last "
        f"state and input. It is tuned on a grid by a single split or by {N_FOLDS} shuffled folds. "
        "With IReg, each fold has its own ridge value. NRMSE compares the outputs with the one-hot "
        "labels.",
        Table("table", table.reset_index(), title, "#.3g"),
        Table("seeds", seeds),
    )
    return report


def _test(search: JointSearch, data: Dataset, finals: list[str], progress: bool) -> xr.Dataset:
    one_hot = data.y_test[:, None] == np.unique(data.y)
    variance = one_hot.var()  # of any one-hot labels with this many classes

    def figures(model: ESNClassifier) -> dict[str, float]:
        mse = np.square(model.decision_function(data.X_test) - one_hot).mean()
        wrong = (model.predict(data.X_test) != data.y_test).sum()
        return {"test": np.sqrt(mse / variance), "wrong": wrong}

    result = slides.final_models(search, data, finals, figures, progress)
    return result.assign(score=np.sqrt(result.score / variance)).rename(score="validation")
