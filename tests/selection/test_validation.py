"""One reservoir pass against naive refitting of each fold."""

from dataclasses import replace

import numpy as np
import pytest
import reference as ref
import xarray as xr
from sklearn import model_selection

import kmesn
from kmesn import Accumulative, KFold, SingleSplit, WalkForward, cross_validate, fit_cv

ALPHAS = [0.03, 1.0, 30.0]
SCHEMES = [
    SingleSplit(validation_size=0.25),
    KFold(3),
    KFold(4, validation_size=0.4),
    Accumulative(3),
    Accumulative(3, validation_size=0.3, min_train=0.4),
    WalkForward(3),
    WalkForward(3, validation_size=0.3, train_size=0.4),
]
CASES = [
    *((name, kind) for name in ref.TASKS[:2] for kind in ("frames", "pooled", "last")),
    *(
        (name, "frames")
        for name in ("frame labels", "frame values", "stream labels", "stream values")
    ),
]


def samples(twin, X, y, washout):
    """Features, desired outputs, and the sequence or step that each row belongs to."""
    kind, parts = twin.settings_["readout"], []
    for number, (x, r, target) in enumerate(zip(X, twin.transform(X), y, strict=True)):
        if kind == "frames":
            features = r[washout:]
        elif kind == "pooled":  # kept in single precision
            features = ref.pooled(r, r.shape[1], washout, 4).astype(np.float32)[None]
        else:
            features = np.append(r[-1], ref.inputs(twin, x)[-1].astype(np.float32))[None]
        target = target[washout:] if np.ndim(target) else np.full(len(features), target)
        unit = np.arange(len(features)) if len(X) == 1 else np.full(len(features), number)
        parts.append((features.astype(float), target, unit))
    features, targets, units = map(np.concatenate, zip(*parts, strict=True))
    labels = hasattr(twin, "classes_")
    return features, ref.one_hot(targets, twin.classes_) if labels else targets[:, None], units


def refitted(twin, X, y, pairs, alphas=ALPHAS):
    """Weights, MSE and error over (fold, alpha), by scikit-learn on the states of `twin`."""
    features, desired, units = samples(twin, X, y, twin.washout)
    found, pooled = [], twin.settings_["readout"] == "pooled"
    for train, validation in pairs:
        a, b = np.isin(units, train), np.isin(units, validation)
        for alpha in alphas:
            weights = ref.ridge(features[a], desired[a], alpha, pooled)
            outputs, true = ref.readout(features[b], weights), desired[b]
            mse = np.mean((outputs - true) ** 2)
            if not twin.per_frame_:
                outputs, true = (
                    np.array([part[units[b] == s].mean(axis=0) for s in validation])
                    for part in (outputs, true)
                )
            wrong = np.mean(outputs.argmax(axis=1) != true.argmax(axis=1))
            found.append((weights, mse, wrong if true.shape[1] > 1 else ref.nrmse(true, outputs)))
    return [
        np.reshape(c, (len(pairs), len(alphas), *np.shape(c[0]))) for c in zip(*found, strict=True)
    ]


def assert_final_models(model, X, y, cv, weights, scores, tolerance=1e-6):
    folds = np.arange(len(scores))
    for per_fold in (False, True):
        chosen = scores.argmin(axis=1) if per_fold else np.full(len(folds), scores.mean(0).argmin())
        own, alpha = weights[folds, chosen], np.take(ALPHAS, chosen).mean()
        expected = {
            "average": own.mean(axis=0),
            "best": own[scores[folds, chosen].argmin()],
            "retrain": model.variant(alpha=alpha).fit(X, y).output_weights_,
        }
        for final, readout in expected.items():
            fitted = fit_cv(model, X, y, cv, alphas=ALPHAS, final=final, alpha_per_fold=per_fold)
            ref.assert_close(fitted.output_weights_, readout, tolerance)


@pytest.mark.parametrize("margin", [0, 2], ids=["plain", "gap and washout"])
@pytest.mark.parametrize("scheme", SCHEMES, ids=repr)
@pytest.mark.parametrize(("name", "readout"), CASES)
def test_fast_validation_and_final_models_equal_refitting(name, readout, scheme, margin):
    (X, y), cv = ref.task(name), replace(scheme, gap=margin)
    model, stages = ref.estimator(name, readout=readout, washout=margin), kmesn.Stages(X, y)
    result = cross_validate(model, stages, cv=cv, alphas=ALPHAS)
    units = X[0][margin:] if len(X) == 1 else X
    pairs = list(cv.split(units, y if name == "sequence labels" else None))
    twin = fit_cv(model, stages, cv=cv, final="best")  # has the reservoir that the folds shared
    weights, mse, error = refitted(twin, X, y, pairs)
    np.testing.assert_allclose(result.mse, mse, rtol=1e-6)
    np.testing.assert_allclose(result.error, error, rtol=1e-6)
    if margin:
        assert_final_models(model, stages, None, cv, weights, mse)


@pytest.mark.parametrize("margin", [0, 9], ids=["plain", "gap and washout"])
@pytest.mark.parametrize("scheme", SCHEMES, ids=repr)
@pytest.mark.parametrize("channels", [1, 2])
def test_fast_forecast_validation_and_final_models_equal_refitting(channels, scheme, margin):
    # Whole numbers without scaling are exact in the engine's single precision.
    series = np.round(8 * ref.seasonal_series(160, channels, noise=0.1) - 40).reshape(160, -1)
    model = ref.estimator("series", season=None, window=4, washout=margin, scaling=None)
    cv, first = replace(scheme, gap=margin), max(margin, 3)
    result = cross_validate(model, series, cv=cv, alphas=ALPHAS)
    twin = fit_cv(model, series, cv=cv, final="best")
    features, weights = np.hstack([twin.transform(series)[0], ref.inputs(twin, series)]), []
    for fold, pair in enumerate(cv.split(series[first:-1])):
        train, validation = (first + part for part in pair)
        weights.append([ref.ridge(features[train], series[train + 1], alpha) for alpha in ALPHAS])
        for a, readout in enumerate(weights[-1]):
            twin.output_weights_, true = readout, series[validation + 1]
            forecast = twin.predict(len(true), series[: validation[0] + 1])
            expected = np.mean((forecast - true) ** 2), ref.nrmse(true, forecast)
            np.testing.assert_allclose([result.mse[fold, a], result.error[fold, a]], expected, 1e-6)
    assert_final_models(model, series, None, cv, np.array(weights), result.error.values)


@pytest.mark.parametrize("scheme", SCHEMES, ids=repr)
@pytest.mark.parametrize("name", ref.TASKS[:4])
def test_strict_validation_equals_fitting_each_fold_from_scratch(name, scheme):
    (X, y), model = ref.task(name), ref.estimator(name, alpha=1.0, washout=1, window=2)
    result = cross_validate(model, X, y, scheme, strict=True)
    assert result.attrs["inputs"] == "each fold"
    for fold, pair in enumerate(scheme.split(X, y if name == "sequence labels" else None)):
        train, validation = (([X[i] for i in part], [y[i] for i in part]) for part in pair)
        assert result.error[fold] == pytest.approx(model.fit(*train).error(*validation), rel=1e-4)


@pytest.mark.parametrize("name", ["sequence labels", "frame values"])
@pytest.mark.parametrize("kind", ["ShuffleSplit", "RepeatedKFold", "TimeSeriesSplit"])
def test_scikit_learn_splitters_and_their_pairs_work(name, kind):
    seed = {} if kind == "TimeSeriesSplit" else {"random_state": 0}
    (X, y), cv = ref.task(name), getattr(model_selection, kind)(n_splits=4, **seed)
    model, pairs = ref.estimator(name, readout="frames"), list(cv.split(X))
    for given in (lambda: cv, lambda: iter(pairs)):
        expected = refitted(fit_cv(model, X, y, given(), final="best"), X, y, pairs)[1]
        np.testing.assert_allclose(
            cross_validate(model, X, y, given(), alphas=ALPHAS).mse, expected, 1e-6
        )


def test_leave_one_out_equals_a_fold_for_each_sequence():
    data, model = ref.task("sequence labels"), ref.estimator("labels", readout="last", alpha=1)
    slow = cross_validate(model, *data, model_selection.LeaveOneOut())
    xr.testing.assert_allclose(cross_validate(model, *data, "loo").mean(), slow.mean())


CAUSAL = [scheme for scheme in SCHEMES if scheme.causal and scheme.n_splits > 1]


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize("scheme", CAUSAL, ids=repr)
@pytest.mark.parametrize("name", [*ref.TASKS, "stream labels", "stream values"])
def test_data_after_a_block_changes_nothing_in_its_result(name, scheme, strict):
    (X, y), model = ref.task(name), ref.estimator(name, window=3)
    before = cross_validate(model, X, y, scheme, strict=strict, predictions=True)
    for fold in (0, 1):
        block = before.sel(sample=before.sample_fold == fold)
        if name == "series":  # another season takes over
            changed = X.copy(), None
            changed[0][block.step.max().item() + 1 :] = (
                99 * ref.seasonal_series(period=7)[block.step.max().item() + 1 :]
            )
        elif len(X) == 1:
            end = block.step.max().item() + 1
            changed = (
                [np.vstack([X[0][:end], 99 - 9 * X[0][end:]])],
                [np.append(y[0][:end], y[0][end:][::-1])],
            )
        else:
            end = block.sequence.max().item() + 1
            changed = X[:end] + [99 - 9 * x for x in X[end:][::-1]], [*y[:end], *y[end:][::-1]]
        after = cross_validate(model, *changed, scheme, strict=strict)
        assert after.mse[fold] == pytest.approx(before.mse[fold].item(), rel=1e-6)
        assert after.mse[-1] != pytest.approx(before.mse[-1].item(), rel=1e-2)


def test_a_backward_run_is_refused_where_it_would_look_ahead():
    with pytest.raises(ValueError, match="looks ahead"):
        cross_validate(
            ref.estimator("labels", bidirectional=True), *ref.task("stream labels"), Accumulative()
        )


def test_the_test_split_changes_nothing_that_is_fitted():
    (X, y), model = ref.task("sequence labels"), ref.estimator("labels")
    fits = [
        fit_cv(
            model, kmesn.Dataset("simulated", "sequence_classification", X, y, *test), alphas=ALPHAS
        )
        for test in [(None, None), ([99 * x for x in X], y + 5)]
    ]
    np.testing.assert_array_equal(fits[0].centroids_, fits[1].centroids_)
    ref.assert_close(fits[0].output_weights_, fits[1].output_weights_, 1e-9)


def test_given_folds_never_start_a_forecast_inside_the_washout():
    series, model = ref.seasonal_series(), ref.estimator("series", season=12)
    for cv in (model_selection.KFold(4), [(np.arange(100, 300), np.arange(100))]):
        result = cross_validate(model, series, cv=cv, predictions=True)
        assert result.step.min() == 13
        assert result.error.max() < 0.3
    with pytest.raises(ValueError, match="washout=12"):
        cross_validate(model, series, cv=[(np.arange(10), np.arange(10, 50))])


def test_out_of_fold_predictions_give_the_reported_errors():
    X, y = ref.task("frame labels")
    result = cross_validate(ref.estimator("labels", washout=2), X, y, predictions=True)
    places = list(zip(result.sequence.values, result.step.values, strict=True))
    assert sorted(places) == [(s, t) for s, x in enumerate(X) for t in range(2, len(x))]
    assert result.actual.values.tolist() == [y[s][t] for s, t in places]
    wrong = (result.predicted != result.actual).groupby("sample_fold").mean()
    np.testing.assert_allclose(wrong, result.error)


def test_groups_stay_in_one_fold():
    groups = np.array(list("abcdef"))[np.arange(36) // 6]
    for name in ("sequence labels", "frame values"):
        result = cross_validate(
            ref.estimator(name), *ref.task(name), 3, groups=groups, predictions=True
        )
        assert len(set(zip(groups[result.sequence], result.sample_fold.values, strict=True))) == 6


@pytest.mark.parametrize("level", [0.1, 0.3, 0.7, 1.1])
def test_a_block_whose_targets_do_not_vary_has_no_nrmse(level):
    for name in ("stream values", "sequence values"):
        X, y = ref.task(name)
        targets = y[0] if len(X) == 1 else y
        targets[2 * len(targets) // 3 :] = level
        error = cross_validate(ref.estimator(name), X, y, 3).error
        assert np.isnan(error).values.tolist() == [False, False, True]


@pytest.mark.parametrize(
    ("cv", "message"),
    [
        (1, "at least 2"),
        (2.5, "cv must be"),
        ("five", "cv must be"),
        ([], "no folds"),
        ([([0, 1], [1, 2])], "validates on its training"),
        ([([0, 1], [36])], "outside"),
        ([([0, 1], [])], "needs indices"),
        (KFold(over="time"), "target for each frame"),
    ],
)
def test_bad_folds_are_refused_with_the_cause(cv, message):
    with pytest.raises(ValueError, match=message):
        cross_validate(ref.estimator("labels"), *ref.task("sequence labels"), cv)


def test_a_dataset_keeps_its_groups_apart_unless_told_otherwise():
    rng = np.random.default_rng(0)
    people = np.arange(24) % 4
    data = kmesn.Dataset(
        "people",
        "sequence_classification",
        list(rng.normal(size=(24, 5, 2))),
        np.arange(24) // 12,
        groups=people,
    )
    model = kmesn.ESNClassifier(n_reservoir=10)

    def people_in_each_fold(**options):
        found = kmesn.cross_validate(model, data, predictions=True, **options)
        return [len(set(people[part.sequence])) for _, part in found.groupby("sample_fold")]

    assert people_in_each_fold() == [1, 1, 1, 1]
    assert min(people_in_each_fold(groups=False)) > 1

    grouped = kmesn.Stages(data)
    scores = [kmesn.cross_validate(model, s, cv=4).mse for s in (grouped, grouped.grouped(None))]
    assert not np.allclose(*scores)


def test_the_best_strict_fold_is_a_plain_fit_on_its_training_part():
    model, (X, y) = ref.estimator("sequence labels"), ref.task("sequence labels")
    best = fit_cv(model, X, y, 3, final="best", strict=True)
    train, _ = list(KFold(3).split(X, y))[int(best.cv_results_.mse.argmin("fold"))]
    plain = model.variant().fit([X[s] for s in train], y[train])
    np.testing.assert_allclose(best.decision_function(X), plain.decision_function(X), atol=1e-4)
    with pytest.raises(ValueError, match="can't be averaged"):
        fit_cv(model, X, y, 3, final="average", strict=True)
