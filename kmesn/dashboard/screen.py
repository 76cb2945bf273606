"""The one way from any thread to a visitor's page, on a server or in a notebook."""

from __future__ import annotations

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

import panel as pn

from . import patches
from .browser import Receipt

Change = Callable[[], Any]


class Screen:
    def __init__(self) -> None:
        document = pn.state.curdoc
        self.document: Any = document if document and document.session_context else None
        self.receipt = Receipt()
        self.roots: list[Any] = []  # what a notebook shows
        self.closed = False
        self.n_jobs = 0  # that are under way
        self.when_idle: list[Change] = []  # start what should not hold up any result
        self._changes: SimpleQueue[Change] = SimpleQueue()
        self._wake: Change | None = None
        if self.document:  # what changes while the browser is still loading would never reach it
            patches.deliver_last_message()
            pn.state.onload(self._connect)
        else:
            with suppress(RuntimeError):
                loop = asyncio.get_running_loop()
                self._wake = lambda: loop.call_soon_threadsafe(self._apply)

    def post(self, change: Change) -> None:
        """Have the page's own thread make a change."""
        self._changes.put(change)
        if self._wake and not self.closed:
            self._wake()

    def act(self, change: Change) -> None:
        """Do what the visitor asked for. A notebook's kernel may report that on another thread."""
        on_a_loaded_page, in_a_script = (
            self.document and self._wake,
            not self.document and not self._wake,
        )
        if on_a_loaded_page or in_a_script:
            with pn.io.hold(self.document):
                change()
        else:
            self.post(change)

    def settle(self, seconds: float) -> None:
        """Wait for jobs and apply their changes, where no event loop does so yet."""
        deadline = time.monotonic() + seconds
        with suppress(Empty):
            while self.n_jobs and (left := deadline - time.monotonic()) > 0:
                self._changes.get(timeout=left)()

    def _connect(self) -> None:
        # Called from a worker, add_next_tick_callback would change Bokeh's current document for
        # the whole process, and with that hold up other visitors' updates.
        loop = self.document.session_context.server_context.application_context.io_loop
        self._wake = lambda: loop.add_callback(self._schedule)
        self._wake()

    def _schedule(self) -> None:
        if not self.closed:
            self.document.add_next_tick_callback(self._apply)

    def _apply(self) -> None:
        if self.closed or self._changes.empty():
            return
        with pn.io.hold(self.document):
            for _ in range(self._changes.qsize()):
                try:
                    self._changes.get()()
                except Exception:  # the changes behind it must still be made
                    logging.getLogger("kmesn").exception("A change to the page failed")
            for start in self.when_idle if not self.n_jobs else ():
                start()
        if not self.document:
            pn.io.push_notebook(*self.roots)
