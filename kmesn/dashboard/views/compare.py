"""Basic against K-Means weights over sizes and seeds, and pinned settings side by side."""

from __future__ import annotations

from typing import Any

import xarray as xr

from ... import plots
from ...plots.style import shown
from ...selection.comparison import compare, grow_clusters
from ..choices import CHOICES, MAIN, as_text
from ..experiment import Experiment
from ..parts import Card, bar, button, grid, hint, menu, text
from .base import View
from .studies import Runner, Study

_SIZES = (25, 50, 100, 200, 400, 800, 1600)
_MOST_PINS = 5


class CompareView(View):
    needs_targets = True

    def build(self) -> list[Any]:
        self._largest = menu("Largest size", list(_SIZES[2:]), value=400, width=120)
        self._seeds = menu("Seeds", [3, 5, 10], width=90)
        waiting = "Press Compare to fill this in."
        self._sizes = Card(plots.Comparison(), span=(7, 1)).awaits(waiting)
        self._growth = Card(plots.ClusterGrowth(), span=(5, 1)).awaits(waiting)
        self._differences = text(hint(waiting))
        differences = Card(
            (
                "Is the difference real?",
                "KM-ESN less basic ESN, with a 95% interval over paired seeds. Below zero, "
                "K-Means wins.",
            ),
            self._differences,
            span=(5, 1),
        )
        runner = Runner(self, "Compare", self._prepare, self._show, self._sizes, self._growth)

        self._pins: list[tuple[Experiment, xr.Dataset]] = []
        self._pinned = text(hint("Pin the present settings, move some sliders, and pin again."))
        self._restore = menu("Return to", {"Choose…": None}, width=130)
        self._restore.param.watch(self._return_to, "value")
        pin = self.job(self._add_pin)

        def request_pin() -> None:
            e = self.store.experiment
            pin.submit(lambda _: (e, e.validation()[["error", "mse"]]))

        buttons = bar(button("Pin these settings", request_pin, width=160), self._restore)
        pins = Card(
            ("Pinned settings", "The five sliders, and whatever else differs."),
            buttons,
            self._pinned,
            span=(7, 1),
        )
        top = bar(self._largest, self._seeds, runner.button, runner.status)
        return [top, grid(self._sizes, differences, pins, self._growth, above=56)]

    def _prepare(self) -> Study:
        e, seeds = self.store.experiment, self._seeds.value
        sizes = [size for size in _SIZES if size <= self._largest.value]

        def study(advanced: Any) -> tuple[xr.Dataset, xr.DataArray | None]:
            model, first = e.twin("kmeans"), 3 * len(sizes) * seeds
            counts = [
                k
                for k in (5, 10, 20, 50, 100, 200, 400)
                if k <= min(model.n_reservoir, e.sse().n_clusters.max())
            ]
            total = first + len(counts) * seeds
            by_size = compare(
                model,
                e.stages,
                cv=e.cv,
                sizes=sizes,
                seeds=seeds,
                progress=lambda done, _: advanced(done, total, lambda: None),
            )
            if by_size.interrupted or not counts:
                return by_size, None
            by_k = grow_clusters(
                model,
                e.stages,
                cv=e.cv,
                n_clusters=counts,
                seeds=seeds,
                progress=lambda done, _: advanced(first + done, total, lambda: None),
            )
            return by_size, by_k

        return study

    def _show(self, result: tuple[xr.Dataset, xr.DataArray | None]) -> None:
        by_size, by_k = result
        self._sizes.chart.caption = (
            f"{plots.Comparison.caption} The sparse one has K = {by_size.attrs['n_clusters']}."
        )
        self._sizes.chart.update(by_size)
        name = by_size.error.long_name

        def interval(kind: str, size: int) -> str:
            mean, low, high = (
                shown(float(by_size[v].sel(kind=kind, n_reservoir=size)), name)
                for v in ("difference", "low", "high")
            )
            return f"{mean} ({low} to {high})"

        rows = [
            (n, interval("dense", n), interval("sparse", n)) for n in by_size.n_reservoir.values
        ]
        self._differences.object = plots.table(rows, ("Size", "Dense", "Sparse"))
        if by_k is not None:
            self._growth.chart.caption = (
                f"K = {by_k.enough} is within 2% of the best. Beyond it, grow only the reservoir."
                if by_k.enough < by_k.n_clusters.max()
                else f"They still pay at K = {by_k.enough}, the largest that was tried."
            )
            self._growth.chart.update(by_k)

    def _add_pin(self, pin: tuple[Experiment, xr.Dataset]) -> None:
        self._pins = [*self._pins[1 - _MOST_PINS :], pin]
        experiments, results = zip(*self._pins, strict=True)
        name = results[0].error.long_name
        rows = [
            [name[0].upper() + name[1:], *(shown(float(r.error.mean()), name) for r in results)],
            ["MSE", *(shown(float(r.mse.mean())) for r in results)],
        ]
        for setting in experiments[0].values:
            values = [as_text(e.values[setting]) for e in experiments]
            if CHOICES[setting].section == MAIN or len(set(values)) > 1:
                rows.append([CHOICES[setting].label, *values])
        titles = [f"Pin {n + 1}" for n in range(len(experiments))]
        self._pinned.object = plots.table(rows, ["", *titles])
        self._restore.param.update(
            options={"Choose…": None} | {t: n for n, t in enumerate(titles)}, value=None
        )

    def _return_to(self, event: Any) -> None:
        if event.new is not None:
            self.store.change(**self._pins[event.new][0].values)
            self._restore.value = None
