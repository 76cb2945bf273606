"""The estimators and searches within scikit-learn's own tools."""

import numpy as np
import pandas as pd
import pytest
import reference as ref
import sklearn
from sklearn import model_selection
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.utils import check_array, get_tags
from sklearn.utils.estimator_checks import check_estimator, parametrize_with_checks

import kmesn

VOWELS = kmesn.load_data("japanese_vowels")
SMALL = kmesn.ESNClassifier(n_reservoir=30)


class _OnTables:
    """scikit-learn's checks bring 2-D tables. Each row becomes a sequence of one frame."""

    def fit(self, X, y=None):
        return super().fit(_lifted(X), y)

    def _run_on(self, X, washout=0):
        return super()._run_on(_lifted(X), washout)

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = True
        return tags


def _lifted(X):
    return check_array(X, ensure_all_finite=False)[:, None]


class Classifier(_OnTables, kmesn.ESNClassifier):
    pass


class Regressor(_OnTables, kmesn.ESNRegressor):
    pass


class Features(_OnTables, kmesn.ESNFeatures):
    pass


def cannot_apply(estimator):
    reasons = {"check_n_features_in_after_fitting": "It refuses, but speaks of channels."}
    if not isinstance(estimator, Features):
        reasons["check_supervised_y_2d"] = "A column holds a target for each frame, of one frame."
        for check in ("check_transformer_general", "check_transformer_data_not_an_array"):
            reasons[check] = "Its transform gives an array for each sequence."
    return reasons


@parametrize_with_checks(
    [kind(n_reservoir=30) for kind in (Classifier, Regressor, Features)],
    expected_failed_checks=cannot_apply,
    xfail_strict=True,
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("name", ["ESNClassifier", "ESNRegressor", "ESNForecaster", "ESNFeatures"])
def test_the_tags_say_what_goes_in_and_check_estimator_finishes(name):
    model = getattr(kmesn, name)()
    assert get_tags(model).input_tags.three_d_array == (name != "ESNForecaster")
    assert {result["status"] for result in check_estimator(model)} == {"passed"}


def test_metadata_routing_gives_the_same_scores_and_passes_groups_on():
    X, y, groups = VOWELS.X, VOWELS.y, np.arange(270) % 6
    pipeline = make_pipeline(FunctionTransformer(), SMALL)
    search = kmesn.JointSearch(SMALL, grid={"leakage": [0.3]})

    def scores(**routed):
        grid = model_selection.GridSearchCV(pipeline, {"esnclassifier__leakage": [0.3]}, cv=3)
        return [
            clone(pipeline).fit(X, y).score(VOWELS.X_test, VOWELS.y_test),
            grid.fit(X, y).best_score_,
            *model_selection.cross_val_score(SMALL, X, y, cv=kmesn.KFold(3), **routed),
        ]

    plain = scores(groups=groups)
    with sklearn.config_context(enable_metadata_routing=True):
        assert scores(params={"groups": groups}) == plain and min(plain) > 0.8
        inner = make_pipeline(FunctionTransformer(), search).fit(X, y, groups=groups)[-1]
    grouped = kmesn.cross_validate(SMALL, X, y, groups=groups)
    np.testing.assert_allclose(inner.results_.mse[0], grouped.mse)


def test_a_search_is_a_classifier_or_regressor_as_its_estimator_is():
    search = kmesn.JointSearch(SMALL, grid={"leakage": [0.3]})
    assert is_classifier(search) and is_regressor(kmesn.JointSearch(kmesn.ESNRegressor()))
    for scoring in ("accuracy", "roc_auc_ovr"):
        ours, plain = (
            model_selection.cross_val_score(m, VOWELS.X, VOWELS.y, cv=3, scoring=scoring)
            for m in (search, SMALL)
        )
        assert list(ours) == list(plain) and ours.min() > 0.85


def test_scores_take_a_weight_for_each_sequence():
    weights, model = np.random.default_rng(0).random(370), clone(SMALL).fit(VOWELS)
    expected = accuracy_score(VOWELS.y_test, model.predict(VOWELS.X_test), sample_weight=weights)
    assert model.score(VOWELS.X_test, VOWELS.y_test, weights) == pytest.approx(expected)


def test_states_have_names_and_come_as_tables_on_request():
    model = clone(SMALL.variant(bidirectional=True).set_output(transform="pandas")).fit(VOWELS)
    (table,) = model.transform(VOWELS.X[:1])
    assert list(table.columns[[0, 30]]) == ["neuron0", "neuron0_backward"]
    np.testing.assert_allclose(table, ref.states(model, VOWELS.X[0]), atol=1e-4)


@pytest.mark.parametrize("readout", ["auto", "last", "frames"])
def test_an_esn_serves_as_the_feature_step_of_a_pipeline(readout):
    features = kmesn.ESNFeatures(n_reservoir=30, readout=readout)
    pipeline = make_pipeline(features, StandardScaler(), LogisticRegression(max_iter=500))
    pipeline.set_output(transform="pandas").fit(VOWELS.X, VOWELS.y)
    assert pipeline.score(VOWELS.X_test, VOWELS.y_test) > 0.8
    table = features.transform(VOWELS.X[:1])
    states = ref.states(features, VOWELS.X[0])[:, 7]
    name, value = {
        "auto": ("maximum_neuron7", states.max()),
        "last": ("last_neuron7", states[-1]),
        "frames": ("mean_neuron7", states.mean()),
    }[readout]
    assert isinstance(table, pd.DataFrame) and table[name][0] == pytest.approx(value, abs=1e-4)
