"""One visitor's state. Controls write to it, and views read from it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import param

from .experiment import Experiment
from .jobs import Job
from .screen import Screen
from .workspace import Workspace


class Store(param.Parameterized):
    experiment = param.Parameter(doc="The data and all settings; None until the first data is in.")
    clip = param.Integer(0, doc="The number of the clip in the players.")
    loading = param.String("", doc="What is being loaded, if that takes a while.")
    message = param.String("", doc="Why the last request failed, or what of it was ignored.")

    def __init__(self) -> None:
        super().__init__()
        self.screen = Screen()
        self.opening: Experiment | None = None
        self.trials: Any = None  # the results of the last search on this data
        self.n_tests = 0
        self._activity, self._notice = "", ""
        self._job = Job(self.screen, self._arrive, self._status)

    def change(self, **values: Any) -> None:
        changed = self.experiment.changed(**values)
        if changed.values != self.experiment.values:
            self.param.update(experiment=changed, message="")

    def open(
        self,
        name: str,
        load: Callable[[], Workspace],
        adjust: Callable[[Experiment], tuple[Experiment, str]] = lambda start: (start, ""),
    ) -> None:
        """Load data in the background. Until it is in, and if it fails, the old data stays."""

        def work() -> tuple[Experiment, Experiment, str]:
            opening = Experiment.opening(load())
            return opening, *adjust(opening)

        self._request(f"Loading {name}… The very first start also compiles the engine.", work)

    def derive(self, change: Callable[[Experiment], Experiment]) -> None:
        """Move to settings that take some work to find."""
        current, opening = self.experiment, self.opening
        if current is not None:  # there is none while the first data loads
            self._request("Working out the settings…", lambda: (opening, change(current), ""))

    def stay(self) -> None:
        """Keep the present data, if other data is still loading."""
        self._job.cancel()

    def close(self) -> None:
        self.screen.closed = True
        self._job.cancel()

    def _request(self, activity: str, work: Callable[[], Any]) -> None:
        self._job.cancel()
        self._activity, self._notice = activity, ""
        self._job.submit(lambda _: work())

    def _arrive(self, result: tuple[Experiment, Experiment, str]) -> None:
        opening, experiment, self._notice = result
        if opening is not self.opening:
            self.opening, self.trials, self.n_tests = opening, None, 0
            with param.discard_events(self):
                self.clip = 0
        self.experiment = experiment

    def _status(self, busy: bool, message: str) -> None:
        self.param.update(loading=self._activity if busy else "", message=message or self._notice)
