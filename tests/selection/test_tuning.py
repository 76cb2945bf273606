import itertools
import threading
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import reference as ref

import kmesn
from kmesn import Accumulative, AutoSearch, cross_validate, tune
from kmesn.engine.threads import interruptible
from kmesn.selection import tuning

X, y = ref.labelled_sequences()


@pytest.fixture(autouse=True)
def small_reservoirs(monkeypatch):
    monkeypatch.setattr(tuning, "_sizes", lambda *_: (10, 20))


@pytest.mark.parametrize("name", [*ref.TASKS, "stream labels"])
def test_tuning_recognises_the_task_and_returns_its_best_trial(name):
    data, fixed = ref.task(name), {"n_reservoir": 12}
    model = tune(*data, **fixed)
    assert type(model) is type(ref.estimator(name))
    results = model.search_results_
    best = results.isel(trial=results.score.argmin("trial"))
    for key in ("leakage", "spectral_radius", "input_scaling", "window"):
        assert model.settings_[key] == best[key]
    assert best.score < results.score[results.step == "start"].min()


def test_the_best_score_can_be_repeated_with_the_same_seed():
    model = kmesn.ESNClassifier()
    search, again = (AutoSearch(model, 3).fit(X, y) for _ in range(2))
    assert search.best_params_ == again.best_params_
    assert search.best_estimator_.n_reservoir == 20
    repeated = cross_validate(search.best_estimator_, X, y, 3)
    assert search.best_score_ == pytest.approx(repeated.mse.mean().item())


@pytest.mark.parametrize(
    ("name", "fixed"),
    [
        ("sequence labels", {"bidirectional": False, "leakage": 0.7, "input_scaling": 0.2}),
        ("sequence labels", {"input_init": "random", "readout": "frames", "alpha": 0.5}),
        ("sequence labels", {"n_clusters": 210, "readout": "last", "window": 1}),
        ("frame values", {"window": 2, "whitening": 0.5, "n_clusters": 4, "washout": 3}),
        ("series", {"season": 50, "n_reservoir": 10}),
        ("series", {"n_seasons": 12, "dilation": 30, "n_reservoir": 10}),
    ],
    ids=str,
)
def test_fixed_settings_are_kept(name, fixed):
    settings = tune(*ref.task(name), **fixed).settings_
    assert {key: settings[key] for key in fixed} == fixed


@pytest.mark.parametrize("name", ["sequence labels", "series"])
def test_given_centroids_are_kept(name):
    model = tune(*ref.task(name), input_init=np.eye(3), n_reservoir=10)
    np.testing.assert_allclose(model.centroids_, np.eye(3), atol=1e-5)


def test_a_constant_series_gives_nothing_to_tune_on():
    with pytest.raises(ValueError, match="No validation block varies"):
        tune(np.ones(60))


ODD = {
    "two sequences": (X[:2], y[:2], {}),
    "a class of one": (X[:4], y[:4], {}),
    "single frames": ([x[:1] for x in X], y, {}),
    "constant": ([np.ones((5, 2))] * 6, y[:6], {}),
    "two distinct frames": ([np.full((9, 1), label % 2) for label in y], y, {}),
    "one channel without level": ([x[:, :1] for x in X], y, {"remove_level": True}),
    "groups": (X, y, {"groups": np.arange(36) // 18}),
    "no looking ahead": (*ref.task("stream labels"), {"cv": Accumulative(2)}),
    "few frames at first": ([np.ones((9, 3))] * 18 + X[18:], y, {"cv": Accumulative(2)}),
    "short series": (ref.seasonal_series(24), None, {"n_reservoir": 10}),
    "a constant channel": (ref.seasonal_series(60, 2) * [0, 1], None, {"n_reservoir": 10}),
    "one step ahead": (ref.seasonal_series(100), None, {"n_reservoir": 10, "horizon": 1}),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ODD)
def test_tiny_and_odd_data_is_tuned(name):
    data, targets, options = ODD[name]
    assert np.isfinite(tune(data, targets, **options).output_weights_).all()


def test_a_time_budget_cuts_the_search_short(monkeypatch):
    monkeypatch.setattr(tuning, "time", SimpleNamespace(monotonic=itertools.count().__next__))
    counts = [tune(X, y, time_budget=t).search_results_.sizes["trial"] for t in (0.1, 8, None)]
    assert 1 == counts[0] < counts[1] < counts[2]
    with pytest.raises(ValueError, match="time_budget"):
        tune(X, y, time_budget=0)


def test_a_stop_while_the_finalists_grow_keeps_the_best_small_model(monkeypatch):
    stop, settings = threading.Event(), tuning._absolute

    def stop_at_size(*arguments):
        if arguments[-1]["n_reservoir"] == 20:
            stop.set()
        return settings(*arguments)

    monkeypatch.setattr(tuning, "_absolute", stop_at_size)
    with interruptible(stop):
        search = AutoSearch(kmesn.ESNClassifier()).fit(X, y)
    assert search.interrupted_
    assert search.best_score_ == search.results_.score.min()


def test_a_table_of_fractions_is_a_regression_task():
    table = pd.DataFrame({"a": y + 0.5, "b": 2.0 * y})
    assert tune(X, table, n_reservoir=5).predict(X).shape == (36, 2)
