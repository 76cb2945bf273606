"""Basic against K-Means weights over sizes and seeds, and pinned settings side by side."""

from __future__ import annotations

from contextlib import suppress
from functools import partial
from typing import Any

import xarray as xr

from ... import plots
from ...engine.threads import Stopped
from ...plots.report import table
from ...selection.comparison import compare, grow_clusters
from ..experiment import Experiment
from ..parts import Card, bar, grid, hint, text
from ..studies import Advanced
from .base import View
from .pins import interval, pins_card
from .runner import Runner

_SIZES = (25, 50, 100, 200, 400, 800, 1600)
_COUNTS = (5, 10, 20, 50, 100, 200, 400)
_WAITING = "Press Compare to fill this in."

Result = tuple[xr.Dataset, xr.DataArray | None]


class CompareView(View):
    needs_targets = True

    def build(self) -> list[Any]:
        sizes, counts = ({str(n): n for n in numbers} for numbers in (_SIZES[2:], (3, 5, 10)))
        size_menu, largest = self.chooser("largest", "Largest size", sizes, "400", width=120)
        seed_menu, seeds = self.chooser("seeds", "Seeds", counts, width=90)
        self._sizes = self.card(plots.Comparison(), span=(7, 1))
        self._growth = self.card(plots.ClusterGrowth(), span=(5, 1))
        self._sizes.instead(_WAITING)
        self._growth.instead(_WAITING)
        self._differences = text(hint(_WAITING))
        differences = Card(
            "Is the difference real?",
            "KM-ESN less basic ESN, with a 95% interval over paired seeds. Below zero, K-Means "
            "wins.",
            self._differences,
            span=(5, 1),
        )
        self._runner = runner = Runner(
            self,
            "comparison",
            "Compare",
            lambda: partial(_compare, largest(), seeds()),
            self._show,
            *(self._sizes, differences, self._growth),
        )
        cards = self._sizes, differences, pins_card(self, (7, 1)), self._growth
        top = bar(size_menu, seed_menu, runner.button, runner.status)
        return [top, runner.warning, grid(*cards, above=56)]

    def draw(self) -> None:
        self._runner.draw()

    def _show(self, result: Result) -> None:
        by_size, by_k = result
        self._sizes.instead("")
        self._sizes.chart.caption = (
            f"{plots.Comparison.caption} The sparse one has K = {by_size.attrs['n_clusters']}."
        )
        self._sizes.chart.update(by_size)

        def cell(kind: str, size: int) -> str:
            one = by_size.sel(kind=kind, n_reservoir=size)
            numbers = float(one.difference), float(one.low), float(one.high)
            return interval(*numbers, by_size.error.long_name)

        rows = [(n, cell("dense", n), cell("sparse", n)) for n in by_size.n_reservoir.values]
        self._differences.html = table(rows, ("Size", "Dense", "Sparse"))
        chart = self._growth.chart
        chart.caption = type(chart).caption
        self._growth.instead("The comparison did not get this far." * (by_k is None))
        if by_k is not None:
            chart.caption = (
                f"K = {by_k.enough} is within 2% of the best. Beyond it, grow only the reservoir."
                if by_k.enough < by_k.n_clusters.max()
                else f"They still pay at K = {by_k.enough}, the largest that was tried."
            )
            chart.update(by_k)


def _compare(largest: int, seeds: int, e: Experiment, advanced: Advanced) -> tuple[Result, bool]:
    model, sizes = e.twin("kmeans"), [size for size in _SIZES if size <= largest]
    most = e.changed(n_clusters=_COUNTS[-1]).model.n_clusters
    counts = [k for k in _COUNTS if k <= most] or [most]
    first = 3 * len(sizes) * seeds
    total = first + len(counts) * seeds
    options: dict[str, Any] = {"cv": e.cv, "strict": e.strict, "seeds": seeds}

    def counting_from(start: int) -> Any:
        return lambda done, _: advanced(start + done, total, lambda: None)

    by_size = compare(model, e.stages, sizes=sizes, progress=counting_from(0), **options)
    by_k = None
    if not by_size.interrupted:
        with suppress(Stopped):  # before its first trial
            by_k = grow_clusters(
                model, e.stages, n_clusters=counts, progress=counting_from(first), **options
            )
    complete = by_k is not None and not by_k.interrupted
    return (by_size, by_k if complete else None), complete
