"""What all views share: parts that follow the settings, dim while stale, and explain failures."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import panel as pn

from ...inspection.clips import clips
from ..choices import LABELLED
from ..experiment import Experiment
from ..jobs import Job, Report
from ..parts import Card, banner, text
from ..store import Store
from .clip_player import ClipPlayer


@dataclass
class _Follower:
    job: Job
    compute: Callable[[Experiment], Any]
    key: Callable[[Experiment], Hashable]
    estimate: bool
    requested: Any = None


class View(pn.viewable.Viewer):
    """`build` returns the content, and says through `follow` what each part is computed from."""

    needs_targets = False

    def __init__(self, store: Store) -> None:
        super().__init__()
        self.store, self.workspace = store, store.experiment.workspace
        self.data, self.names = self.workspace.data, self.workspace.class_names
        self.labelled, self.visible = self.data.task in LABELLED, False
        self._followers: list[_Follower] = []
        self._jobs: list[Job] = []
        self._problems: dict[Job, str] = {}
        self._player: ClipPlayer | None = None
        self._banner = text(visible=False)
        if self.needs_targets and not self.labelled:
            content = [
                text(
                    banner(
                        "This data has no targets, so there is nothing to score. Load it with a "
                        "target, or as a series to forecast, in the Data tab.",
                        "#868E96",
                    )
                )
            ]
        else:
            content = self.build()
        self._layout = pn.Column(
            self._banner, *content, sizing_mode="stretch_width", margin=0, styles={"gap": "8px"}
        )

    def __panel__(self) -> pn.Column:
        return self._layout

    def build(self) -> list[Any]:
        raise NotImplementedError

    def job(
        self,
        show: Callable[[Any], None],
        *cards: Card,
        long: bool = False,
        busy: Callable[[bool], Any] | None = None,
    ) -> Job:
        """Work whose result goes to `show`, and whose `cards` are dimmed while it is stale."""

        def shown(result: Any) -> None:
            show(result)
            for card in cards:
                card.refresh()

        def status(working: bool, message: str) -> None:
            for card in cards:
                card.dim(bool(message) or (working and not long))
            self._problems[job] = message
            self.explain(next(filter(None, self._problems.values()), ""))
            if busy:
                busy(working)

        job = Job(self.store.screen, shown, status, long)
        self._jobs.append(job)
        return job

    def follow(
        self,
        compute: Callable[[Experiment], Any],
        show: Callable[[Experiment, Any], Any],
        *cards: Card,
        key: Callable[[Experiment], Hashable] = Experiment.key,
        estimate: bool = False,
        busy: Callable[[bool], Any] | None = None,
    ) -> None:
        """Call `compute` in the background whenever `key` changes, and `show` with its result.

        With `estimate`, large data is first answered from a sample; see `is_estimate`.
        """
        job = self.job(lambda pair: show(*pair), *cards, busy=busy)
        self._followers.append(_Follower(job, compute, key, estimate))

    def is_estimate(self, experiment: Experiment) -> bool:
        return experiment.workspace is not self.workspace

    def refresh(self, *_: Any) -> None:
        experiment = self.store.experiment
        if self.visible and self._player:
            self._player.refresh()
        for follower in self._followers if self.visible else ():
            if (wanted := (follower.key(experiment),)) != follower.requested:
                follower.requested = wanted
                follower.job.submit(_work(follower, experiment))

    def set_visible(self, visible: bool) -> None:
        self.visible = visible
        for follower in self._followers:
            if not visible and follower.job.busy:
                follower.requested = None
                follower.job.cancel()
        self.refresh()

    def close(self) -> None:
        self.visible = False
        for job in self._jobs:
            job.cancel()

    def explain(self, message: str) -> None:
        self._banner.param.update(object=banner(message), visible=bool(message))

    @property
    def rows(self) -> np.ndarray:
        """The frames of the clip that the players show."""
        return clips(self.workspace.stages())[self.store.clip]

    def player_card(self, below: str | None, span: tuple[int, int]) -> Card:
        """A player of the current clip, with a menu of the others."""
        self._player = ClipPlayer(self.store, below, span)
        return self._player.card


def _work(follower: _Follower, experiment: Experiment) -> Callable[[Report], Any]:
    def work(report: Report) -> Any:
        if follower.estimate and (sampled := experiment.estimated()):
            with suppress(ValueError):  # the sample may be too small for these settings
                report((sampled, follower.compute(sampled)))
        return experiment, follower.compute(experiment)

    return work
