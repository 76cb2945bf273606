"""What the Search and Compare views share: long work with progress and a stop button."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

from ...plots.style import KM
from ..jobs import Report
from ..parts import Card, button, hint, progress, text
from .base import View

_SECONDS_BETWEEN_UPDATES = 0.4

Study = Callable[[Callable[[int, int, Callable[[], Any]], None]], Any]
"""Returns its result, and meanwhile calls its argument with (done, total, results so far)."""


class Runner:
    """A start button that turns into a stop button, and a line of progress."""

    def __init__(
        self,
        view: View,
        label: str,
        prepare: Callable[[], Study],
        show: Callable[[Any], None],
        *cards: Card,
    ) -> None:
        self._label, self._prepare, self._show = label, prepare, show
        self.button = button(label, self._toggle, main=True, width=150)
        self.status = text(width=220, sizing_mode="fixed", align="center")
        self._job = view.job(self._update, *cards, long=True, busy=self._set_busy)
        self._done = 0

    def _toggle(self) -> None:
        if self._job.busy:
            self._job.finish_early()
            self.status.object = progress("Stopping…")
            return
        study, self._done = self._prepare(), 0
        self.button.label, self.status.object = "Stop", progress("Starting…")

        def work(report: Report) -> Any:
            last, count = 0.0, (0, 1)

            def advanced(done: int, total: int, so_far: Callable[[], Any]) -> None:
                nonlocal last, count
                count = done, total
                if time.monotonic() - last > _SECONDS_BETWEEN_UPDATES:
                    last = time.monotonic()
                    report((count, so_far()))

            result = study(advanced)
            return count, result

        self._job.submit(work)

    def _update(self, update: tuple[tuple[int, int], Any]) -> None:
        (self._done, total), result = update
        meter = (
            f'<progress value="{self._done}" max="{total}" '
            f'style="width:90px;accent-color:{KM}"></progress>'
        )
        self.status.object = f"{meter} {hint(f'{self._done:,} of {total:,} trials')}"
        if result is not None:
            self._show(result)

    def _set_busy(self, working: bool) -> None:
        if not working:
            self.button.label = self._label
            self.status.object = hint(f"Finished {self._done:,} trials.") if self._done else ""
