"""Let the machine move the sliders."""

from __future__ import annotations

from functools import partial
from typing import Any, NamedTuple

import xarray as xr

from ... import plots
from ...plots.style import shown
from ...selection.comparison import matched
from ...selection.search import JointSearch, SequentialSearch
from ...selection.tuning import AutoSearch
from ..experiment import Experiment
from ..parts import bar, column, grid, hint, link, text
from ..studies import Advanced
from ..widgets import button
from .base import View
from .runner import Runner

_METHODS = {"sequential": SequentialSearch, "joint": JointSearch, "automatic": AutoSearch}
_INVITATIONS = {
    "sequential": "The paper's search, in 321 trials. It tunes input scaling with spectral radius, "
    "then leakage, then bias, then the ridge. It is quick, and shows what each setting does, so "
    "start here.",
    "joint": "2,000 random draws of the same five settings at once. It takes six times as long, "
    "and can find combinations that one step after another misses.",
    "automatic": "The search behind kmesn.tune. It also tries windows, whitening, both directions "
    "and the share of centroids, and then enlarges the reservoir. Use it for the best model.",
}
_AXES = [
    ("input_scaling", "spectral_radius"),
    ("leakage",),
    ("bias_scaling",),
    ("alpha",),
    ("trial",),
]
_PAPER_SIZE = 50


class Trials(NamedTuple):
    results: xr.Dataset
    settings: list[dict[str, Any]]  # of each trial, for the controls
    best: int


class SearchView(View):
    needs_targets = True

    def build(self) -> list[Any]:
        method, self._method = self.chooser("search", "Search", _METHODS, width=130)
        sizes = {"50, as in the paper": True, "as set": False}
        self._size, self._small = self.chooser("neurons", "Neurons", sizes, width=175)
        cards = []
        for names in _AXES:
            chart = plots.Landscape(*names)
            chart.caption = (
                f"{chart.caption} Click one to use it." if chart.y else "Lower is better."
            )
            cards.append(self.card(chart, span=(6, 2) if chart.y else (3, 1)))
            self.on_pick(cards[-1], self._use)
        cards[-1].chart.title = "How did it go?"
        self._charts = [card.chart for card in cards]
        self._runner = runner = Runner(
            self,
            "search",
            "Start search",
            lambda: partial(_search, self._method(), self._small()),
            self._show,
            *cards,
        )
        self._best = button(self.screen, "Use the best", self._use, width=120)
        self._summary, self._invitation = text(margin=(0, 0, 8, 2)), text(_invitation())
        self._invitation.on_action(lambda name: self.screen.act(lambda: self._start(name)))
        self._grid = column(grid(*cards, above=84))
        top = bar(method, self._size, runner.button, self._best, runner.status)
        return [top, self._summary, runner.warning, self._invitation, self._grid]

    def draw(self) -> None:
        outcome, now = self._runner.outcome, self.store.experiment
        self._size.disabled = self._method() is AutoSearch
        self._best.disabled = self._invitation.visible = outcome is None
        self._grid.visible = outcome is not None
        on_a_trial = False
        if outcome:
            trials: Trials = outcome.result
            name, best = trials.results.score.long_name, trials.results.score.values[trials.best]
            summary = f"Best {name}{' so far' * (not outcome.complete)}: {shown(best, name)}."
            self._summary.html = hint(
                f"{summary} It was chosen on these folds, so it is optimistic."
            )
            on_a_trial = set(outcome.experiment.differences(now)) <= set(
                trials.settings[0]
            ) and any(settings.items() <= now.values.items() for settings in trials.settings)
        self._runner.draw(on_a_trial)

    def _start(self, method: str) -> None:
        if not self._runner.run:
            self.store.look(search=method)
            self._runner.toggle()

    def _show(self, trials: Trials) -> None:
        for chart in self._charts:
            chart.update(trials.results)

    def _use(self, trial: int | None = None) -> None:
        """A trial owns the model's settings. The validation scheme stays as it now is."""
        if outcome := self._runner.outcome:
            trials: Trials = outcome.result
            settings = dict(enumerate(trials.settings)).get(trials.best if trial is None else trial)
            self.store.change(**settings or {})


def _search(kind: Any, small: bool, e: Experiment, advanced: Advanced) -> tuple[Trials, bool]:
    model, options = e.model, {}
    if kind is AutoSearch:
        model = model.variant(n_clusters=None, input_scaling="auto", alpha="auto")
    else:
        if small:
            k = min(model.n_clusters, _PAPER_SIZE)
            model = matched(model, e.stages, n_reservoir=_PAPER_SIZE, n_clusters=k)
        options["space"] = "auto"
    search = kind(
        model, e.cv, strict=e.strict, refit=False, random_state=model.random_state, **options
    )

    def so_far() -> Trials:
        results = search.results_
        tried = [search.params_of(trial) for trial in range(results.sizes["trial"])]
        base = search.base_estimator_
        settings = [e.values_for(base.variant(**params)) for params in tried]
        return Trials(results, settings, search.best_index_)

    search.progress = lambda done, total: advanced(done, total, so_far)
    search.fit(e.stages)
    return so_far(), not search.interrupted_


def _invitation() -> str:
    box = "flex:1 1 230px;border:1px solid #8883;border-radius:10px;padding:14px 16px"
    boxes = "".join(
        f'<div style="{box}"><strong>{name.capitalize()} search</strong><p>{about}</p>'
        f"{link(f'Start the {name} search', name)}</div>"
        for name, about in _INVITATIONS.items()
    )
    return (
        "<p>A search tries settings for you, and scores each by cross-validation on the training "
        "data alone. It runs in the background, so you can keep working. Afterwards, click any "
        f'trial to set the sliders to it.</p><div style="display:flex;flex-wrap:wrap;gap:10px">'
        f"{boxes}</div>"
    )
