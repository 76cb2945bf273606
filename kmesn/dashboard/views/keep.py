"""Test once, and take the results away."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from ...data.export import to_csv
from ...estimators.choosing import held_out_error
from ...estimators.files import model_bytes
from ...inspection.tables import prediction_table, trial_table, validation_table
from ...plots.style import KM, escape, shown
from .. import exports
from ..experiment import Experiment
from ..parts import Card, bar, grid, hint, rest_of_bar, text, tile, tiles
from ..records import Record, Test
from ..widgets import button
from .base import View

_SCORING = "Scoring the test split…"
_LISTING = '<pre style="font-size:12px;margin:0;white-space:pre-wrap">{}</pre>'


class KeepView(View):
    def build(self) -> list[Any]:
        data = self.data
        self._testable = (
            self.labelled and bool(data.X_test) and (data.y_test is not None or data.y is None)
        )
        self._score = text()
        self._button = button(
            self.screen, "Score the test split", self._test, "contained", width=190
        )
        test = Card(
            "How good is it really?",
            "Score the test split once, when you have finished tuning. Each further look makes it "
            "a little less honest.",
            bar(self._button),
            self._score,
            span=(6, 1),
        )
        files = Card(
            "Take it with you",
            "The address of this page also restores these settings.",
            *self._downloads(),
            span=(6, 1),
        )
        code = text()
        script = Card(
            "The same in Python", "This is the script that you can download.", code, span=(6, 2)
        )
        self.follow(
            exports.script,
            lambda source, *_: code.param.update(html=_LISTING.format(escape(source))),
            script,
            also=lambda: (self.store.record.test is not None,),
        )
        return [grid(test, script, files, rows="1fr 1fr")]

    def draw(self) -> None:
        record = self.store.record
        self._button.disabled = not self._testable or _SCORING in self.store.pending.values()
        if not record.tests:
            none = (
                "Not scored yet." if self._testable else "This data has no test split with targets."
            )
            self._score.html = hint(none)
            return
        test, name = record.test, record.tests[-1].name
        headline = tiles(
            tile(f"Test {name}", shown(test.error, name) if test else "–", colour=KM),
            tile("Times scored", str(len(record.tests))),
            remark=""
            if test
            else hint("Out of date. The scores below are for other settings or data."),
        )
        self._score.html = headline + exports.looks(record)

    def _downloads(self) -> list[Any]:
        files: list[tuple[str, str, str, Callable[[Record], str | bytes]]] = [
            ("Report", "report.html", "Charts and settings on one offline page.", exports.report),
            ("Script", "experiment.py", "Python that prints the same numbers.", _script),
        ]
        if self.labelled:
            files += [
                ("Model", "model.nc", "The final model, for kmesn predict.", _model),
                ("Predictions", "out_of_fold.csv", "Out-of-fold answers.", _out_of_fold),
                ("Trials", "trials.csv", "All trials of the last search.", _trials),
            ]
        if self.labelled and (self.data.X_test or self.data.task == "forecasting"):
            title = "Forecast" if self.data.task == "forecasting" else "Test predictions"
            files.append((title, "predictions.csv", "The final model's answers.", _beyond))
        rows = [
            bar(
                button(self.screen, label, partial(self._download, name, make), width=140),
                rest_of_bar(hint(about)),
            )
            for label, name, about, make in files
        ]
        for row in rows:
            row.margin = (1, 0)
        return rows

    def _download(self, name: str, make: Callable[[Record], str | bytes]) -> None:
        work = partial(make, self.store.record)
        self.store.request(f"Making {name}…", work, partial(self.saver.give, name))

    def _test(self) -> None:
        store, key = self.store, self.store.key

        def note(test: Test) -> None:
            if record := store.records.get(key):
                read_anew = record.experiment.workspace is not self.workspace
                store.write(
                    key,
                    tests=(*record.tests, test._replace(experiment=None) if read_anew else test),
                )

        store.request(_SCORING, partial(_score, store.experiment), note)


def _score(e: Experiment) -> Test:
    validation, error = e.validation().error, held_out_error(e.fitted(), e.workspace.data)
    return Test(e, e.description(), validation.long_name, error or 0.0, float(validation.mean()))


def _script(record: Record) -> str:
    return exports.script(record.experiment, record.test is not None)


def _model(record: Record) -> bytes:
    return model_bytes(record.experiment.fitted())


def _out_of_fold(record: Record) -> str:
    e = record.experiment
    return to_csv(validation_table(e.validation(), e.workspace.data))


def _trials(record: Record) -> str:
    if record.search is None:
        raise ValueError("There are no trials yet. Run a search in the Search tab.")
    return to_csv(trial_table(record.search.result.results))


def _beyond(record: Record) -> str:
    e, data = record.experiment, record.experiment.workspace.data
    if data.task == "forecasting":
        return to_csv(prediction_table(e.fitted(), data, e.horizon()))
    return to_csv(prediction_table(e.fitted(), data.test_part()))
