"""Searches and comparisons: long work with progress, which goes on whatever the page shows."""

from __future__ import annotations

import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import param

from .experiment import Experiment
from .jobs import Job, Show
from .records import Outcome
from .store import Store

_SECONDS_BETWEEN_UPDATES = 0.4

Advanced = Callable[[int, int, Callable[[], Any]], None]
Study = Callable[[Experiment, Advanced], tuple[Any, bool]]
"""Returns its result and whether that is complete. Meanwhile it calls its second argument with
the trials done, their total, and a function that gives the result so far, or None."""


class Run(NamedTuple):
    job: Job
    state: str  # "waiting", "running" or "stopping"
    done: int = 0
    total: int = 0


def start(store: Store, kind: str, study: Study) -> None:
    """Run `study` on the present experiment. `kind` is the field of the record that it fills."""
    key, experiment, job = store.key, store.experiment, Job(store.screen, long=True)

    def work(report: Show) -> Outcome:
        last, n_trials = 0.0, 0

        def advanced(done: int, total: int, so_far: Callable[[], Any]) -> None:
            nonlocal last, n_trials
            n_trials = done
            if time.monotonic() - last > _SECONDS_BETWEEN_UPDATES:
                last = time.monotonic()
                report((total, Outcome(experiment, done, False, so_far())))

        advanced(0, 0, lambda: None)
        result, complete = study(experiment, advanced)
        return Outcome(experiment, n_trials, complete, result)

    def update(run: Run | None, outcome: Outcome | None = None, message: str = "") -> None:
        with param.parameterized.batch_call_watchers(store):
            _set_run(store, (key, kind), run)
            if outcome and outcome.result is not None:
                store.write(key, **{kind: outcome})
            if message:
                store.tell(message)

    def progress(early: tuple[int, Outcome]) -> None:
        total, outcome = early
        state = store.runs[key, kind].state.replace("waiting", "running")
        update(Run(job, state, outcome.n_trials, total), outcome)

    update(Run(job, "waiting" if Job.long_work_must_wait() else "running"))
    job.submit(work, partial(update, None), lambda message: update(None, None, message), progress)


def stop(store: Store, kind: str) -> None:
    """The finished trials are kept."""
    run = store.runs[store.key, kind]
    begun = run.job.finish_early()
    _set_run(store, (store.key, kind), run._replace(state="stopping") if begun else None)
    if not run.done and getattr(store.record, kind):
        store.tell("Stopped before its first trial. The results below are the earlier ones.")


def _set_run(store: Store, place: tuple[str, str], run: Run | None) -> None:
    store.runs = {at: r for at, r in (store.runs | {place: run}).items() if r is not None}
