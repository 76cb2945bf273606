"""What a visitor has done with a data set. Each result carries the experiment that made it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import pandas as pd

from .experiment import Experiment


@dataclass(frozen=True)
class Upload:
    key: str
    files: Mapping[str, bytes]
    options: Mapping[str, Any]  # those of `load_upload`
    preview: pd.DataFrame | None = field(default=None, compare=False)

    @property
    def n_bytes(self) -> int:
        return sum(map(len, self.files.values()))


class Tried(NamedTuple):
    experiment: Experiment
    name: str
    errors: tuple[float, float]  # of the KM-ESN and the basic ESN


class Test(NamedTuple):
    """One look at the test split."""

    experiment: Experiment
    name: str
    error: float
    validation_error: float


class Outcome(NamedTuple):
    """What a search or a comparison has found."""

    experiment: Experiment
    n_trials: int
    complete: bool
    result: Any


@dataclass(frozen=True, eq=False)
class Record:
    title: str
    experiment: Experiment
    upload: Upload | None = None
    focus: Mapping[str, str] = field(default_factory=dict)  # by the names in FOCUS
    trail: tuple[Tried, ...] = ()
    pins: Mapping[int, Mapping[str, Any]] = field(default_factory=dict)  # settings by number
    tests: tuple[Test, ...] = ()
    search: Outcome | None = None
    comparison: Outcome | None = None

    def read_again(self, opening: Experiment, upload: Upload) -> Record:
        """On another reading of the files, with the settings that the visitor had changed."""
        old = self.experiment
        moved = {name: value for name, value in old.values.items() if value != old.defaults[name]}
        return replace(self, experiment=opening.changed(**moved), upload=upload, trail=())

    @property
    def test(self) -> Test | None:
        """The test score of the present experiment, if there is one."""
        return next((test for test in self.tests if test.experiment == self.experiment), None)
