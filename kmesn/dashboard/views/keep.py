"""Test once, and take the results away."""

from __future__ import annotations

import io
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import panel as pn
import panel_material_ui as pmui

from ... import plots
from ...data.export import to_csv
from ...estimators.files import model_bytes
from ...inspection.tables import prediction_table, trial_table, validation_table
from ...plots.style import KM, shown
from ...selection.tasks import held_out_error
from ...selection.validation import error_name
from .. import exports
from ..experiment import Experiment
from ..jobs import explained, in_background
from ..parts import Card, bar, button, grid, hint, text, tile, tiles
from .base import View

_ROW: dict[str, Any] = {"sizing_mode": "stretch_width", "margin": (2, 0), "styles": {"gap": "12px"}}


class KeepView(View):
    def build(self) -> list[Any]:
        testable = (
            self.labelled
            and bool(self.data.X_test)
            and (self.data.y_test is not None or self.data.y is None)
        )
        self._tests: list[tuple[str, ...]] = []
        self._score = text(
            hint("Not scored yet." if testable else "This data has no test split with targets.")
        )
        self._test = self.job(
            self._show_test, busy=lambda working: self._button.param.update(disabled=working)
        )
        self._button = button(
            "Score the test split", self._request_test, main=True, disabled=not testable, width=190
        )
        test = Card(
            (
                "How good is it really?",
                "Score the test split once, when you have finished tuning. Each further look "
                "makes it a little less honest.",
            ),
            bar(self._button),
            self._score,
            span=(6, 1),
        )

        downloads: list[tuple[str, str, str, Callable[[Experiment], str | bytes]]] = [
            (
                "Report",
                "report.html",
                "The charts and settings on one page that opens offline.",
                exports.report,
            ),
            ("Script", "experiment.py", "Python that prints the same numbers.", exports.script),
        ]
        if self.labelled:
            downloads += [
                (
                    "Model",
                    "model.nc",
                    "The final model, for kmesn.load_model and kmesn predict.",
                    lambda e: model_bytes(e.fitted()),
                ),
                (
                    "Predictions",
                    "out_of_fold.csv",
                    "Out-of-fold answers on the training data.",
                    lambda e: to_csv(validation_table(e.validation())),
                ),
                ("Trials", "trials.csv", "All trials of the last search.", self._trials),
            ]
        if self.labelled and (self.data.X_test or self.data.task == "forecasting"):
            title = "Forecast" if self.data.task == "forecasting" else "Test predictions"
            downloads.append(
                (
                    title,
                    "predictions.csv",
                    "The final model's answers beyond the training data.",
                    self._beyond,
                )
            )
        rows = [
            pn.Row(self._download(label, name, make), text(hint(about), align="center"), **_ROW)
            for label, name, about, make in downloads
        ]
        files = Card(
            ("Take it with you", "The address of this page also restores these settings."),
            *rows,
            span=(6, 1),
        )

        code = text()
        script = Card(
            ("The same in Python", "This is the script that you can download."), code, span=(6, 2)
        )
        listing = '<pre style="font-size:12px;margin:0;white-space:pre-wrap">{}</pre>'
        self.follow(
            exports.script,
            lambda e, source: code.param.update(object=listing.format(plots.escape(source))),
            script,
        )
        return [grid(test, script, files, rows="2fr 3fr")]

    def _request_test(self) -> None:
        e = self.store.experiment
        self._test.submit(lambda _: (e, held_out_error(e.fitted(), self.data), e.validation()))

    def _show_test(self, result: tuple[Experiment, float, Any]) -> None:
        e, error, validation = result
        name = error_name(e.model, e.stages)
        self.store.n_tests += 1
        settings = e.description().replace("\n", ", ")
        self._tests.insert(
            0,
            (
                str(self.store.n_tests),
                shown(error, name),
                shown(float(validation.error.mean()), name),
                settings,
            ),
        )
        headline = tiles(
            tile(f"Test {name}", shown(error, name), colour=KM),
            tile("Times scored", str(self.store.n_tests)),
        )
        self._score.object = headline + plots.table(
            self._tests[:20], ("Look", "Test", "Validation", "Settings")
        )

    def _trials(self, experiment: Experiment) -> str:
        if self.store.trials is None:
            raise ValueError("There are no trials yet. Run a search in the Search tab.")
        return to_csv(trial_table(self.store.trials))

    def _beyond(self, e: Experiment) -> str:
        data = self.data
        if data.task != "forecasting":
            data = replace(data, X=data.X_test, times=None, sequence_ids=None)
        return to_csv(prediction_table(e.fitted(), data, e.values.get("block")))

    def _download(
        self, label: str, filename: str, make: Callable[[Experiment], str | bytes]
    ) -> Any:
        async def content() -> io.BytesIO:
            experiment = self.store.experiment
            made = await in_background(lambda: make(experiment))
            return io.BytesIO(made.encode() if isinstance(made, str) else made)

        return ExplainedDownload(self, callback=content, filename=filename, label=label)


class ExplainedDownload(pmui.FileDownload):
    """A download that explains why it failed, where Panel's would only log that."""

    def __init__(self, view: View, **params: Any) -> None:
        super().__init__(size="small", variant="outlined", width=175, margin=0, **params)
        self._view = view

    async def _async_sync_data(self) -> None:
        try:
            await super()._async_sync_data()
            self._view.explain("")
        except Exception as error:
            self._view.explain(explained(error))
