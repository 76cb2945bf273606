"""What the Search and Compare views share: a start and stop button, and where the work stands."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ...plots.style import BASIC, KM
from .. import studies
from ..jobs import LONG_JOBS_AT_ONCE
from ..parts import Card, banner, hint, progress, rest_of_bar, text
from ..records import Outcome
from ..widgets import button
from .base import View


class Runner:
    """Fills the record's field `kind`. `show` draws an outcome on the `cards`."""

    def __init__(
        self,
        view: View,
        kind: str,
        label: str,
        study: Callable[[], studies.Study],
        show: Callable[[Any], None],
        *cards: Card,
    ) -> None:
        self._store, self._kind, self._label = view.store, kind, label
        self._study, self._show, self._cards = study, show, cards
        self._shown: Outcome | None = None
        self.button = button(view.screen, label, self.toggle, "contained", width=130)
        self.status, self.warning = rest_of_bar(), text()

    @property
    def outcome(self) -> Outcome | None:
        return getattr(self._store.record, self._kind)

    @property
    def run(self) -> studies.Run | None:
        return self._store.runs.get((self._store.key, self._kind))

    def toggle(self) -> None:
        if self.run:
            studies.stop(self._store, self._kind)
        else:
            studies.start(self._store, self._kind, self._study())

    def draw(self, current: bool = False) -> None:
        """`current` says that the outcome holds, although the settings have moved on."""
        outcome, run, now = self.outcome, self.run, self._store.experiment
        self.button.label = "Stop" if run else self._label
        self.status.html = _progress(run) if run else _ending(outcome) if outcome else ""
        if outcome and outcome is not self._shown:
            self._show(outcome.result)
        self._shown, why = outcome, ""
        if outcome and outcome.experiment.workspace is not now.workspace:
            why = "These results are from an earlier reading of the data."
        elif outcome and not current and (names := outcome.experiment.differences(now)):
            why = f"These results were made with {outcome.experiment.description(*names)}."
        self.warning.html = banner(why and f"Out of date. {why}", BASIC)
        for card in self._cards:
            card.refresh(int(bool(why)), outcome.experiment if outcome else None)


def _progress(run: studies.Run) -> str:
    if run.state == "waiting":
        return progress(f"Waiting for its turn. The server runs {LONG_JOBS_AT_ONCE} at a time.")
    if run.state == "stopping" or not run.total:
        return progress("Stopping…" if run.state == "stopping" else "Starting…")
    meter = f'<progress value="{run.done}" max="{run.total}" style="width:90px;accent-color:{KM}">'
    count = hint(f"{run.done:,} of {run.total:,} trials")
    return f'<div role="status">{meter}</progress> {count}</div>'


def _ending(outcome: Outcome) -> str:
    trials = f"{outcome.n_trials:,} trial{'s' * (outcome.n_trials != 1)}"
    return hint(f"Finished {trials}." if outcome.complete else f"Stopped early, after {trials}.")
