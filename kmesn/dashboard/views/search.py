"""Let the machine move the sliders."""

from __future__ import annotations

from functools import partial
from typing import Any

import xarray as xr
from scipy.stats import loguniform

from ... import plots
from ...plots.style import on_pick, shown
from ...selection.comparison import auto_input_scaling, matched
from ...selection.search import JointSearch, SequentialSearch, space_around
from ...selection.tuning import AutoSearch
from ..experiment import Experiment
from ..parts import Card, bar, button, grid, hint, menu, text
from .base import View
from .studies import Runner, Study

_METHODS = {
    "Sequential (321 trials)": SequentialSearch,
    "Joint (2000 trials)": JointSearch,
    "Automatic (all settings)": AutoSearch,
}
_PAPER_SIZE = 50


class SearchView(View):
    needs_targets = True

    def build(self) -> list[Any]:
        self._method = menu("Search", _METHODS, width=230)
        self._size = menu("Neurons", {"50, as in the paper": True, "as set": False}, width=190)
        self._method.param.watch(
            lambda e: self._size.param.update(disabled=e.new is AutoSearch), "value"
        )
        axes = [
            ("input_scaling", "spectral_radius"),
            ("leakage",),
            ("bias_scaling",),
            ("alpha",),
            ("trial",),
        ]
        charts = [plots.Landscape(*names) for names in axes]
        for chart in charts:
            chart.caption = (
                f"{chart.caption} Click one to set the sliders." if chart.y else "Lower is better."
            )
            on_pick(chart.figure, chart.points, partial(self._pick, chart))
        charts[-1].title = "How did the search go?"
        self._cards = [
            Card(chart, span=(6, 2) if chart.y else (3, 1)).awaits(
                "Start a search to fill this in."
            )
            for chart in charts
        ]
        self._runner = Runner(self, "Start search", self._prepare, self._show, *self._cards)
        self._best = button("Use the best", self._use_best, disabled=True, width=120)
        self._summary = text(
            hint(
                "A search runs in the background, on the training data alone. You can keep "
                "working meanwhile."
            ),
            height=20,
        )
        top = bar(self._method, self._size, self._runner.button, self._best, self._runner.status)
        return [top, self._summary, grid(*self._cards, above=84)]

    def _prepare(self) -> Study:
        e, kind, small = self.store.experiment, self._method.value, self._size.value

        def study(advanced: Any) -> tuple[Experiment, Any, xr.Dataset]:
            model, options = e.model, {}
            if kind is AutoSearch:
                model = model.variant(n_clusters=None, input_scaling="auto", alpha="auto")
            else:
                if small:
                    k = min(model.n_clusters, _PAPER_SIZE)
                    model = matched(model, e.stages, n_reservoir=_PAPER_SIZE, n_clusters=k)
                options["space"] = space_around(auto_input_scaling(model, e.stages))
                if e.values.get("readout") == "pooled":  # its many features need more ridge
                    options["space"]["alpha"] = loguniform(1e-2, 1e5)
            search = kind(model, e.cv, refit=False, random_state=model.random_state, **options)
            search.progress = lambda done, total: advanced(
                done, total, lambda: (e, search, search.results_)
            )
            return e, search.fit(e.stages), search.results_

        return study

    def _show(self, result: tuple[Experiment, Any, xr.Dataset]) -> None:
        self._searched, self._search, self.store.trials = result
        results = self.store.trials
        for card in self._cards:
            card.chart.update(results)
        name = results.score.long_name
        self._summary.object = hint(f"Best {name} so far: {shown(self._search.best_score_, name)}.")
        self._best.disabled = False

    def _pick(self, chart: Any, point: int) -> None:
        self._use(self._search.params_of(int(chart.trials[point])))

    def _use_best(self) -> None:
        self._use(self._search.best_params_)

    def _use(self, params: dict[str, Any]) -> None:
        searched, model = self._searched, self._search.base_estimator_.variant(**params)
        self.store.derive(lambda _: searched.like(model))
