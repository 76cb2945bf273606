"""Background work: the newest request wins, stale work stops, and the page never waits."""

from __future__ import annotations

import asyncio
import logging
import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from ..engine.threads import Stopped, check_stop, engine_threads, interruptible
from .screen import Screen

Report = Callable[[Any], None]
Work = Callable[[Report], Any]
"""Returns its result. It may first pass earlier versions, such as an estimate, to its argument."""

# All visitors share these. Searches have threads of their own, so that sliders never queue behind
# them, and the small numbers bound the memory that work in progress can take.
_QUICK = ThreadPoolExecutor(min(8, (os.cpu_count() or 1) + 1), "kmesn-page")
_LONG = ThreadPoolExecutor(2, "kmesn-search")

_GRACE = 0.25
_BUSY_AFTER = 0.2
_log = logging.getLogger("kmesn")


class _Stop(threading.Event):
    """Set for good, or from a deadline on."""

    deadline = float("inf")

    def is_set(self) -> bool:
        return super().is_set() or time.monotonic() > self.deadline


class Job:
    """One piece of work at a time, whose results go to `show` on the page's own thread.

    A newer request replaces any that waits. Work under way gets a short grace to finish, so that
    results keep following a slider that is being dragged. `long` work runs apart from sliders.
    """

    def __init__(
        self,
        screen: Screen,
        show: Callable[[Any], None],
        status: Callable[[bool, str], None],
        long: bool = False,
    ) -> None:
        self.screen, self.show, self.status, self.long = screen, show, status, long
        self._waiting: Work | None = None
        self._stop: _Stop | None = None
        self._started = 0.0

    @property
    def busy(self) -> bool:
        return self._stop is not None

    def submit(self, work: Work) -> None:
        self._waiting = work
        if self._stop is None:
            self._start()
        else:
            self._stop.deadline = self._started + _GRACE

    def cancel(self) -> None:
        """Stop at once, and show nothing more of it."""
        self._waiting = None
        if self._stop is not None:
            self._stop.set()
            self._stop = None
            self.screen.n_jobs -= 1
            self.status(False, "")

    def finish_early(self) -> None:
        """Stop, but show what the work makes of that, such as its finished trials."""
        if self._stop is not None:
            self._stop.deadline = 0

    def _start(self) -> None:
        work, self._waiting = self._waiting, None
        stop = self._stop = _Stop()
        self.screen.n_jobs += 1
        self._started = float("inf")  # the grace counts from the end of the queue

        def while_current(change: Callable[[], None]) -> None:
            self.screen.post(lambda: change() if self._stop is stop else None)

        def run() -> None:
            result, message = None, ""
            self._started = time.monotonic()
            if self._waiting:
                stop.deadline = 0
            try:
                with interruptible(stop), engine_threads() as n_threads:
                    check_stop()
                    with engine_threads(max(1, n_threads - self.long)):
                        result = work(lambda early: while_current(lambda: self.show(early)))  # type: ignore[misc]
            except Stopped:
                pass
            except Exception as error:
                message = explained(error)
            timer.cancel()
            while_current(lambda: self._finish(result, message))

        # Quick results arrive undimmed, which spares the browser a redraw and the eye a flicker.
        timer = threading.Timer(_BUSY_AFTER, while_current, [lambda: self.status(True, "")])
        timer.start()
        (_LONG if self.long else _QUICK).submit(run)

    def _finish(self, result: Any, message: str) -> None:
        self._stop = None
        self.screen.n_jobs -= 1
        try:
            if result is not None:
                self.show(result)
        finally:
            if self._waiting:
                self._start()
            else:
                self.status(False, message)


def explained(error: Exception) -> str:
    """What to tell the visitor. Only a fault of ours goes to the server's log."""
    if isinstance(error, ValueError):
        return str(error)
    if isinstance(error, MemoryError):
        return "The machine ran out of memory. Use a smaller reservoir or less data."
    _log.error("Work for the dashboard failed", exc_info=error)
    return f"Something went wrong ({type(error).__name__}). The server's log has the details."


async def in_background(work: Callable[[], Any]) -> Any:
    return await asyncio.wrap_future(_QUICK.submit(work))
