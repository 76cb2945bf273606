"""The settings that all estimators share, and their bounds."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np


@dataclass(kw_only=True, eq=False, repr=False)
class Settings:
    """
    Parameters
    ----------
    n_reservoir : int
        The number of neurons, N.
    n_clusters : int or None
        The number of centroids, K ≤ N. Neurons beyond K get no input (the sparse KM-ESN).
        None gives every neuron a centroid, as far as there are distinct frames.
    input_init : "kmeans", "random" or (K, channels) array
        "random" is the basic ESN. An array gives the centroids, in the data's own units.
    input_scaling : float or "auto"
        The paper's α_u. "auto" brings the input drive Win·u to a root mean square of 1,
        or of 0.1 in a forecaster.
    spectral_radius : float
        The largest absolute eigenvalue of the recurrent weights, ρ.
    leakage : float
        λ in (0, 1]: how far a state moves towards its new value in one step.
    leakage_spread : float
        Above 1, the neurons' leakages spread from λ down to λ / spread: several time scales.
    bias_scaling : float
        The bias weights are uniform in ± this value.
    alpha : float or "auto"
        The ridge penalty. "auto" takes the best by leave-one-out where the readout sees one vector
        for each sequence, and otherwise a fixed share of the states' variance.
    washout : int
        The frames at the start of each sequence that are neither trained on nor scored.
    scaling : "standard", "minmax", "pixels" or None
        How each channel is scaled. "pixels" divides by 255; None takes the input as it is.
    window : int or "auto"
        The frames in each input, so that centroids become short shapes. "auto" is 1, except on
        a single scaled channel: there it is 8 for a pooled readout, and 4 for a forecaster.
    dilation : int
        The steps between the frames of a window.
    normalize_centroids : bool
        Scale each centroid to unit length before it becomes a row of Win.
    random_state : int, RandomState or None
        The seed of the weights and of K-Means.
    """

    n_reservoir: int = 200
    n_clusters: int | None = None
    input_init: Any = "kmeans"
    input_scaling: Any = "auto"
    spectral_radius: float = 0.9
    leakage: float = 0.3
    leakage_spread: float = 1.0
    bias_scaling: float = 0.5
    alpha: Any = "auto"
    washout: int = 0
    scaling: str | None = "standard"
    window: Any = "auto"
    dilation: int = 1
    normalize_centroids: bool = False
    random_state: Any = 0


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


_SWITCH = Bound(words=(True, False))

BOUNDS = {
    "n_reservoir": Bound(Integral, 1, 20_000),
    "n_clusters": Bound(Integral, 1, 20_000, (None,)),
    "input_init": Bound(words=("kmeans", "random")),
    "input_scaling": Bound(Real, 0, 1e12, ("auto",)),
    "spectral_radius": Bound(Real, 0, 100),
    "leakage": Bound(Real, 1e-9, 1),
    "leakage_spread": Bound(Real, 1, 1e4),
    "bias_scaling": Bound(Real, 0, 100),
    "alpha": Bound(Real, 0, 1e30, ("auto",)),
    "washout": Bound(Integral, 0, 1e9),
    "scaling": Bound(words=("standard", "minmax", "pixels", None)),
    "window": Bound(Integral, 1, 256, ("auto",)),
    "dilation": Bound(Integral, 1, 10_000),
    "normalize_centroids": _SWITCH,
    "random_state": Bound(Integral, 0, 2**63 - 1, (None,)),
    "readout": Bound(words=("auto", "frames", "pooled", "last")),
    "n_segments": Bound(Integral, 1, 64),
    "bidirectional": _SWITCH,
    "whitening": Bound(Real, 0, 1, ("auto",)),
    "remove_level": _SWITCH,
    "season": Bound(Integral, 2, 1e6, ("auto", None)),
    "n_seasons": Bound(Integral, 1, 12),
}


def check_setting(name: str, value: Any) -> None:
    if name == "input_init" and np.ndim(value) == 2:
        return
    if name == "random_state" and isinstance(value, np.random.RandomState):
        return
    if not BOUNDS[name].allows(value):
        extra = " or a (K, channels) array" if name == "input_init" else ""
        raise ValueError(f"{name} must be {BOUNDS[name]}{extra}, not {value!r}.")
