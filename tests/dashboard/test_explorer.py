"""The dashboard's logic, without a browser."""

import threading
import time

import numpy as np
import pytest

import kmesn
from kmesn import plots
from kmesn.dashboard.choices import CHOICES, MAIN, as_text, from_text
from kmesn.dashboard.jobs import Job
from kmesn.dashboard.presets import PRESETS, with_preset
from kmesn.dashboard.screen import Screen
from kmesn.dashboard.workspace import builtin_workspace
from kmesn.engine.threads import check_stop
from kmesn.inspection.reservoir import diagnose


def text_of(explorer):
    panes = explorer.main.select(lambda part: isinstance(getattr(part, "object", 0), str))
    return " ".join(pane.object for pane in panes)


@pytest.fixture
def explorer():
    made = kmesn.explore("digits")
    made.show_tabs()
    made.store.screen.settle(60)
    yield made
    made.close()


def test_newest_request_wins_and_stale_work_stops():
    screen, shown, running = Screen(), [], threading.Event()
    job = Job(screen, shown.append, lambda busy, message: None)

    def endless(report):
        running.set()
        for _ in range(6000):
            check_stop()
            time.sleep(0.01)
        return "stale"

    job.submit(endless)
    running.wait(10)
    for number in range(20):
        job.submit(lambda report, number=number: number)
    screen.settle(30)
    assert shown == [19]


def test_a_search_does_not_hold_up_quick_work():
    screen, shown, release = Screen(), [], threading.Event()
    for _ in range(10):
        Job(screen, shown.append, lambda *_: None, long=True).submit(lambda _: release.wait(30))
    Job(screen, lambda result: (shown.append(result), release.set()), lambda *_: None).submit(
        lambda _: "slider"
    )
    screen.settle(60)
    assert shown[0] == "slider"


def test_changing_the_data_in_the_middle_of_a_job_never_shows_the_old_results(explorer):
    explorer.store.change(n_reservoir=1600)
    explorer.store.open("co2", lambda: builtin_workspace("co2"))
    while explorer.store.screen.n_jobs:
        explorer.store.screen.settle(0.005)
        if explorer.store.experiment.workspace.data.name == "co2":
            assert "error rate" not in text_of(explorer)
    assert "NRMSE" in text_of(explorer)


@pytest.mark.parametrize("name", [name for name, c in CHOICES.items() if c.section == MAIN])
def test_both_ends_of_each_slider_give_a_result(explorer, name):
    for value in (CHOICES[name].options[0], CHOICES[name].options[-1]):
        explorer.store.change(**{name: value})
        explorer.store.screen.settle(60)
        error = kmesn.cross_validate(explorer.model, kmesn.load_data("digits")).error.mean()
        assert f"{float(error):.2%}" in text_of(explorer)
        assert 'role="alert"' not in text_of(explorer)


@pytest.mark.parametrize("seed", range(4))
def test_random_settings_give_a_result_or_a_plain_message_in_every_view(seed, caplog):
    rng = np.random.default_rng(seed)
    X = [rng.normal(size=(rng.integers(3, 40), 1 + seed % 2)) for _ in range(14)]
    y = [np.arange(14) % 2, rng.normal(size=14), [(x[:, 0] > 0).astype(int) for x in X], None][seed]
    series = kmesn.load_data(np.sin(np.arange(200) / 3), task="forecasting")
    explorer = kmesn.explore(series if y is None else (X, y))
    explorer.show_tabs()
    for _ in range(4):
        for name in rng.choice(list(explorer.store.experiment.values), 4):
            options = CHOICES[name].options
            options = list(options.values()) if isinstance(options, dict) else options[:15]
            explorer.store.change(**{name: options[rng.integers(len(options))]})
        for tab in explorer.param.tab.objects:
            explorer.tab = tab
            explorer.store.screen.settle(60)
            assert "Something went wrong" not in text_of(explorer), caplog.text
    explorer.close()


def test_large_data_shows_a_marked_estimate_before_the_exact_result():
    explorer = kmesn.explore(kmesn.simulate_door(70_000, n_test_frames=0))
    explorer.show_tabs()
    estimated = False
    while explorer.store.screen.n_jobs:
        explorer.store.screen.settle(0.002)
        estimated |= "Estimate from a sample. The exact" in text_of(explorer)
    assert estimated and "Estimate" not in text_of(explorer)
    explorer.close()


def test_hidden_views_compute_nothing(explorer):
    explorer.tab = "search"
    explorer.store.screen.settle(60)
    explorer.store.change(leakage=0.5)
    assert explorer.store.screen.n_jobs == 0


@pytest.mark.parametrize(
    ("preset", "hint"),
    [
        ("Defaults", "healthy"),
        ("Failure: saturated neurons", "Lower input scaling"),
        ("Failure: the echo never fades", "Lower spectral radius"),
        ("Failure: too slow to follow", "raise leakage"),
        ("Failure: dead neurons", "Raise spectral radius"),
    ],
)
def test_each_failure_preset_gets_its_own_hint(preset, hint):
    experiment = with_preset(kmesn.explore("door").store.experiment, preset)
    assert hint in diagnose(experiment.model, experiment.stages).hint


def test_presets_run_on_a_series():
    opening = kmesn.explore("co2").store.experiment
    for name in PRESETS:
        assert np.isfinite(with_preset(opening, name).validation().mse).all()


def test_every_option_survives_the_url():
    for name, choice in CHOICES.items():
        for value in (
            choice.options.values() if isinstance(choice.options, dict) else choice.options
        ):
            assert from_text(name, as_text(value)) == value


@pytest.mark.parametrize("name", ["co2", "digits"])
def test_whatever_tune_chooses_is_a_control(name):
    data = kmesn.load_data(name)
    tuned = kmesn.tune(data, n_reservoir=20, progress=False)
    shown = kmesn.explore(data, tuned).fit()
    assert shown.settings_ == pytest.approx(tuned.settings_ | {"n_clusters": shown.n_clusters})


def test_a_live_chart_starts_from_its_settings_and_refuses_unknown_ones():
    chart = plots.Lines("A ramp", "value")
    kmesn.live(chart, lambda leakage, n: {"ramp": leakage * np.arange(n)}, leakage=0.5, n=[3, 4])
    assert chart.figure.renderers[0].data_source.data["ys"][0].tolist() == [0, 0.5, 1]
    with pytest.raises(ValueError, match="no control 'n'"):
        kmesn.live(chart, dict, n=3)
