"""Steiner et al., Section III and Appendix A: is the door closed, half open or open?"""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from ..data import DataError, Dataset, load_data
from ..data.door import simulate_door
from ..estimators.supervised import ESNClassifier
from ..plots import Chart, Comparison, Elbow, Landscape, Mosaic
from ..selection.clusters import elbow
from . import paper
from .options import Options
from .report import Report, Table
from .units import Units

N_FOLDS = 5
N_SHOWN_NEURONS = 9
LANDSCAPES = {
    5: ("input_scaling", "spectral_radius"),
    6: ("leakage", None),
    7: ("bias_scaling", None),
}


def run(options: Options, units: Units) -> Report:
    data, source = _load(options)
    film = first_film(data)
    models = {kind: paper.paper_model(kind, "pixels") for kind in paper.KIND_NAMES}
    k = 50 if options.quick else 200
    sparse_shape = {"n_clusters": k, "n_reservoir": 2 * k}
    models["sparse"] = models["sparse"].variant(**sparse_shape)

    report = Report(f"Door states in {source} films")
    origin = (
        "" if options.data else " Errors on simulated films can't be compared with the paper's."
    )
    report.add(
        f"Steiner et al., Section III, on {_frames(data.X)} training and {_frames(data.X_test)} "
        f"test frames of {source} films. The searches use {N_FOLDS} folds of the first film's "
        f"{_frames(film.X)} training frames. The sparse KM-ESN keeps {k} centroids, and is tuned "
        f"with {2 * k} neurons.{origin}"
    )

    def add(number: int, title: str, chart: Chart, caption: str = "") -> None:
        report.add(
            chart.named(f"Fig. {number}: {title} ({source} films)", caption or chart.caption)
        )

    ks = [2, 5, 10, 20, 50] + [100, 200, 400, 800, 1600] * (not options.quick)
    sse = units.get("door: elbow", _elbow, models["dense"], data, ks).sse
    add(3, "SSE over K", Elbow(sse), f"The bend is at K = {sse.suggested}.")
    for kind in ("basic", "dense"):
        name = paper.KIND_NAMES[kind]
        weights = units.get(f"door: weights of the {name}", _weights, models[kind], data).weights
        mosaic = Mosaic(weights.values[:, None], data.frame_shape, signed=kind == "basic")
        add(4, f"input weights of the {name}", mosaic, "Each tile belongs to one neuron.")

    def search(strategy: str, kind: str) -> xr.Dataset:
        make = paper.joint_search if strategy == "joint" else paper.sequential_search
        label = f"door: {strategy} search for the {paper.KIND_NAMES[kind]}"
        return units.get(label, paper.trials_of, make(models[kind], N_FOLDS, options.quick), film)

    sequential = {kind: search("sequential", kind) for kind in models}
    for number, (x, y) in LANDSCAPES.items():
        for kind in ("basic", "dense"):
            varied = " and ".join(paper.SETTING_NAMES[name] for name in (x, y) if name)
            chart = Landscape(x, y, results=sequential[kind])
            add(number, f"MSE of the {paper.KIND_NAMES[kind]} over {varied}", chart)
    columns = {paper.KIND_NAMES[kind]: trials for kind, trials in sequential.items()}
    report.add(Table("table-1", _best(columns), f"Table I: the best settings ({source} films)"))

    settings = {kind: dict(trials.attrs["settings"]) for kind, trials in sequential.items()}
    settings["sparse"]["n_clusters"] = k
    result = paper.compare_sizes("door", models["dense"], data, settings, options, units)
    add(8, "test error over reservoir size", Comparison(result))
    title = f"Fig. 8 as numbers: frame error in % over {options.n_seeds(10)} seeds ({source} films)"
    report.add(
        Table("figure-8", paper.summary_table(result), title, ".2f"),
        "The difference is from the basic ESN. Low and high bound its 95% paired interval.",
        Table("seeds", paper.seed_table(result)),
    )

    columns = {}
    for kind in ("basic", "dense"):
        columns[f"{paper.KIND_NAMES[kind]}, joint"] = search("joint", kind)
        columns[f"{paper.KIND_NAMES[kind]}, sequential"] = sequential[kind]
    title = f"Table V: the joint against the sequential search ({source} films)"
    report.add(Table("table-5", _best(columns), title))
    for part in report.parts:
        if isinstance(part, Table):  # a CSV file has no title to say so
            part.name += f"-{source}"
    return report


def first_film(data: Dataset) -> Dataset:
    """The training sequences of the first film, on which the paper tunes."""
    films = np.zeros(len(data.X)) if data.groups is None else data.groups
    pieces = np.flatnonzero(films == films[0])
    X, y = [data.X[i] for i in pieces], [data.y[i] for i in pieces]
    if len(pieces) < N_FOLDS:  # a short film: cut it finer, so that each fold has a piece
        X, y = (np.array_split(np.concatenate(part), N_FOLDS) for part in (X, y))
    return replace(data, X=X, y=y, X_test=None, y_test=None, groups=None, sequence_ids=None)


def _load(options: Options) -> tuple[Dataset, str]:
    if not options.data:
        return simulate_door(3750, 250) if options.quick else simulate_door(), "simulated"
    films = sorted(options.data.glob("*.yuv"))
    if not films or not all(film.with_suffix(".txt").is_file() for film in films):
        raise DataError(
            f"{options.data} must hold the door films Seq_N.yuv, each with its labels Seq_N.txt. "
            "Without a folder, the study runs on simulated films."
        )
    data = load_data(options.data)
    if data.task != "frame_classification" or not data.X_test:
        raise DataError(f"The films in {options.data} need a label for each of their frames.")
    if options.quick:
        parts = ("X", "y", "X_test", "y_test")
        short: dict[str, Any] = {part: [s[:500] for s in getattr(data, part)] for part in parts}
        data = replace(data, **short)
    return data, "recorded"


def _frames(sequences: list[np.ndarray] | None) -> str:
    return f"{sum(map(len, sequences or [])):,}"


def _elbow(model: ESNClassifier, data: Dataset, ks: list[int], progress: bool) -> xr.Dataset:
    n_frames = sum(map(len, data.X))
    return elbow(data, [k for k in ks if k <= n_frames // 2], model).to_dataset()


def _weights(model: ESNClassifier, data: Dataset, progress: bool) -> xr.Dataset:
    weights = model.variant(input_scaling=1.0).fit(data).input_weights_
    return xr.Dataset({"weights": (("neuron", "pixel"), weights[:N_SHOWN_NEURONS])})


def _best(searches: dict[str, xr.Dataset]) -> pd.DataFrame:
    """A column for each search, as in the paper."""
    columns = {
        name: paper.named_settings(trials.attrs["settings"]) | {"CV MSE": trials.attrs["score"]}
        for name, trials in searches.items()
    }
    return pd.DataFrame(columns).reset_index(names="setting")
