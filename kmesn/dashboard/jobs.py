"""Background work: the newest request wins, stale work stops, and the page never waits."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple

from ..engine.threads import Stopped, check_stop, engine_threads, interruptible
from .screen import Screen
from .wording import explained

Show = Callable[[Any], Any]
Work = Callable[[Show], Any]
"""Returns its result. It may first pass earlier versions, such as an estimate, to its argument."""

# All visitors share these. Searches have threads of their own, so that sliders never queue behind
# them, and the small numbers bound the memory that work in progress can take.
LONG_JOBS_AT_ONCE = 2
_QUICK = ThreadPoolExecutor(min(8, (os.cpu_count() or 1) + 1), "kmesn-page")
_LONG = ThreadPoolExecutor(LONG_JOBS_AT_ONCE, "kmesn-search")
_unfinished_long: set[Future[None]] = set()

_GRACE = 0.25


class _Stop(threading.Event):
    """Set for good, or from a deadline on."""

    deadline = float("inf")

    def is_set(self) -> bool:
        return super().is_set() or time.monotonic() > self.deadline


class _Request(NamedTuple):
    work: Work
    show: Show
    fail: Show
    early: Show


class Job:
    """One piece of work at a time, whose outcome is handed over on the page's own thread.

    A newer request replaces any that waits. Work under way gets a short grace to finish, so that
    results keep following a slider that is being dragged. `long` work runs apart from sliders.
    """

    def __init__(self, screen: Screen, long: bool = False) -> None:
        self.screen, self.long = screen, long
        self._waiting: _Request | None = None
        self._stop: _Stop | None = None
        self._started = 0.0

    @staticmethod
    def long_work_must_wait() -> bool:
        return len(_unfinished_long) >= LONG_JOBS_AT_ONCE

    def submit(self, work: Work, show: Show, fail: Show, early: Show | None = None) -> None:
        """`fail` gets a message for the visitor, or an empty one if the work was stopped."""
        self._waiting = _Request(work, show, fail, early or show)
        if self._stop is None:
            self._start(self._waiting)
        else:
            self._stop.deadline = self._started + _GRACE

    def cancel(self) -> None:
        """Stop at once, and show nothing more of it."""
        self._waiting = None
        if self._stop is not None:
            self._stop.set()
            self._future.cancel()
            self._end()

    def finish_early(self) -> bool:
        """Stop, but show what the work makes of that. False says that it had not even begun."""
        if self._stop is None or self._future.cancel():
            self.cancel()
            return False
        self._stop.deadline = 0
        return True

    def _start(self, request: _Request) -> None:
        stop = self._stop = _Stop()
        self._waiting, self._started = None, float("inf")  # the grace counts from the queue's end
        self.screen.n_jobs += 1

        def report(early: Any) -> None:
            self.screen.post(lambda: self._stop is stop and request.early(early))

        def run() -> None:
            self._started = time.monotonic()
            if self._waiting:
                stop.deadline = 0
            try:
                with interruptible(stop), engine_threads() as n_threads:
                    check_stop()
                    with engine_threads(max(1, n_threads - self.long)):
                        outcome = request.show, request.work(report)
            except Exception as error:
                outcome = request.fail, "" if isinstance(error, Stopped) else explained(error)
            self.screen.post(lambda: self._finish(*outcome) if self._stop is stop else None)

        self._future = (_LONG if self.long else _QUICK).submit(run)
        if self.long:
            _unfinished_long.add(self._future)
            self._future.add_done_callback(_unfinished_long.discard)

    def _end(self) -> None:
        self._stop = None
        self.screen.n_jobs -= 1

    def _finish(self, hand_over: Any, outcome: Any) -> None:
        self._end()
        try:
            hand_over(outcome)
        finally:
            if self._waiting and self._stop is None:
                self._start(self._waiting)
