"""Faults that users meet in other ESN libraries."""

import gc
import pickle
import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import reference as ref
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from kmesn import ESNClassifier, ESNForecaster, JointSearch, cross_validate
from kmesn.engine.threads import engine_threads

X, y = ref.labelled_sequences()
X_NEW, y_new = ref.labelled_sequences(seed=1)


@pytest.fixture(params=["frames", "pooled", "last"])
def model(request):
    return ESNClassifier(n_reservoir=30, readout=request.param)


@pytest.mark.parametrize(
    "labels", [list(range(1, 10)), [-1, 1], [3, 7], ["a", "b"], ["1", "2"], [False, True]], ids=str
)
def test_labels_come_back_as_they_were_given(model, labels):
    data, numbers = ref.labelled_sequences(n=54, n_classes=len(labels), noise=0.1)
    given = [labels[number] for number in numbers]
    predicted = model.variant(n_reservoir=100).fit(data, given).predict(data).tolist()
    assert predicted == given
    assert {type(label) for label in predicted} == {type(labels[0])}


@pytest.mark.parametrize("labels", [[3, 7], ["1", "2"], [False, True]], ids=str)
def test_frame_labels_come_back_as_they_were_given(labels):
    given = [[labels[int(value > 0)] for value in x[:, 0]] for x in X]
    predicted = ESNClassifier(n_reservoir=30, leakage=1).fit(X, given).predict(X)
    assert list(map(len, predicted)) == list(map(len, X))
    assert np.concatenate(predicted).dtype == np.array(labels).dtype
    assert np.mean(np.concatenate(predicted) == np.concatenate(given)) > 0.9


@pytest.mark.parametrize("n_rare", [45, 5])
def test_both_of_two_classes_are_predicted(model, n_rare):
    data, labels = ref.labelled_sequences(n=90, n_classes=2)
    kept = np.flatnonzero((labels == 0) | (np.arange(90) < 2 * n_rare))
    model.fit([data[i] for i in kept], labels[kept])
    unseen, true = ref.labelled_sequences(n_classes=2, seed=1)
    predicted = model.predict(unseen)
    assert min(np.mean(predicted[true == label] == label) for label in (0, 1)) > 0.8
    np.testing.assert_array_equal(model.decision_function(unseen) > 0, predicted == 1)


def test_plain_lists_of_any_length_work(model):
    lists = [[[sign, 0.1 * t] for t in range(n)] for n in (1, 7, 29) for sign in (-1, 1)]
    assert model.fit(lists, [0, 1] * 3).predict(lists).tolist() == [0, 1] * 3
    long, labels = ref.labelled_sequences(lengths=(20, 20))
    assert np.isfinite(model.fit(long, labels).decision_function([x[:3] for x in long])).all()


def test_scores_do_not_depend_on_what_else_is_predicted(model):
    a, b = np.tile(X_NEW[0], (9, 1)), X_NEW[1]
    alone = model.fit(X, y).decision_function([b])[0]
    model.predict([a])
    for batch, place in [([b], 0), ([b], 0), ([a, b], 1), ([a] * 40 + [b, a], 40)]:
        ref.assert_close(model.decision_function(batch)[place], alone, 1e-4)


def test_data_sorted_by_class_gets_stratified_folds_of_whole_sequences(model):
    order = np.argsort(y, kind="stable")
    result = cross_validate(model, [X[i] for i in order], y[order], cv=5, predictions=True)
    for fold, (_, validation) in enumerate(StratifiedKFold(5).split(order, y[order])):
        np.testing.assert_array_equal(result.sequence[result.sample_fold == fold], validation)
    assert result.error.mean() < 0.1


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("name", ["frame labels", "frame values"])
def test_nan_and_inf_are_located_and_the_model_stays_usable(name, bad):
    data, targets = ref.task(name)
    model = ref.estimator(name).fit(data, targets)
    before = np.concatenate(model.predict(data))
    bad_data, bad_targets = [x.copy() for x in data], [t.astype(float) for t in targets]
    bad_data[4][6, 1] = bad_targets[4][6] = bad
    for call in (model.fit, model.score, model.error):
        with pytest.raises(ValueError, match=r"X holds.*sequence 4 at step 6"):
            call(bad_data, targets)
        with pytest.raises(ValueError, match=r"y holds.*sequence 4 at step 6"):
            call(data, bad_targets)
    np.testing.assert_array_equal(np.concatenate(model.predict(data)), before)


@pytest.mark.parametrize("missing", [np.nan, None, pd.NA])
def test_a_missing_text_label_does_not_become_a_class(missing):
    with pytest.raises(ValueError, match="sequence 2"):
        ESNClassifier().fit(X[:4], ["a", "b", missing, "a"])
    with pytest.raises(ValueError, match="sequence 1 at step 1"):
        ESNClassifier().fit([X[0][:2], X[1][:2]], [["a", "b"], ["a", missing]])


def test_impossible_settings_are_named(model):
    with pytest.raises(ValueError, match="washout"):
        model.variant(washout=min(map(len, X))).fit(X, y)
    with pytest.raises(ValueError, match=r"cv.*6 sequences"):
        cross_validate(model, X[:6], y[:6], cv=7)
    with pytest.raises(ValueError, match=r"n_clusters=5.*2 distinct"):
        model.variant(n_clusters=5).fit([np.zeros((9, 2)), np.ones((9, 2))], [0, 1])


EXTREMES = [
    {"n_reservoir": 1},
    {"n_reservoir": 2},
    {"n_reservoir": 5},
    {"spectral_radius": 0},
    {"spectral_radius": 2},
    {"alpha": 0},
    {"alpha": 0, "spectral_radius": 0, "bias_scaling": 0, "n_clusters": 3},
    {"input_scaling": 0, "bias_scaling": 0},
    {"input_scaling": 0, "leakage": 1, "spectral_radius": 0},
    {"input_init": np.ones((4, 3))},
    {"input_init": np.zeros((4, 3)), "scaling": None, "normalize_centroids": True},
]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("options", EXTREMES, ids=lambda options: "-".join(options))
def test_extreme_settings_and_a_constant_channel_give_finite_results(model, options):
    data = [x * [1, 0, 1] + [0, 0.1, 0] for x in X]
    model = model.variant(**options)
    assert np.isfinite(model.fit(data, y).decision_function(data)).all()
    assert np.isfinite(cross_validate(model, data, y).to_dataarray()).all()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("options", EXTREMES, ids=lambda options: "-".join(options))
def test_extreme_forecasters_and_a_constant_channel_give_finite_results(options):
    series = ref.seasonal_series(channels=3) * [1, 0, 1] + [0, 0.1, 0]
    model = ESNForecaster(**{"n_reservoir": 20, "season": None} | options)
    assert np.isfinite(model.fit(series).predict(30)).all()
    assert np.isfinite(cross_validate(model, series).to_dataarray()).all()


@pytest.mark.parametrize(("scale", "offset"), [(1, 1e8), ([1e-9, 1, 1e9], 0)])
def test_offsets_and_units_change_nothing(model, scale, offset):
    expected = model.fit(X, y).decision_function(X_NEW)
    model.fit([x * scale + offset for x in X], y)
    scores = model.decision_function([x * scale + offset for x in X_NEW])
    np.testing.assert_array_equal(scores.argmax(axis=1), expected.argmax(axis=1))
    ref.assert_close(scores, expected, 0.01)


def test_a_seed_gives_the_same_model_in_another_process(tmp_path):
    model, path = ESNClassifier(n_reservoir=100, random_state=3), tmp_path / "exchange"
    path.write_bytes(pickle.dumps((model, X, y)))
    code = (
        "import pathlib, pickle, sys; path = pathlib.Path(sys.argv[1]);"
        "model, X, y = pickle.loads(path.read_bytes());"
        "path.write_bytes(pickle.dumps(model.fit(X, y)))"
    )
    subprocess.run([sys.executable, "-c", code, path], check=True)
    assert_same_model(pickle.loads(path.read_bytes()), model.fit(X, y))


def test_a_seed_gives_the_same_model_on_one_and_two_threads(model):
    data, fits = ref.labelled_sequences(n=150), []
    for n_threads in (1, 2):
        with engine_threads(n_threads):
            fits.append(clone(model).fit(*data))
    assert_same_model(*fits)


def assert_same_model(a, b):
    for name in ("input_weights_", "recurrent_weights_", "bias_"):
        ref.assert_close(getattr(a, name), getattr(b, name))
    ref.assert_close(a.decision_function(X_NEW), b.decision_function(X_NEW), 1e-4)


@pytest.mark.parametrize("init", ["kmeans", "random"])
@pytest.mark.parametrize(
    ("change", "factors"),
    [
        ({"input_scaling": 2}, (2, 1, 1)),
        ({"spectral_radius": 0.45}, (1, 0.5, 1)),
        ({"bias_scaling": 0}, (1, 1, 0)),
        ({"leakage": 1, "leakage_spread": 5, "alpha": 3, "bidirectional": True}, (1, 1, 1)),
        ({"n_clusters": 5, "window": 2}, (None, 1, 1)),
    ],
)
def test_one_setting_leaves_the_other_draws_alone(init, change, factors):
    base = ESNClassifier(n_reservoir=80, input_init=init, input_scaling=1).fit(X, y)
    other = base.variant(**change).fit(X, y)
    for name, factor in zip(
        ("input_weights_", "recurrent_weights_", "bias_"), factors, strict=True
    ):
        if factor is not None:
            np.testing.assert_allclose(getattr(other, name), factor * getattr(base, name))


@pytest.mark.parametrize("name", ref.TASKS)
def test_clone_and_pickle_work(name):
    model, question = ref.estimator(name, leakage=0.5), 5 if name == "series" else X_NEW
    settings, expected = model.get_params(), np.hstack(model.fit(*ref.task(name)).predict(question))
    assert clone(model).get_params() == settings
    for copy in (clone(model).fit(*ref.task(name)), pickle.loads(pickle.dumps(model))):
        ref.assert_close(np.hstack(copy.predict(question)), expected)


def test_pipelines_and_scikit_learns_validation_work(model):
    negate = FunctionTransformer(lambda data: [-x for x in data])
    assert make_pipeline(negate, model).fit(X, y).score(X_NEW, y_new) > 0.9
    assert cross_val_score(model, X, y, cv=3, error_score="raise").mean() > 0.9
    assert cross_val_score(model, X, y, cv=3, scoring="roc_auc_ovr").mean() > 0.9


def test_grid_search_works_in_two_processes():
    grid = {"input_scaling": [0, 0.3]}
    search = GridSearchCV(ESNClassifier(n_reservoir=30), grid, n_jobs=2, error_score="raise")
    assert search.fit(X, y).best_params_ == {"input_scaling": 0.3}


@pytest.mark.parametrize("name", ["sequence labels", "frame labels"])
def test_probabilities_are_shares_that_agree_with_the_labels(name):
    model, unseen = ref.estimator(name).fit(*ref.task(name)), [*X_NEW, 1e6 * X_NEW[0]]
    shares = np.vstack(model.predict_proba(unseen))
    assert shares.min() >= 0
    np.testing.assert_allclose(shares.sum(axis=1), 1)
    np.testing.assert_array_equal(shares.argmax(axis=1), np.hstack(model.predict(unseen)))


def test_memory_stays_flat_over_hundreds_of_trials():
    used = {}

    def note(done, _):
        if done in (50, 250):
            gc.collect()
            used[done] = tracemalloc.get_traced_memory()[0]

    model = ESNClassifier(n_reservoir=60, readout="frames")
    cross_validate(model, X, y)
    tracemalloc.start()
    try:
        JointSearch(model, cv=2, n_iter=250, progress=note).fit(X, y)
    finally:
        tracemalloc.stop()
    one_trials_states = sum(map(len, X)) * 60 * 4
    assert used[250] - used[50] < 15 * one_trials_states
