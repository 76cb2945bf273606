import numpy as np
import pandas as pd
import pytest
import reference as ref
from sklearn.exceptions import NotFittedError
from sklearn.metrics import r2_score

from kmesn import ESNClassifier, ESNRegressor, Stages, load_data

X, y = ref.labelled_sequences()
X_NEW, y_new = ref.labelled_sequences(seed=1)


def test_the_papers_readout_is_ridge_on_all_frames_with_summed_scores():
    model = ESNClassifier(n_reservoir=20, readout="frames", alpha=0.1, washout=3).fit(X, y)
    kept = [r[3:] for r in model.transform(X)]
    labels = np.repeat(y, list(map(len, kept)))
    weights = ref.ridge(np.concatenate(kept), ref.one_hot(labels, range(3)), 0.1)
    ref.assert_close(model.output_weights_, weights)
    summed = [ref.readout(r[3:], weights).sum(axis=0) for r in model.transform(X_NEW)]
    ref.assert_close(model.decision_function(X_NEW), summed)


def test_frame_regression_is_ridge_on_the_states_even_with_an_offset():
    targets = [np.column_stack([v, 1e8 - v]) for v in ref.frame_values(X)]
    model = ESNRegressor(n_reservoir=20, alpha=0.1, washout=2).fit(X, targets)
    r, true = (np.concatenate([a[2:] for a in part]) for part in (model.transform(X), targets))
    expected = ref.readout(r, ref.ridge(r, true, 0.1))
    predicted = np.concatenate([p[2:] for p in model.predict(X)])
    np.testing.assert_allclose(predicted, expected, rtol=0, atol=1e-5)
    assert model.score(X, targets) == pytest.approx(r2_score(true, expected))
    assert model.error(X, targets) == pytest.approx(ref.nrmse(true, expected))


@pytest.mark.parametrize("shape", [(36,), (36, 1), (36, 2)])
def test_sequence_regression_answers_in_the_shape_of_its_targets(shape):
    targets = np.array([x.mean(axis=0)[: np.prod(shape[1:], dtype=int)] for x in X]).reshape(shape)
    model = ESNRegressor(n_reservoir=30).fit(X, targets)
    assert model.predict(X_NEW).shape == shape
    assert model.score(X, targets) > 0.95


def test_auto_scaling_gives_the_drive_a_unit_root_mean_square():
    for init in ("kmeans", "random"):
        model = ESNClassifier(n_reservoir=30, input_init=init).fit(X, y)
        drive = np.concatenate([ref.inputs(model, x) for x in X]) @ model.input_weights_.T
        assert np.sqrt(np.mean(drive**2)) == pytest.approx(1, rel=1e-4)


def test_centroids_are_in_the_datas_units_and_can_be_given_back():
    data = [100 + 7 * x for x in X]
    model = ESNClassifier(n_reservoir=20, n_clusters=1).fit(data, y)
    ref.assert_close(model.centroids_[0], np.concatenate(data).mean(axis=0), 1e-5)
    model.set_params(n_clusters=9).fit(data, y)
    again = model.variant(input_init=model.centroids_).fit(data, y)
    ref.assert_close(again.decision_function(data), model.decision_function(data), 1e-4)


def test_unlabelled_data_moves_the_centroids_but_not_the_scaler():
    model = ESNClassifier(n_reservoir=20).fit(X, y, unlabelled=[x + 50 for x in X_NEW])
    assert 5 < (model.centroids_[:, 0] > 40).sum() < 15
    ref.assert_close(model.reservoir_.encoder.center, np.concatenate(X).mean(axis=0))


def test_predicting_changes_nothing_that_was_fitted():
    model = ESNClassifier(n_reservoir=20).fit(X, y)
    before = model.decision_function(X)
    model.score([1000 * x for x in X_NEW], y_new)
    model.set_params(leakage=1, readout="last", washout=3)
    np.testing.assert_array_equal(model.decision_function(X), before)


def test_columns_are_matched_by_name():
    tables = [pd.DataFrame(x, columns=["a", "b", "c"]) for x in X]
    model = ESNClassifier(n_reservoir=20).fit(
        [tables[0], *(t[["b", "c", "a"]] for t in tables[1:])], y
    )
    expected = ESNClassifier(n_reservoir=20).fit(X, y).decision_function(X)
    shuffled = [t.assign(extra=1.0)[["c", "extra", "a", "b"]] for t in tables]
    for data in (X, shuffled, Stages(shuffled), Stages([t[["c", "b", "a"]] for t in tables])):
        ref.assert_close(model.decision_function(data), expected)
    with pytest.raises(ValueError, match=r"lacks the channels \['b'\]"):
        model.predict([tables[0][["a", "c"]]])


@pytest.mark.parametrize(
    ("kind", "targets", "message"),
    [
        (ESNClassifier, None, "y is missing"),
        (ESNClassifier, np.array(1), "y is missing"),
        (ESNClassifier, y[:5], "36 sequences, but y has 5"),
        (ESNClassifier, np.zeros(36), "1 class"),
        (ESNClassifier, y + 0.5, "ESNRegressor"),
        (ESNClassifier, [1, "1", "b"] * 12, "mixes labels"),
        (ESNClassifier, [np.zeros(len(x) + 1) for x in X], "Sequence 0 has"),
        (ESNRegressor, ["a"] * 36, "ESNClassifier"),
    ],
)
def test_bad_targets_are_refused_with_the_cause(kind, targets, message):
    with pytest.raises(ValueError, match=message):
        kind().fit(X, targets)


@pytest.mark.parametrize(
    "bad",
    [
        {"n_reservoir": 0},
        {"n_reservoir": 2.5},
        {"n_clusters": 201},
        {"leakage": 0},
        {"alpha": -1},
        {"alpha": np.nan},
        {"spectral_radius": "high"},
        {"input_scaling": True},
        {"input_init": np.ones((2, 5))},
        {"scaling": "robust"},
        {"readout": "best"},
        {"random_state": -1},
    ],
    ids=lambda bad: next(iter(bad)),
)
def test_bad_settings_are_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        ESNClassifier(**bad).fit(X, y)


def test_prediction_needs_a_fit_and_the_same_channels():
    with pytest.raises(NotFittedError):
        ESNClassifier().predict(X)
    with pytest.raises(ValueError, match="3 channels, but this has 2"):
        ESNClassifier(n_reservoir=5).fit(X, y).predict([X[0][:, :2]])


def test_the_untuned_classifier_learns_from_a_dataset():
    data = load_data("digits")
    model = ESNClassifier().fit(data)
    assert model.score(data) > 0.95
    assert model.source_["frame_shape"] == [8, 8]


def test_text_labels_are_not_scored_against_numbers():
    with pytest.raises(ValueError, match="both as text"):
        ESNClassifier(n_reservoir=5).fit(X, y).score(X, y.astype(str))


def test_values_whose_squares_underflow_are_still_scaled():
    data = [1e-200 * x for x in X]
    assert ESNClassifier(n_reservoir=20).fit(data, y).score(data, y) > 0.9
