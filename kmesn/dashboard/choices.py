"""Everything that a visitor can set, declared once for the controls, the URL and the script."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

SEQUENCE = ("sequence_classification", "sequence_regression")
SUPERVISED = (*SEQUENCE, "frame_classification", "frame_regression")
SERIES = ("forecasting",)
LABELLED = SUPERVISED + SERIES
ANY = (*LABELLED, "unlabelled")
NOT_SERIES = (*SUPERVISED, "unlabelled")
MAIN = ""  # the section of the five sliders


class Choice(NamedTuple):
    label: str
    options: list[Any] | dict[str, Any]  # numbers make a slider, and names a menu
    section: str = MAIN
    tasks: tuple[str, ...] = ANY
    help: str = ""

    @property
    def numbers(self) -> list[Any]:
        return [v for v in self.options if isinstance(v, int | float) and not isinstance(v, bool)]

    @property
    def values(self) -> list[Any]:
        return list(self.options.values()) if isinstance(self.options, dict) else self.options

    def shown(self, value: Any) -> str:
        """A value as its control names it."""
        if isinstance(self.options, dict):
            return next((name for name, v in self.options.items() if v == value), str(value))
        rounded = isinstance(value, float) and value not in self.options
        return as_text(float(f"{value:.4g}") if rounded else value)

    def nearest(self, value: float) -> Any:
        """The slider position that is closest to a number, by ratio."""
        return min(self.numbers, key=lambda stop: abs(np.log((stop + 1e-30) / (value + 1e-30))))


def _log_steps(
    low: float, high: float, steps: tuple[float, ...] = (1, 1.5, 2, 3, 5, 7)
) -> list[float]:
    values = [float(f"{step}e{power}") for power in range(-12, 12) for step in steps]
    return [value for value in values if low <= value <= high]


def _even_steps(high: float, step: float) -> list[float]:
    return np.arange(0, high + step / 2, step).round(2).tolist()


_SIZES = [1, 2, 3, 5, 7, 10, 15, 20, 30, 40, 50, 70, 100, 150, 200, 300, 400, 600, 800, 1200, 1600]
_SWITCH = [False, True]

CHOICES = {
    "n_clusters": Choice("Centroids K", _SIZES, MAIN, ANY, "Prototypes that feed one neuron each."),
    "n_reservoir": Choice(
        "Reservoir size", _SIZES, MAIN, ANY, "Neurons beyond K only hear the others."
    ),
    "input_scaling": Choice(
        "Input scaling", _log_steps(1e-4, 100), MAIN, ANY, "How hard the input drives the neurons."
    ),
    "spectral_radius": Choice(
        "Spectral radius",
        _even_steps(2, 0.05),
        MAIN,
        ANY,
        "The echo. Above 1 it may not fade.",
    ),
    "leakage": Choice(
        "Leakage", _log_steps(1e-5, 1), MAIN, ANY, "Low makes states slow: a long memory."
    ),
    "bias_scaling": Choice("Bias", _even_steps(2, 0.1), "Reservoir"),
    "leakage_spread": Choice("Spread of time scales", [1.0, 3.0, 10.0, 30.0, 100.0], "Reservoir"),
    "input_init": Choice(
        "Input weights",
        {"K-Means centroids": "kmeans", "random (basic ESN)": "random"},
        "Reservoir",
    ),
    "normalize_centroids": Choice("Centroids of unit length", _SWITCH, "Reservoir"),
    "bidirectional": Choice("Also run backwards", _SWITCH, "Reservoir", SUPERVISED),
    "random_state": Choice("Seed", list(range(21)), "Reservoir"),
    "scaling": Choice(
        "Scale channels",
        {
            "standardise": "standard",
            "to 0…1": "minmax",
            "divide by 255": "pixels",
            "not at all": None,
        },
        "Input",
    ),
    "window": Choice("Frames in a window", [1, 2, 3, 4, 5, 8, 12, 16, 24, 32], "Input"),
    "dilation": Choice("Steps between them", [1, 2, 3, 4, 6, 8], "Input"),
    "whitening": Choice("Whitening", _even_steps(1, 0.25), "Input", NOT_SERIES),
    "remove_level": Choice("Remove each frame's level", _SWITCH, "Input", NOT_SERIES),
    "season": Choice("Season", [None, 4, 7, 12, 24, 48, 52, 96, 168, 336, 365], "Input", SERIES),
    "n_seasons": Choice("Past seasons", [1, 2, 3, 4], "Input", SERIES),
    "alpha": Choice("Ridge α", ["auto", *_log_steps(1e-9, 1e6, (1, 3))], "Readout", LABELLED),
    "readout": Choice(
        "Readout",
        {"pooled states": "pooled", "every frame (the paper's)": "frames", "last state": "last"},
        "Readout",
        SEQUENCE,
    ),
    "n_segments": Choice("Pooled segments", [1, 2, 4, 8], "Readout", SEQUENCE),
    "washout": Choice("Washout", [0, 1, 2, 5, 10, 20, 50, 100, 200, 500], "Readout", LABELLED),
    "scheme": Choice(
        "Scheme",
        {
            "k-fold": "kfold",
            "accumulative": "accumulative",
            "walk-forward": "walk",
            "single split": "single",
        },
        "Validation",
        LABELLED,
    ),
    "folds": Choice("Folds", [2, 3, 4, 5, 7, 10, 18, 20, 34], "Validation", LABELLED),
    "block": Choice(
        "Block length (k-step)",
        [None, 1, 2, 3, 5, 10, 20, 30, 50, 100, 200, 500],
        "Validation",
        LABELLED,
    ),
    "gap": Choice("Gap", [0, 1, 2, 5, 10, 20, 50, 100], "Validation", LABELLED),
    "over": Choice(
        "Divide", {"whole sequences": "sequences", "time": "time"}, "Validation", SUPERVISED[2:]
    ),
    "grouped": Choice("Keep groups together", _SWITCH, "Validation", SUPERVISED),
    "strict": Choice("Refit centroids in each fold", _SWITCH, "Validation", LABELLED),
    "final": Choice(
        "Final model",
        {
            "retrained on everything": "retrain",
            "average of the folds": "average",
            "the best fold's": "best",
        },
        "Validation",
        LABELLED,
    ),
}

VALIDATION = tuple(name for name, choice in CHOICES.items() if choice.section == "Validation")
INPUT = (*(name for name, choice in CHOICES.items() if choice.section == "Input"), "random_state")

# What a view shows of an experiment, or is to do with it.
FOCUS = (
    *("clip", "score", "sort", "centroid", "difference", "cell", "channel"),
    *("search", "neurons", "largest", "seeds"),
)

# The options of `load_upload`. The form adds the upload's own columns and files.
_TASKS = ("classification", "regression", "forecasting", "unlabelled")
READING = {
    "task": Choice("Task", {name: name for name in _TASKS}),
    "target": Choice("Target", {"no column": False}),
    "sequence_id": Choice("Sequence id", {"no column": False}),
    "time": Choice("Time", {"no column": False}),
    "groups": Choice("Groups", {"no column": False}),
    "layout": Choice(
        "Layout", {"a channel in each column": "columns", "a series in each row": "rows"}
    ),
    "header": Choice("First row", {"holds names": True, "holds data": False}),
    "decimal": Choice("Decimal mark", {"point": ".", "comma": ","}),
    "dayfirst": Choice("01/02 is", {"1 February": True, "2 January": False}),
    "channels_first": Choice("Arrays are", {"time × channels": False, "channels × time": True}),
    "padding": Choice("Trailing NaN or zeros", {"are padding": True, "are data": False}),
    "frame_shape": Choice("Frame size", {f"{n} × {n}": (n, n) for n in (8, 16, 30, 48, 64)}),
    "test": Choice("Test file", {}),
    "labels": Choice("Labelled ranges", {}),
    "sheet": Choice("Sheet", {}),
    "encoding": Choice("Encoding", {}),
    "channels": Choice("Channels", {}),
}

# A URL may go past the sliders' ends only where that costs the server nothing.
_UNLIMITED = {"input_scaling", "alpha", "random_state", "washout", "season", "block", "gap"}


def as_text(value: Any) -> str:
    """Exact, so that a link gives the very same numbers."""
    if value is None or isinstance(value, bool):
        return {None: "none", True: "on", False: "off"}[value]
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def from_text(name: str, text: str) -> Any:
    """The value that `as_text` gave, or a ValueError."""
    from ..estimators.settings import BOUNDS, check_setting

    choice = CHOICES[name]
    for option in choice.values:
        if as_text(option) == text:
            return option
    numbers = choice.numbers
    if not numbers:
        raise ValueError(text)
    value = type(numbers[0])(text)
    if name in BOUNDS:
        check_setting(name, value)
    elif not min(numbers) <= value <= 10**9:
        raise ValueError(text)
    if name not in _UNLIMITED and value > max(numbers):
        raise ValueError(text)
    return value
