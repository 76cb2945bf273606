"""Settings worth a visit: the paper's three models (Table I), and some ways to fail."""

from __future__ import annotations

from typing import Any

from .experiment import Experiment

_PAPER: dict[str, Any] = {"bias_scaling": 0.0, "readout": "frames", "window": 1, "whitening": 0.0}
_TABLE_I = (
    "input_init",
    "n_clusters",
    "n_reservoir",
    "input_scaling",
    "spectral_radius",
    "leakage",
    "alpha",
)

# Without "input_scaling", a preset takes "drive" times the automatic value.
PRESETS: dict[str, dict[str, Any]] = {
    "Defaults": {},
    **{
        f"Paper: {name}": _PAPER | dict(zip(_TABLE_I, row, strict=True))
        for name, row in {
            "basic ESN": ("random", 100, 100, 0.85, 0.05, 0.04, 13e-4),
            "dense KM-ESN": ("kmeans", 100, 100, 0.06, 0.08, 0.08, 6e-4),
            "sparse KM-ESN": ("kmeans", 200, 400, 0.13, 0.99, 0.35, 3e-4),
        }.items()
    },
    "Failure: saturated neurons": {"drive": 300},
    "Failure: the echo never fades": {
        "spectral_radius": 2.0,
        "leakage": 1.0,
        "bias_scaling": 0.0,
        "drive": 0.1,
    },
    "Failure: too slow to follow": {"leakage": 0.001},
    "Failure: too few centroids": {"n_clusters": 2},
    "Failure: dead neurons": {"n_clusters": 5, "spectral_radius": 0.0, "bias_scaling": 0.0},
}


def with_preset(experiment: Experiment, name: str) -> Experiment:
    preset = PRESETS[name]
    experiment = Experiment.opening(experiment.workspace).changed(**preset)
    if "input_scaling" not in preset:
        return experiment.auto_scaled(preset.get("drive", 1))
    # The paper's input scaling assumes values from 0 to 1.
    pixels = experiment.workspace.data.X[0].dtype == "uint8"
    return experiment.changed(scaling="pixels" if pixels else "minmax")
