"""What is to be computed: an estimator's settings, resolved against its data."""

from __future__ import annotations

import hashlib
from collections.abc import Hashable
from dataclasses import FrozenInstanceError, dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from .settings import ForecastSettings, SupervisedSettings, names_behind, names_in

if TYPE_CHECKING:
    from .tasks import Task

Seen = tuple[tuple[int, int], ...] | None
"""The ranges of rows that scaler and centroids may learn from; None for all."""


@dataclass(kw_only=True, eq=False)
class Plan(SupervisedSettings, ForecastSettings):
    """All settings, checked and frozen, with each "auto" that shapes the work decided.

    Only `input_scaling` and `alpha` may still be "auto". They are measured as the plan runs, from
    the centroids and the states, and so they can differ between folds.
    """

    task: Task
    lags: tuple[int, ...]  # of the frames in each input, oldest first
    seen: Seen

    random_state: int = 0
    window: int = 1
    whitening: float = 0
    season: int | None = None
    readout: Literal["frames", "pooled", "last"] = "frames"

    def __setattr__(self, name: str, value: Any) -> None:
        """A frozen dataclass could not inherit the table, which estimators must be able to set."""
        if name in self.__dict__:
            raise FrozenInstanceError(f"A plan's {name} can't be changed.")
        self.__dict__[name] = value

    @property
    def settings(self) -> dict[str, Any]:
        """Those that its estimator has."""
        return {name: getattr(self, name) for name in names_in(self.task.table)}

    @property
    def uses_kmeans(self) -> bool:
        return isinstance(self.input_init, str) and self.input_init == "kmeans"

    @property
    def n_fed(self) -> int:
        """The most neurons that get input."""
        return self.n_clusters or self.n_reservoir

    @property
    def n_states(self) -> int:
        return self.n_reservoir * (1 + self.bidirectional)

    @property
    def alphas(self) -> np.ndarray:
        """As a ridge path, in which NaN stands for "auto"."""
        return np.array([np.nan if self.alpha == "auto" else self.alpha], float)

    def seeing(self, seen: Seen) -> Plan:
        return self if seen == self.seen else replace(self, seen=seen)

    def key(self, stage: str) -> Hashable:
        """Plans with equal keys give the same result at that stage."""
        names, values = names_behind(stage), self.__dict__ | {"n_clusters": self.n_fed}
        if "input_init" in names and not isinstance(self.input_init, str):
            values["input_init"] = self._given_centroids
        return stage, None if stage == "neurons" else self.seen, *(values[name] for name in names)

    @cached_property
    def _given_centroids(self) -> Hashable:
        given = np.asarray(self.input_init, float)
        return given.shape, hashlib.sha256(given.tobytes()).digest()
