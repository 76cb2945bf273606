"""One visitor's state. Controls write to it, and everything on the page is a function of it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import param

from .experiment import Experiment
from .jobs import Job, Show
from .records import Record
from .screen import Screen
from .workspace import Workspace, builtin_workspace

Adjust = Callable[[Record], tuple[Record, str]]
"""Changes a record as it opens, and says what of that could not be done."""


class Store(param.Parameterized):
    """Its values are replaced, never changed in place."""

    records: Any = param.Dict({}, doc="A `Record` for each data set that was opened, by its key.")
    key = param.String("", doc="The data set on the page; empty until the first is in.")
    tab = param.String("overview")
    draft: Any = param.Parameter(doc="An `Upload` that has not been read as it now stands.")
    runs: Any = param.Dict({}, doc="The `Run` of each search or comparison that is under way.")
    loading = param.String("", doc="The key of the data set that is on its way.")
    pending: Any = param.Dict({}, doc="What each unfinished request is doing, by its job.")
    message = param.String("", doc="Why the last request failed, or what of it was ignored.")

    def __init__(self, served: Workspace | None = None) -> None:
        super().__init__()
        self.screen, self.served = Screen(), served
        self._scaler = Job(self.screen)
        self._loaders: dict[str, Job] = {}  # by key

    def on_change(self, callback: Callable[[], Any]) -> None:
        self.param.watch(lambda *_: callback(), [name for name in self.param if name != "name"])

    @property
    def record(self) -> Record:
        return self.records[self.key]

    @property
    def experiment(self) -> Experiment:
        return self.record.experiment

    def write(self, key: str | None = None, **changes: Any) -> None:
        """Change a record. A late result names the `key` that it was made for."""
        key = key or self.key
        if key in self.records:
            self.records = self.records | {key: replace(self.records[key], **changes)}

    def change(self, **values: Any) -> None:
        with param.parameterized.batch_call_watchers(self):
            if "input_scaling" in values:
                self._drop(self._scaler)
            if (changed := self.experiment.changed(**values)) != self.experiment:
                self.write(experiment=changed)
                self.message = ""

    def look(self, **focus: str) -> None:
        self.write(focus={**self.record.focus, **focus})

    def auto_scale(self) -> None:
        """It owns the input scaling alone, and gives way if the visitor sets that meanwhile."""
        key, asked = self.key, self.experiment

        def apply(value: float) -> None:
            if key in self.records and (now := self.records[key].experiment).workspace is source:
                self.write(key, experiment=now.changed(input_scaling=value))

        source = asked.workspace
        self.request("Working out the input scaling…", asked.auto_scaling, apply, self._scaler)

    def open(self, key: str, adjust: Adjust = lambda record: (record, "")) -> None:
        """Turn to a data set, as it was left. While it loads, and if that fails, the old stays."""
        served = self.served if self.served and key == self.served.key else None

        def first_record() -> Record:
            workspace = served or builtin_workspace(key)
            return Record(workspace.title, Experiment.opening(workspace))

        if key in self.records:
            self.enter(key, *adjust(self.records[key]))
        else:
            name = served.data.name if served else key
            self.load(key, name, first_record, lambda record: self.arrive(key, *adjust(record)))

    def load(self, key: str, name: str, work: Callable[[], Any], arrived: Show) -> None:
        activity = f"Loading {name}…"
        if not self.key:
            activity += " The very first start also compiles the engine."
        with param.parameterized.batch_call_watchers(self):
            self.request(activity, work, arrived, self._loaders.setdefault(key, Job(self.screen)))
            self.loading = key

    def arrive(self, key: str, record: Record, message: str = "") -> None:
        """If the visitor has turned elsewhere meanwhile, the data set only joins the menu."""
        if self.loading == key:
            self.enter(key, record, message)
        else:
            self.records = self.records | {key: record}

    def stop_loading(self, key: str) -> None:
        if key in self._loaders:
            self._drop(self._loaders[key])

    def enter(self, key: str, record: Record, message: str = "") -> None:
        with param.parameterized.batch_call_watchers(self):
            self._drop(self._scaler)
            records = self.records | {key: record}
            self.param.update(records=records, key=key, loading="", draft=None, message=message)

    def resume(self, records: dict[str, Record]) -> None:
        """Take over what an earlier page held."""
        self.records = self.records | records

    def request(
        self, activity: str, work: Callable[[], Any], show: Show, job: Job | None = None
    ) -> None:
        """Work for one click. It replaces what `job` was doing, and a failure is explained."""
        job = job or Job(self.screen)

        def end(hand_over: Show, outcome: Any) -> None:
            with param.parameterized.batch_call_watchers(self):
                hand_over(outcome)
                self._drop(job)

        job.cancel()
        job.submit(lambda _: work(), partial(end, show), partial(end, self.tell))
        self.param.update(pending=self.pending | {job: activity}, message="")

    def tell(self, message: str) -> None:
        self.message = message

    def close(self) -> None:
        self.screen.closed = True
        for job in (*self.pending, *(run.job for run in self.runs.values())):
            job.cancel()

    def _drop(self, job: Job) -> None:
        job.cancel()
        if job in self.pending:
            self.pending = {
                other: doing for other, doing in self.pending.items() if other is not job
            }
        if job is self._loaders.get(self.loading):
            self.loading = ""
