"""What a visitor has done with a data set. Each result carries the experiment that made it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import pandas as pd

from ..data.upload import named_test_file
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

    @property
    def test_file(self) -> str | None:
        return self.options.get("test", named_test_file(list(self.files))) or None

    @property
    def training(self) -> Upload:
        """The same without its test file."""
        files = {name: content for name, content in self.files.items() if name != self.test_file}
        options = {name: value for name, value in self.options.items() if name != "test"}
        return replace(self, files=files, options=options)


class Tried(NamedTuple):
    experiment: Experiment
    name: str
    errors: tuple[float, float]  # of the KM-ESN and the basic ESN


class Test(NamedTuple):
    """One look at the test split."""

    experiment: Experiment | None  # None once the data has been read anew
    settings: str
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
        tests = tuple(test._replace(experiment=None) for test in self.tests)
        read = replace(self, experiment=opening.changed(**moved), upload=upload, tests=tests)
        if not self.upload or self.upload.training != upload.training:
            return replace(read, trail=())

        def carried_over(result: Any) -> Any:
            """What was found on the training data holds with any test file."""
            if result is None or result.experiment.workspace is not old.workspace:
                return result
            return result._replace(experiment=opening.changed(**result.experiment.values))

        studies = {name: carried_over(getattr(self, name)) for name in ("search", "comparison")}
        return replace(read, trail=tuple(map(carried_over, self.trail)), **studies)

    @property
    def test(self) -> Test | None:
        """The test score of the present experiment, if there is one."""
        return next((test for test in self.tests if test.experiment == self.experiment), None)
