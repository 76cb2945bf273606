"""Settings worth a visit: the paper's three models (Table I), and some ways to fail."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from ..inspection.reservoir import diagnose
from .choices import LABELLED, VALIDATION
from .experiment import Experiment

Presets = dict[str, dict[str, Any]]

_COLUMNS = ("n_clusters", "n_reservoir", "input_scaling", "spectral_radius", "leakage", "alpha")
_TABLE_I = {
    "basic ESN": (100, 100, 0.85, 0.05, 0.04, 13e-4),
    "dense KM-ESN": (100, 100, 0.06, 0.08, 0.08, 6e-4),
    "sparse KM-ESN": (200, 400, 0.13, 0.99, 0.35, 3e-4),
}
# The fault that `diagnose` should find, the input scaling over the automatic one, and the rest.
_FAILURES: dict[str, tuple[str, float, dict[str, Any]]] = {
    "saturated neurons": ("saturated", 300, {}),
    "the echo never fades": (
        "echo",
        0.1,
        {"spectral_radius": 2.0, "leakage": 1.0, "bias_scaling": 0.0},
    ),
    "too slow to follow": ("slow", 1, {"leakage": 0.001}),
    "too few centroids": ("narrow", 1, {"n_clusters": 2}),
    "dead neurons": ("dead", 1, {"n_clusters": 5, "spectral_radius": 0.0, "bias_scaling": 0.0}),
}
_CLEARLY_WORSE = 1.25


def good_presets(opening: Experiment) -> Presets:
    """The paper's input scalings assume values from 0 to 1, and centroids of unit length."""
    pixels = opening.workspace.data.X[0].dtype == "uint8"
    paper: dict[str, Any] = {"bias_scaling": 0.0, "readout": "frames", "window": 1}
    paper |= {"whitening": 0.0, "scaling": "pixels" if pixels else "minmax"}
    presets = {"Defaults": _model_settings(opening)}
    for name, row in _TABLE_I.items():
        weights = {"input_init": "random"} if "basic" in name else {"normalize_centroids": True}
        settings = paper | weights | dict(zip(_COLUMNS, row, strict=True))
        presets[f"Paper: {name}"] = _model_settings(opening.changed(**settings))
    return presets


def failure_presets(opening: Experiment) -> Presets:
    """Those that show their fault on this data, and do clearly worse than the defaults."""
    opening, presets = opening.estimated(), {}

    def is_worse(e: Experiment) -> bool:
        error, usual = (float(x.validation().error.mean()) for x in (e, opening))
        return error > _CLEARLY_WORSE * usual

    def compute() -> Presets:
        for name, (fault, drive, settings) in _FAILURES.items():
            with suppress(ValueError):
                e = opening.changed(**settings)
                e = e.changed(input_scaling=e.auto_scaling(drive))
                shows = diagnose(e.model, e.stages).fault == fault
                if shows and (e.workspace.data.task not in LABELLED or is_worse(e)):
                    presets[f"Failure: {name}"] = _model_settings(e)
        return presets

    return opening.remembered("failures", compute)


def _model_settings(experiment: Experiment) -> dict[str, Any]:
    return {name: value for name, value in experiment.values.items() if name not in VALIDATION}
