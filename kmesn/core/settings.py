"""The table of settings. Each is declared once, with its default, bounds, stage, control and help.

Checks, cache keys, the estimators' signatures and help, and the page's controls, address and script
all follow from it.
"""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from functools import cache
from numbers import Integral, Real
from typing import Any, Literal, NamedTuple

import numpy as np

Auto = Literal["auto"]

# Each stage of the work, and the stages that it builds on.
STAGES: dict[str, tuple[str, ...]] = {
    "encoder": (),
    "centroids": ("encoder",),
    "input weights": ("centroids",),
    "neurons": (),
    "states": ("input weights", "neurons"),
    "readout": ("states",),
}


class Bound(NamedTuple):
    """What a setting may be: a number of some kind in a closed range, or one of some words."""

    kind: type | None = None
    low: float = 0
    high: float = np.inf
    words: tuple[Any, ...] = ()

    def allows(self, value: Any) -> bool:
        if isinstance(value, bool | np.bool_):
            return self is _SWITCH
        if value is None or isinstance(value, str):
            return value in self.words
        is_number = self.kind is not None and isinstance(value, self.kind)
        return bool(is_number and self.low <= value <= self.high)

    def __str__(self) -> str:
        noun = "a whole number" if self.kind is Integral else "a number"
        numbers = [f"{noun} from {self.low:g} to {self.high:g}"] if self.kind else []
        return " or ".join([*numbers, *map(repr, self.words)])


class Control(NamedTuple):
    """How the page offers a setting. Numbers make a slider, names a menu, and bools a switch."""

    label: str
    options: list[Any] | dict[str, Any]
    section: str = ""  # none for the five sliders that are always there
    hint: str = ""
    needs: Literal["", "targets", "sequence targets"] = ""
    unlimited: bool = False  # an address may go past the last stop, which costs a server nothing


class Setting(NamedTuple):
    bound: Bound
    stages: tuple[str, ...]  # those that it enters
    control: Control
    help: str


def _setting(default: Any, bound: Bound, stages: str, control: Control, help: str) -> Any:
    declared = Setting(bound, tuple(stages.split(", ")), control, help)
    return field(default=default, metadata={"setting": declared})


def _log_steps(
    low: float, high: float, steps: tuple[float, ...] = (1, 1.5, 2, 3, 5, 7)
) -> list[float]:
    values = [float(f"{step}e{power}") for power in range(-12, 12) for step in steps]
    return [value for value in values if low <= value <= high]


def _even_steps(high: float, step: float) -> list[float]:
    return np.arange(0, high + step / 2, step).round(2).tolist()


_SWITCH = Bound(words=(True, False))
_SIZES = [1, 2, 3, 5, 7, 10, 15, 20, 30, 40, 50, 70, 100, 150, 200, 300, 400, 600, 800, 1200, 1600]
_SCALINGS = {"standardise": "standard", "to 0…1": "minmax", "divide by 255": "pixels"}
_READOUTS = {"pooled states": "pooled", "every frame (the paper's)": "frames", "last state": "last"}


@dataclass(kw_only=True, eq=False, repr=False)
class Settings:
    n_clusters: int | None = _setting(
        None,
        Bound(Integral, 1, 20_000, (None,)),
        "centroids",
        Control("Centroids K", _SIZES, hint="Prototypes that feed one neuron each."),
        "The number of centroids, K ≤ N. Neurons beyond K get no input (the sparse KM-ESN). None "
        "gives every neuron a centroid, as far as there are distinct frames.",
    )
    n_reservoir: int = _setting(
        200,
        Bound(Integral, 1, 20_000),
        "neurons",
        Control("Reservoir size", _SIZES, hint="Neurons beyond K only hear the others."),
        "The number of neurons, N.",
    )
    input_scaling: float | Auto = _setting(
        "auto",
        Bound(Real, 0, 1e12, ("auto",)),
        "states",
        Control(
            "Input scaling",
            _log_steps(1e-4, 100),
            hint="How hard the input drives the neurons.",
            unlimited=True,
        ),
        'The paper\'s α_u. "auto" brings the input drive Win·u to a root mean square of 1, or of '
        "0.1 in a forecaster.",
    )
    spectral_radius: float = _setting(
        0.9,
        Bound(Real, 0, 100),
        "states",
        Control("Spectral radius", _even_steps(2, 0.05), hint="The echo. Above 1 it may not fade."),
        "The largest absolute eigenvalue of the recurrent weights, ρ.",
    )
    leakage: float = _setting(
        0.3,
        Bound(Real, 1e-9, 1),
        "states",
        Control("Leakage", _log_steps(1e-5, 1), hint="Low makes states slow: a long memory."),
        "λ: how far a state moves towards its new value in one step.",
    )
    bias_scaling: float = _setting(
        0.5,
        Bound(Real, 0, 100),
        "states",
        Control("Bias", _even_steps(2, 0.1), "Reservoir"),
        "The bias weights are uniform in ± this value.",
    )
    leakage_spread: float = _setting(
        1.0,
        Bound(Real, 1, 1e4),
        "states",
        Control("Spread of time scales", [1.0, 3.0, 10.0, 30.0, 100.0], "Reservoir"),
        "Above 1, the neurons' leakages spread from λ down to λ / spread: several time scales.",
    )
    input_init: Literal["kmeans", "random"] | np.ndarray = _setting(
        "kmeans",
        Bound(words=("kmeans", "random")),
        "input weights",
        Control(
            "Input weights",
            {"K-Means centroids": "kmeans", "random (basic ESN)": "random"},
            "Reservoir",
        ),
        '"random" is the basic ESN. A (K, channels) array gives the centroids, unscaled.',
    )
    normalize_centroids: bool = _setting(
        False,
        _SWITCH,
        "input weights",
        Control("Centroids of unit length", [False, True], "Reservoir"),
        "Scale each centroid to unit length before it becomes a row of Win.",
    )
    random_state: int | np.random.RandomState | None = _setting(
        0,
        Bound(Integral, 0, 2**63 - 1, (None,)),
        "centroids, neurons",
        Control("Seed", list(range(21)), "Reservoir", unlimited=True),
        "The seed of the weights and of K-Means, or a RandomState to draw it from.",
    )
    scaling: Literal["standard", "minmax", "pixels"] | None = _setting(
        "standard",
        Bound(words=(*_SCALINGS.values(), None)),
        "encoder",
        Control("Scale channels", _SCALINGS | {"not at all": None}, "Input"),
        'How each channel is scaled. "pixels" divides by 255; None takes the input as it is.',
    )
    window: int | Auto = _setting(
        "auto",
        Bound(Integral, 1, 256, ("auto",)),
        "encoder",
        Control("Frames in a window", [1, 2, 3, 4, 5, 8, 12, 16, 24, 32], "Input"),
        'The frames in each input, so that centroids become short shapes. "auto" is 1, except on '
        "a single scaled channel: there it is 8 for a pooled readout, and 4 for a forecaster.",
    )
    dilation: int = _setting(
        1,
        Bound(Integral, 1, 10_000),
        "encoder",
        Control("Steps between them", [1, 2, 3, 4, 6, 8], "Input"),
        "The steps between the frames of a window.",
    )
    alpha: float | Auto = _setting(
        "auto",
        Bound(Real, 0, 1e30, ("auto",)),
        "readout",
        Control(
            "Ridge α",
            ["auto", *_log_steps(1e-9, 1e6, (1, 3))],
            "Readout",
            needs="targets",
            unlimited=True,
        ),
        'The ridge penalty. "auto" takes the best by leave-one-out where the readout sees one '
        "vector for each sequence, and otherwise a fixed share of the states' variance.",
    )
    washout: int = _setting(
        0,
        Bound(Integral, 0, 1e9),
        "readout",
        Control(
            "Washout",
            [0, 1, 2, 5, 10, 20, 50, 100, 200, 500],
            "Readout",
            needs="targets",
            unlimited=True,
        ),
        "The frames at the start of each sequence that are neither trained on nor scored.",
    )


@dataclass(kw_only=True, eq=False, repr=False)
class SupervisedSettings(Settings):
    readout: Literal["frames", "pooled", "last"] | Auto = _setting(
        "auto",
        Bound(words=("auto", "frames", "pooled", "last")),
        "readout",
        Control("Readout", _READOUTS, "Readout", needs="sequence targets"),
        '"frames" is the paper\'s: it is trained on every frame, and sums its scores over a '
        'sequence. "pooled" sees standardised statistics of each sequence\'s states. "last" sees '
        'the last state and input. "auto" pools where sequences have one target each.',
    )
    n_segments: int = _setting(
        4,
        Bound(Integral, 1, 64),
        "readout",
        Control("Pooled segments", [1, 2, 4, 8], "Readout", needs="sequence targets"),
        "The pooled readout sees the mean state in this many parts of each sequence.",
    )
    bidirectional: bool = _setting(
        False,
        _SWITCH,
        "states",
        Control("Also run backwards", [False, True], "Reservoir", needs="targets"),
        "Also run backwards, so that each frame's features depend on later frames too.",
    )
    whitening: float | Auto = _setting(
        "auto",
        Bound(Real, 0, 1, ("auto",)),
        "encoder",
        Control("Whitening", _even_steps(1, 0.25), "Input"),
        "From 0 (off) to 1 (full): evens out the 64 leading principal components of the input. "
        '"auto" is 1 with a window of several frames, and otherwise 0.',
    )
    remove_level: bool = _setting(
        False,
        _SWITCH,
        "encoder",
        Control("Remove each frame's level", [False, True], "Input"),
        "Subtract each input's own mean, such as the brightness of a picture.",
    )


@dataclass(kw_only=True, eq=False, repr=False)
class ForecastSettings(Settings):
    season: int | Auto | None = _setting(
        "auto",
        Bound(Integral, 2, 1e6, ("auto", None)),
        "encoder",
        Control("Season", [None, 4, 7, 12, 24, 48, 52, 96, 168, 336, 365], "Input", unlimited=True),
        'Adds the values of one season ago to the input. "auto" looks for a clear season in the '
        "training data. The washout grows to cover the oldest lag.",
    )
    n_seasons: int = _setting(
        1,
        Bound(Integral, 1, 12),
        "encoder",
        Control("Past seasons", [1, 2, 3, 4], "Input"),
        "How many past seasons the input holds.",
    )


SETTINGS: dict[str, Setting] = {
    column.name: column.metadata["setting"]
    for table in (SupervisedSettings, ForecastSettings)
    for column in fields(table)
}


@cache
def names_in(table: type) -> tuple[str, ...]:
    return tuple(column.name for column in fields(table))


@cache
def names_behind(stage: str) -> tuple[str, ...]:
    """The settings that a stage depends on."""
    earlier = {name for before in STAGES[stage] for name in names_behind(before)}
    return tuple(name for name, s in SETTINGS.items() if stage in s.stages or name in earlier)


def settings_of(model: Any) -> dict[str, Any]:
    """`get_params`, without its slow look at the signature."""
    return {name: getattr(model, name) for name in names_in(model.__class__)}


def check_setting(name: str, value: Any) -> None:
    if SETTINGS[name].bound.allows(value):
        return
    if name == "input_init" and np.ndim(value) == 2:
        return
    if name == "random_state" and isinstance(value, np.random.RandomState):
        return
    extra = " or a (K, channels) array" if name == "input_init" else ""
    raise ValueError(f"{name} must be {SETTINGS[name].bound}{extra}, not {value!r}.")
