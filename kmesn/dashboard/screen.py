"""The one way from any thread to a visitor's page, on a server or in a notebook."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

import panel as pn


class Screen:
    def __init__(self) -> None:
        document = pn.state.curdoc
        self.document = document if document and document.session_context else None
        self.roots: list[Any] = []  # what a notebook shows
        self.closed = False
        self.n_jobs = 0  # that are under way
        self._changes: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._wake: Callable[[Callable[[], None]], Any] | None = None
        if self.document:  # what changes while the browser is still loading would never reach it
            pn.state.onload(self._connect)
        else:
            with suppress(RuntimeError):
                self._wake = asyncio.get_running_loop().call_soon_threadsafe

    def post(self, change: Callable[[], None]) -> None:
        """Have the page's own thread make a change."""
        self._changes.put(change)
        if self._wake and not self.closed:
            self._wake(self._apply)

    def settle(self, seconds: float) -> None:
        """Wait for jobs and apply their changes, where no event loop does so yet."""
        deadline = time.monotonic() + seconds
        with suppress(Empty):
            while self.n_jobs and (left := deadline - time.monotonic()) > 0:
                self._changes.get(timeout=left)()

    def _connect(self) -> None:
        if self.document:
            self._wake = self.document.add_next_tick_callback
            self._wake(self._apply)
            # Panel can drop a callback that another thread adds just as it ends a hold.
            self.document.add_periodic_callback(self._apply, 1000)

    def _apply(self) -> None:
        if self.closed or self._changes.empty():
            return
        with pn.io.hold(self.document):
            for _ in range(self._changes.qsize()):
                self._changes.get()()
        if not self.document:
            pn.io.push_notebook(*self.roots)
