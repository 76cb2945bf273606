"""Everything that a visitor can set, for the controls, the URL and the script."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..core.settings import SETTINGS, Control, check_setting, names_behind

MAIN = ""  # the section of the five sliders
LABELLED = (
    *("sequence_classification", "sequence_regression"),
    *("frame_classification", "frame_regression", "forecasting"),
)


class Choice(Control):
    def applies_to(self, task: str) -> bool:
        needed = {"targets": task in LABELLED, "sequence targets": task.startswith("sequence")}
        return needed.get(self.needs, True)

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


def _validation(label: str, options: Any, **more: Any) -> Choice:
    return Choice(label, options, "Validation", needs="targets", **more)


_SCHEMES = {"k-fold": "kfold", "accumulative": "accumulative", "walk-forward": "walk"}
_FINALS = {"retrained on everything": "retrain", "average of the folds": "average"}
_LENGTHS = [1, 2, 3, 5, 10, 20, 30, 50, 100, 200, 500]

# The estimators' settings, and the arguments of their validation.
CHOICES = {name: Choice(*setting.control) for name, setting in SETTINGS.items()} | {
    "scheme": _validation("Scheme", _SCHEMES | {"single split": "single"}),
    "folds": _validation("Folds", [2, 3, 4, 5, 7, 10, 18, 20, 34]),
    "block": _validation("Block length (k-step)", [None, *_LENGTHS], unlimited=True),
    "gap": _validation("Gap", [0, 1, 2, 5, 10, 20, 50, 100], unlimited=True),
    "over": _validation("Divide", {"whole sequences": "sequences", "time": "time"}),
    "grouped": _validation("Keep groups together", [False, True]),
    "strict": _validation("Refit centroids in each fold", [False, True]),
    "final": _validation("Final model", _FINALS | {"the best fold's": "best"}),
}
VALIDATION = tuple(name for name in CHOICES if name not in SETTINGS)
INPUT = tuple(name for name in names_behind("centroids") if name != "n_clusters")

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


def as_text(value: Any) -> str:
    """Exact, so that a link gives the very same numbers."""
    if value is None or isinstance(value, bool):
        return {None: "none", True: "on", False: "off"}[value]
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def from_text(name: str, text: str) -> Any:
    """The value that `as_text` gave, or a ValueError."""
    choice = CHOICES[name]
    for option in choice.values:
        if as_text(option) == text:
            return option
    numbers = choice.numbers
    if not numbers:
        raise ValueError(text)
    value = type(numbers[0])(text)
    if name in SETTINGS:
        check_setting(name, value)
    elif not min(numbers) <= value <= 10**9:
        raise ValueError(text)
    if not choice.unlimited and value > max(numbers):
        raise ValueError(text)
    return value
