"""The dashboard's logic, without a browser."""

import html
import os
import re
import threading
import time
from dataclasses import fields, replace

import numpy as np
import pytest
from bokeh.models import ColumnDataSource

import kmesn
from kmesn import plots
from kmesn.dashboard import studies, uploads, workspace
from kmesn.dashboard.browser import Text
from kmesn.dashboard.choices import CHOICES, MAIN, READING, as_text, from_text
from kmesn.dashboard.jobs import Job
from kmesn.dashboard.presets import failure_presets, good_presets
from kmesn.dashboard.screen import Screen
from kmesn.dashboard.views import VIEWS
from kmesn.dashboard.wording import in_page_words
from kmesn.data.part import Options
from kmesn.engine.threads import check_stop


class Page:
    """An explorer with its tabs, and what a visitor could do with it."""

    def __init__(self, data, **values):
        self.explorer = kmesn.explore(data)
        self.store = self.explorer.store
        self.store.change(**values)
        self.layout = self.explorer.__panel__()

    def wait(self, seconds=120):
        self.store.screen.settle(seconds)
        return self

    def open(self, tab):
        self.store.tab = tab
        return self.wait()

    def press(self, label):
        (button,) = self.layout.select(lambda part: getattr(part, "label", None) == label)
        button.clicks += 1
        return self

    @property
    def text(self):
        return html.unescape(" ".join(pane.html for pane in self.layout.select(Text)))


@pytest.fixture
def page():
    made = Page("digits")
    yield made
    made.explorer.close()


def endless(report):
    for _ in range(6000):
        check_stop()
        time.sleep(0.01)
    return "stale"


def test_newest_request_wins_and_stale_work_stops():
    screen, seen, running = Screen(), [], threading.Event()
    job = Job(screen)
    job.submit(lambda report: (running.set(), endless(report)), seen.append, len)
    running.wait(10)
    for number in range(20):
        job.submit(lambda report, number=number: number, seen.append, seen.append)
    screen.settle(30)
    assert seen == [19]


def test_a_search_does_not_hold_up_quick_work():
    screen, seen, release = Screen(), [], threading.Event()
    for _ in range(10):
        Job(screen, long=True).submit(lambda _: release.wait(30), seen.append, seen.append)
    Job(screen).submit(lambda _: "slider", lambda it: (seen.append(it), release.set()), seen.append)
    screen.settle(60)
    assert seen[0] == "slider"


def test_a_third_search_says_that_it_waits_and_stops_at_once(page):
    others = [Job(Screen(), long=True) for _ in range(2)]
    for job in others:
        job.submit(endless, print, print)
    try:
        assert "Waiting for its turn" in page.open("search").press("Start search").wait(0.3).text
        page.press("Stop")
        assert "Waiting" not in page.text and page.store.screen.n_jobs == 0
    finally:
        for job in others:
            job.cancel()


def test_a_stopped_comparison_is_not_called_finished(page):
    page.open("compare").press("Compare")
    while not page.store.runs["digits", "comparison"].done:
        page.wait(0.01)
    studies.stop(page.store, "comparison")
    assert "Stopped early" in page.wait().text and "Finished" not in page.text


def test_changing_the_data_in_the_middle_of_a_job_never_shows_the_old_results(page):
    page.store.change(n_reservoir=1600)
    page.store.open("co2")
    while page.store.screen.n_jobs:
        page.wait(0.005)
        assert page.store.key != "co2" or "error rate" not in page.text
    assert "NRMSE" in page.text


@pytest.mark.parametrize("moved", [{"leakage": 0.05}, {"input_scaling": 5.0}], ids=str)
def test_auto_scale_leaves_what_was_moved_meanwhile(page, moved):
    automatic = page.store.experiment.values["input_scaling"]
    page.store.change(input_scaling=30.0, n_reservoir=1600)
    page.press("Auto scale").store.change(**moved)
    expected = {"input_scaling": automatic} | moved
    assert expected.items() <= page.wait().store.experiment.values.items()


@pytest.mark.parametrize("method", ["sequential", "automatic"])
@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("co2", {}),
        ("short series", {}),
        ("japanese_vowels", {"strict": True, "folds": 2, "n_clusters": 10}),
    ],
)
def test_the_best_trial_gives_its_own_score_and_leaves_the_scheme(name, values, method):
    data = kmesn.load_data(name.replace("short series", "co2"))
    if name == "short series":
        data = replace(data, X=[data.X[0][:72]], times=None)
    page = Page(data, **values)
    page.store.look(search=method)
    page.open("search").press("Start search").wait().press("Use the best")
    trials, e = page.store.record.search.result, page.store.experiment
    for score in ("error", "mse"):
        np.testing.assert_allclose(e.validation()[score], trials.results[score][trials.best], 1e-4)
    assert "Out of date" not in page.text
    page.store.change(scheme="walk", leakage=0.01)
    page.press("Use the best")
    assert page.store.experiment == e.changed(scheme="walk") and "Out of date" in page.text


def test_a_comparison_refits_the_centroids_when_asked():
    page = Page("japanese_vowels", strict=True, n_reservoir=50, folds=2)
    page.store.look(largest="100")
    by_size, by_k = page.open("compare").press("Compare").wait().store.record.comparison.result
    data = kmesn.load_data("japanese_vowels")
    own = kmesn.cross_validate(page.explorer.model, data, cv=2, strict=True)
    assert by_size.error.sel(kind="dense", n_reservoir=50, seed=0) == pytest.approx(
        own.error.mean()
    )
    assert by_k.sel(n_clusters=50, seed=0) == pytest.approx(own.mse.mean())


def test_the_forecast_obeys_the_scheme_and_the_final_model():
    page, data = Page("co2", scheme="walk", folds=4, final="best"), kmesn.load_data("co2")
    model, cv = page.explorer.model, kmesn.WalkForward(4, validation_size=24)
    error = float(kmesn.cross_validate(model, data, cv=cv).error.mean())
    assert f"ESN {error:.4g}," in page.open("validation").text
    drawn = page.store.experiment.forecast().forecast.sel(model="esn").values.ravel()
    np.testing.assert_allclose(drawn, kmesn.fit_cv(model, data, cv=cv, final="best").predict(24))


def test_a_gap_keeps_every_class_and_a_scheme_that_cannot_says_which_are_missing():
    page = Page("japanese_vowels", gap=1)
    assert page.store.experiment.validation().error.mean() < 0.07 and "lacks" not in page.text
    page.store.change(gap=0, scheme="accumulative", folds=2)
    assert "lacks a class that is validated: “6”, “7”, “8”, “9”." in page.wait().text


def test_pins_show_their_spread_and_paired_differences(page):
    from scipy.stats import ttest_rel

    errors = []
    for k in (50, 10):
        page.store.change(n_clusters=k)
        page.open("compare").press("Pin these settings")
        errors.append(kmesn.cross_validate(page.explorer.model, kmesn.load_data("digits")).error)
    low, high = ttest_rel(errors[1], errors[0]).confidence_interval()
    assert f"({low:.2%} to {high:.2%})" in page.wait().text
    assert f"{errors[0].values.mean():.2%} ± {errors[0].values.std(ddof=1):.2%}" in page.text


def test_uploads_are_bounded_together_and_none_is_dropped(page, stream, monkeypatch):
    content = stream.to_csv(index=False).encode()
    monkeypatch.setattr(uploads, "MOST_BYTES", 2.5 * len(content))
    for name in "abc":
        uploads.add_data(page.store, {f"{name}.csv": content})
        page.wait()
    assert "Remove one of them first" in page.text
    assert [r.title for r in page.store.records.values()] == ["digits", "a (yours)", "b (yours)"]


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        (
            "Pass dayfirst=True or dayfirst=False.",
            "Choose “01/02 is: 1 February” or “01/02 is: 2 January”.",
        ),
        (
            "'n_clusters' in column 'task=1' isn't a number. Choose others with channels=.",
            "'n_clusters' in column 'task=1' isn't a number. Choose others with “Channels”.",
        ),
        (
            'Set strict=False, or final="best".',
            "Choose “Refit centroids in each fold: off”, or “Final model: the best fold's”.",
        ),
        ("Reduce n_reservoir or the window.", "Reduce “Reservoir size” or the window."),
    ],
)
def test_messages_name_the_controls_and_leave_the_users_words(message, expected):
    assert in_page_words(message) == expected


def test_the_form_offers_the_readers_options():
    assert set(READING) - {"test"} <= {field.name for field in fields(Options)}


@pytest.mark.parametrize("name", [name for name, c in CHOICES.items() if c.section == MAIN])
def test_both_ends_of_each_slider_give_a_result(page, name):
    for value in (CHOICES[name].options[0], CHOICES[name].options[-1]):
        page.store.change(**{name: value})
        error = kmesn.cross_validate(page.explorer.model, kmesn.load_data("digits")).error.mean()
        assert f"{float(error):.2%}" in page.wait().text
        assert 'role="alert"' not in page.text


@pytest.mark.parametrize("seed", range(int(os.environ.get("KMESN_SETTINGS", 8))))
def test_random_settings_give_a_result_or_a_plain_message_in_every_view(seed, caplog):
    rng = np.random.default_rng(seed)
    X = [rng.normal(size=(rng.integers(3, 40), 1 + seed // 4 % 2)) for _ in range(14)]
    targets = [np.arange(14) % 2, rng.normal(size=14), [(x[:, 0] > 0).astype(int) for x in X], None]
    y, series = targets[seed % 4], kmesn.load_data(np.sin(np.arange(200) / 3), task="forecasting")
    page = Page(series if y is None else (X, y))
    for _ in range(4):
        page.store.change(**page.store.experiment.defaults)
        for name in rng.choice(list(page.store.experiment.values), 8):
            options = CHOICES[name].values[:15]
            page.store.change(**{name: options[rng.integers(len(options))]})
        for tab in VIEWS:
            alerts = re.findall('role="alert"[^>]*>([^<]*)', page.open(tab).text)
            assert not re.search(r"went wrong|=|_|\bcv\b|Fold\b|`", str(alerts)), caplog.text
    page.explorer.close()


def test_hidden_views_compute_nothing(page):
    page.open("search").store.change(leakage=0.5)
    assert page.store.screen.n_jobs == 0


def test_the_papers_presets_work_on_the_door():
    opening = kmesn.explore("door").store.experiment
    errors = {
        name: float(opening.changed(**preset).validation().error.mean())
        for name, preset in good_presets(opening).items()
    }
    assert errors.pop("Paper: basic ESN") < 0.15 and max(errors.values()) < 0.05


@pytest.mark.parametrize(
    ("name", "hints"),
    [
        (
            "door",
            ["Lower input scaling", "Lower spectral", "raise leakage", "Raise K", "Raise spec"],
        ),
        ("digits", ["Lower input scaling", "Raise K"]),
        ("sunspots", []),
    ],
)
def test_a_failure_is_offered_only_where_it_fails_and_gets_its_own_hint(name, hints):
    opening = kmesn.explore(name).store.experiment
    for preset, hint in zip(failure_presets(opening).values(), hints, strict=True):
        e = opening.changed(**preset)
        assert hint in kmesn.diagnose(e.model, e.stages).hint
        assert e.validation().error.mean() > opening.validation().error.mean()


def test_neurons_that_single_frames_never_reach_count_as_dead(page):
    assert re.search('"Dead neurons"[^>]*>75%', page.open("reservoir").text)
    assert "healthy" not in page.text


def test_presets_run_on_a_series():
    opening = kmesn.explore("co2").store.experiment
    for preset in good_presets(opening).values():
        assert np.isfinite(opening.changed(**preset).validation().mse).all()


def test_the_nearest_frames_are_drawn_on_the_scale_of_their_centroid():
    data = kmesn.load_data("japanese_vowels")
    like = kmesn.explore(data).store.experiment.workspace.typical_frames
    frames = like[:12, None]

    def first_curve(tiles):
        (curves,) = (
            s.data
            for s in plots.Mosaic(tiles, like=like).figure.select(ColumnDataSource)
            if "tile" in s.data
        )
        return curves["ys"][0]

    assert first_curve(frames) == first_curve(frames[:2]) and np.ptp(first_curve(frames)) > 0.1


def test_every_option_survives_the_url():
    for name, choice in CHOICES.items():
        for value in choice.values:
            assert from_text(name, as_text(value)) == value


def test_a_value_between_two_stops_survives_the_url_exactly():
    assert from_text("leakage", as_text(0.1 + 0.2)) == 0.1 + 0.2


@pytest.mark.parametrize("name", ["co2", "digits"])
def test_whatever_tune_chooses_is_a_control(name):
    data = kmesn.load_data(name)
    tuned = kmesn.tune(data, n_reservoir=20, progress=False)
    shown = kmesn.explore(data, tuned).fit()
    expected = tuned.settings_ | {"n_clusters": len(tuned.centroids_)}
    assert shown.settings_ == pytest.approx(expected)


def test_a_live_chart_starts_from_its_settings_and_refuses_unknown_ones():
    chart = plots.Lines("A ramp", "value")
    kmesn.live(chart, lambda leakage, n: {"ramp": leakage * np.arange(n)}, leakage=0.5, n=[3, 4])
    assert chart.figure.renderers[0].data_source.data["ys"][0].tolist() == [0, 0.5, 1]
    with pytest.raises(ValueError, match="no control 'n'"):
        kmesn.live(chart, dict, n=3)


def test_an_estimate_leaves_the_predictions_that_it_has_not_made_dimmed(monkeypatch):
    monkeypatch.setattr(workspace, "ESTIMATED_FROM", 1000)
    page = Page(kmesn.simulate_door(20_000, n_test_frames=0))
    (player,) = page.layout.select(lambda part: "and answer?" in getattr(part, "html", ""))
    page.store.change(n_reservoir=800)
    while "Estimate from a sample. The exact" not in page.text:
        assert page.store.screen.n_jobs
        page.wait(0.001)
    assert player.stale
    page.wait()
    assert not player.stale


def test_an_upload_joins_the_menu_although_the_visitor_has_moved_on(page, stream):
    for name in "ab":
        uploads.add_data(page.store, {f"{name}.csv": stream.to_csv(index=False).encode()})
    uploads.add_data(page.store, {"c.csv": stream.to_csv(index=False).encode()})
    uploads.forget(page.store, page.store.draft)
    titles = {record.title for record in page.wait().store.records.values()}
    assert titles == {"digits", "a (yours)", "b (yours)"} and page.store.key == "digits"


def test_another_test_file_keeps_the_search_and_marks_the_earlier_score(page, gestures):
    train, *tests = (gestures(seed).to_csv(index=False).encode() for seed in range(3))
    uploads.add_data(page.store, {"gestures.csv": train, "test.csv": tests[0]})
    page.wait().open("search").press("Start search").wait()
    page.open("keep").press("Score the test split").wait()
    uploads.add_test(page.store, {"other.csv": tests[1]})
    assert "on an earlier reading of the data" in page.wait().text
    page = page.open("search")
    assert "Finished 321" in page.text and "These results" not in page.text
