import numpy as np
import pytest
import reference as ref
from scipy import stats

from kmesn import compare, cross_validate, grow_clusters, matched

X, y = ref.task("frame labels")
MODEL = ref.estimator("labels", input_scaling=0.4)


def drive(model):
    u = np.concatenate([ref.inputs(model.fit(X, y), x) for x in X])
    return np.sqrt(np.mean((u @ model.input_weights_.T) ** 2))


def test_a_matched_model_drives_its_neurons_just_as_hard():
    basic = matched(MODEL, X, y, input_init="random")
    assert basic.input_scaling != pytest.approx(0.4, rel=0.1)
    assert drive(basic) == pytest.approx(drive(MODEL.variant()), rel=1e-4)


def test_a_comparison_pairs_its_seeds_and_gives_their_t_interval():
    result = compare(MODEL, X, y, 3, sizes=[6, 12], seeds=4).sel(n_reservoir=12)
    for kind, changes in [("basic", {"input_init": "random"}), ("sparse", {"n_clusters": 6})]:
        model = matched(MODEL, X, y, n_reservoir=12, random_state=2, **changes)
        expected = cross_validate(model, X, y, 3).error.mean().item()
        assert result.error.sel(kind=kind, seed=2) == pytest.approx(expected)
    dense, basic = result.sel(kind="dense"), result.sel(kind="basic")
    interval = stats.ttest_rel(dense.error.values, basic.error.values).confidence_interval()
    np.testing.assert_allclose([dense.low, dense.high], interval)
    errors = dense.error.values
    np.testing.assert_allclose([dense["min"], dense["mean"]], [errors.min(), errors.mean()])


@pytest.mark.parametrize("name", ["sequence values", "series"])
def test_a_comparison_can_score_a_test_split(name):
    model, data, test = ref.estimator(name), ref.task(name), ref.task(name, seed=1)
    test = test[:1] if name == "series" else test
    options = {"sizes": [16], "seeds": [5], "settings": {"dense": {"leakage": 1.0}}}
    result = compare(model, *data, test=test[0] if name == "series" else test, **options)
    expected = model.variant(random_state=5, leakage=1.0).fit(*data).error(*test)
    assert result.error.sel(kind="dense").item() == pytest.approx(expected)
    assert np.isnan(result.low).all()  # one seed gives no interval


def test_an_interrupted_comparison_keeps_its_finished_trials():
    def progress(done, _):
        if done == 4:
            raise KeyboardInterrupt

    with pytest.warns(UserWarning, match="keeping 4"):
        result = compare(MODEL, X, y, sizes=[8], seeds=3, progress=progress)
    assert result.attrs["interrupted"]
    assert result.error.count(["kind", "n_reservoir"]).values.tolist() == [3, 1, 0]


def test_growing_k_names_the_smallest_that_is_nearly_best():
    scores = grow_clusters(MODEL, X, y, 3, n_clusters=np.array([16, 1, 4, 8]), seeds=2)
    mean = scores.mean("seed").to_series()
    assert scores.attrs["enough"] == mean[mean <= 1.02 * mean.min()].index.min() > 1
    expected = cross_validate(matched(MODEL, X, y, n_clusters=4, random_state=1), X, y, 3)
    assert scores.sel(n_clusters=4, seed=1) == pytest.approx(expected.mse.mean().item())


@pytest.mark.parametrize("bad", [{"test": X}, {"kinds": ["deep"]}, {"seeds": 0}])
def test_bad_comparisons_are_refused(bad):
    with pytest.raises(ValueError, match=next(iter(bad))[:4]):
        compare(MODEL, X, y, **bad)
