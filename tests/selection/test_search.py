import threading

import numpy as np
import pytest
import reference as ref
from sklearn.base import clone

from kmesn import (
    ESNClassifier,
    JointSearch,
    SequentialSearch,
    cross_validate,
    fit_cv,
    load_data,
    space_around,
)
from kmesn.engine.threads import Stopped, interruptible

DATA, MODEL = ref.task("sequence labels"), ref.estimator("labels", readout="frames")
SETTINGS = ["input_scaling", "spectral_radius", "leakage", "bias_scaling", "alpha"]


@pytest.mark.parametrize("name", ["sequence labels", "frame values", "series"])
def test_the_papers_search_takes_321_steps_and_clusters_once(name, stage_calls):
    model, data, progress = ref.estimator(name), ref.task(name), []
    search = SequentialSearch(model, 3, progress=lambda *now: progress.append(now)).fit(*data)
    assert sorted(stage_calls) == ["fit_centroids", "fit_scaler", "project", "recurrent_weights"]
    assert progress[-1] == (321, 321)
    trials = search.results_[[*SETTINGS, "step", "score"]].to_dataframe()
    assert trials.groupby("step", sort=False).size().tolist() == [200, 50, 21, 50]
    assert set(trials.bias_scaling[:250]) == {0}
    assert set(trials.leakage[:200]) == {0.1 if name == "sequence labels" else 1}
    for start, stop, varied in [
        (200, 250, "leakage"),
        (250, 271, "bias_scaling"),
        (271, 321, "alpha"),
    ]:
        kept = trials[[key for key in SETTINGS if key != varied]]
        assert (kept[start:stop] == kept.loc[trials.score[:start].idxmin()]).all(axis=None)
    assert search.best_score_ == pytest.approx(trials.score.min())
    best = model.variant(**search.best_params_)
    scores = cross_validate(best, *data, 3)["error" if name == "series" else "mse"]
    assert search.best_score_ == pytest.approx(scores.mean().item())
    ref.assert_close(search.best_estimator_.output_weights_, best.fit(*data).output_weights_)


def test_settings_chosen_by_validation_reach_five_percent_on_japanese_vowels():
    data = load_data("japanese_vowels")
    search = SequentialSearch(ESNClassifier(n_reservoir=50, readout="frames"), refit=False)
    large = search.estimator.variant(**search.fit(data).best_params_, n_reservoir=400)
    model = fit_cv(large, data, alphas=np.logspace(-5, 1, 13))
    assert model.error(data.X_test, data.y_test) <= 0.05


@pytest.mark.parametrize("name", ref.TASKS)
@pytest.mark.parametrize(
    "options",
    [
        {"n_iter": 4},
        {"grid": {"leakage": [0.2, 1.0], "alpha": [0.01, 1.0, "auto"]}},
        {"space": {"n_clusters": [2, None], "input_init": ["kmeans", "random"]}, "n_iter": 6},
        {"grid": [{"leakage": [0.5]}, {"bias_scaling": [0.5]}]},
    ],
    ids=["draws", "grid", "lists", "two grids"],
)
def test_each_trial_scores_what_cross_validation_does(name, options):
    model, data = ref.estimator(name), ref.task(name)
    results = clone(JointSearch(model, 3, **options)).fit(*data).results_
    names = [key for key in results if key in model.get_params()]
    for trial, row in results[names].to_dataframe().iterrows():
        params = {k: int(v) if k == "n_clusters" else v for k, v in row.dropna().items()}
        expected = cross_validate(model.variant(**params), *data, 3)
        np.testing.assert_allclose(results.mse[trial], expected.mse, rtol=1e-5)


def test_ridge_values_share_their_states_and_can_differ_by_fold(monkeypatch):
    from kmesn.engine import states

    passes, run, alphas = [], states.run, [1e-4, 1e-2, 1.0]
    monkeypatch.setattr(states, "run", lambda *args: (passes.append(1), run(*args))[1])
    options = {"final": "average", "alpha_per_fold": True}
    search = JointSearch(MODEL, grid={"alpha": alphas, "leakage": [0.1, 1.0]}, **options).fit(*DATA)
    assert len(passes) == 2 + 1
    best = MODEL.variant(leakage=search.best_params_["leakage"])
    expected = fit_cv(best, *DATA, alphas=alphas, **options)
    assert search.best_score_ == pytest.approx(expected.cv_results_.mse.min("alpha").mean().item())
    ref.assert_close(search.best_estimator_.output_weights_, expected.output_weights_)


@pytest.mark.filterwarnings("ignore:Interrupted")
@pytest.mark.parametrize("how", ["Ctrl-C", "stop event"])
def test_an_interrupted_search_keeps_its_finished_trials(how):
    stop, full = threading.Event(), JointSearch(MODEL, n_iter=30).fit(*DATA)

    def progress(done, _):
        if done == 7:
            stop.set()
            if how == "Ctrl-C":
                raise KeyboardInterrupt

    with interruptible(stop if how == "stop event" else None):
        search = JointSearch(MODEL, n_iter=30, progress=progress).fit(*DATA)
    assert search.interrupted_ and not full.interrupted_
    np.testing.assert_allclose(search.results_.score, full.results_.score[:7])
    assert (
        search.best_estimator_.leakage
        == full.results_.leakage[full.results_.score[:7].argmin("trial")]
    )


def test_a_search_that_is_stopped_before_its_first_trial_says_so():
    stop = threading.Event()
    stop.set()
    with pytest.raises(Stopped), interruptible(stop):
        JointSearch(MODEL).fit(*DATA)


@pytest.mark.filterwarnings("error")
def test_a_diverging_forecast_scores_as_bad():
    series = np.append(1.5 ** np.arange(30), np.random.default_rng(0).random(600))
    grid = {"alpha": [0, 1e12], "input_scaling": [0, 1e12], "spectral_radius": [0, 100]}
    cv = [(np.arange(30), np.arange(100, 600))]
    search = JointSearch(ref.estimator("series", season=None, window=1), cv, grid=grid).fit(series)
    assert np.isfinite(search.results_.score).all()
    assert search.results_.score.max() > 1e6 * search.best_score_


def test_forecasters_with_different_lags_share_their_folds():
    grid = {"season": [None, 12, 36], "window": [1, 5]}
    search = JointSearch(ref.estimator("series"), 3, grid=grid).fit(ref.seasonal_series())
    assert search.base_estimator_.washout == 36


@pytest.mark.parametrize(
    ("search", "message"),
    [
        (JointSearch(MODEL, grid={"speed": [1]}), "no setting 'speed'"),
        (JointSearch(MODEL, grid={"leakage": [0.5, 2]}), "leakage"),
        (JointSearch(MODEL, grid={}, space={}), "not both"),
        (JointSearch(MODEL, n_iter=0), "n_iter"),
        (JointSearch(MODEL, scoring="accuracy"), "scoring"),
        (JointSearch(MODEL, n_iter=1, final="mean", refit=False), "final"),
        (SequentialSearch(MODEL, n_iter=(1, 1)), "n_iter"),
        (SequentialSearch(MODEL, n_iter=20), "n_iter"),
    ],
)
def test_bad_searches_are_refused(search, message):
    with pytest.raises(ValueError, match=message):
        search.fit(*DATA)


def test_a_sequential_search_draws_from_the_space_that_it_is_given():
    X, y = np.random.default_rng(0).normal(size=(20, 6, 2)), np.arange(20) % 2
    search = SequentialSearch(
        ESNClassifier(n_reservoir=10), n_iter=(30, 2, 2, 2), space=space_around(600)
    ).fit(X, y)
    scalings = search.results_.input_scaling
    assert 20 <= scalings.min() < 600 < scalings.max() <= 18_000
    assert search.params_of(int(search.results_.score.argmin("trial"))) == search.best_params_
