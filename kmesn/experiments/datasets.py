"""Steiner et al., Section IV: the basic ESN against the KM-ESN on many sets."""

from __future__ import annotations

import pandas as pd
import xarray as xr

from ..data import DataError, Dataset, load_data
from ..data.published import PAPER_SETS, locate_paper_set
from ..plots import Comparison
from . import paper
from .options import Options
from .report import Report, Table
from .units import Units

KINDS = ("basic", "dense")
QUICK_SETS = ("ECG", "LIB", "JPVOW")
THREE_FOLD_SETS = ("CMU", "KICK", "WALK")


def run(options: Options, units: Units) -> Report:
    report = Report("The basic ESN against the KM-ESN on many data sets")
    names = options.chosen_sets(PAPER_SETS, QUICK_SETS if options.quick else ())
    folder, results, settings = options.folder, {}, []
    for name in names:
        try:
            data = _load(name, options)
        except DataError as error:
            report.warn(f"Skipped {name}: {error}")
            continue
        results[name], found = _study(name, data, options, units)
        settings += found
    if not results:
        raise DataError(f"None of {', '.join(names)} could be loaded from {folder or 'the cache'}.")

    report.add(
        f"Steiner et al., Section IV, on {len(results)} of the paper's {len(PAPER_SETS)} sets. "
        "Each model is tuned on the training split with 50 neurons, then enlarged and tested with "
        f"{options.n_seeds(10)} paired seeds. The difference is the KM-ESN's error less the basic "
        "ESN's. Low and high bound its 95% interval, which covers the choice of seed, not of data."
    )
    for size in paper.reservoir_sizes(options):
        title = f"Test error in % with {size} neurons"
        report.add(Table(f"{size}-neurons", _overview(results, size), title, ".1f"))
    for name, result in results.items():
        title = f"Fig. 9: {PAPER_SETS[name].title} ({name})"
        report.add(Comparison(result).named(title, Comparison.caption))
    seeds = pd.concat({name: paper.seed_table(r) for name, r in results.items()}, names=["set"])
    report.add(
        Table("settings", pd.DataFrame(settings), "The settings that the searches found"),
        Table("seeds", seeds.reset_index("set")),
    )
    return report


def _load(name: str, options: Options) -> Dataset:
    if name == "JPVOW":  # the package holds this one, so it needs no download
        try:
            path = locate_paper_set(name, options.folder, download=False)
        except DataError:
            return load_data("japanese_vowels")
    else:
        path = locate_paper_set(name, options.folder, download=not options.quick)
    data = load_data(path)
    if data.task != "sequence_classification" or data.y_test is None:
        raise DataError("its file does not hold labelled sequences with a test split.")
    return data


def _study(
    name: str, data: Dataset, options: Options, units: Units
) -> tuple[xr.Dataset, list[dict[str, object]]]:
    """The comparison on one set, and a table row for each search."""
    scaling = "minmax" if name == "NET" else "standard"
    n_folds = 3 if name in THREE_FOLD_SETS else 5
    settings, rows = {}, []
    for kind in KINDS:
        model = paper.paper_model(kind, scaling)
        search = paper.sequential_search(model, n_folds, options.quick)
        label = f"{name}: search for the {paper.KIND_NAMES[kind]}"
        best = units.get(label, paper.trials_of, search, data).attrs
        settings[kind] = best["settings"]
        row = {"set": name, "model": paper.KIND_NAMES[kind], "CV MSE": best["score"]}
        rows.append(row | paper.named_settings(best["settings"]))
    model = paper.paper_model("dense", scaling)
    return paper.compare_sizes(name, model, data, settings, options, units), rows


def _overview(results: dict[str, xr.Dataset], size: int) -> pd.DataFrame:
    """A row for each set, and one for the mean over the sets."""
    rows = []
    for name, result in results.items():
        basic, dense = (100 * result.sel(n_reservoir=size, kind=kind) for kind in KINDS)
        row: dict[str, object] = {"set": name}
        for kind, own in zip(KINDS, (basic, dense), strict=True):
            row[paper.KIND_NAMES[kind]] = float(own["mean"])
            row[f"{paper.KIND_NAMES[kind]} SD"] = own.error.to_series().std()
        row |= {key: float(dense[key]) for key in ("difference", "low", "high")}
        better = "KM-ESN" if dense.high < 0 else "basic ESN" if dense.low > 0 else "unclear"
        rows.append(row | {"better": better})
    table = pd.DataFrame(rows)
    means = table[["basic ESN", "KM-ESN", "difference"]].mean()
    return pd.DataFrame([*rows, {"set": "Mean", **means}])
