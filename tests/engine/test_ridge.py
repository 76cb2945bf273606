import time

import numpy as np
import pytest
import reference as ref
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import LinearRegression, RidgeCV

from kmesn.engine import ridge
from kmesn.engine.gram import FoldGrams
from kmesn.engine.states import Block
from kmesn.engine.threads import engine_threads


def problem(n, f, seed=0):
    rng = np.random.default_rng(seed)
    features = 3 + rng.standard_normal((n, f)) * rng.uniform(0.1, 2, f)
    return features, features[:, :2] + rng.standard_normal((n, 2))


def gram(features, targets):
    z = np.hstack([features, np.ones((len(features), 1)), targets])
    return z.T @ z


@pytest.mark.parametrize("alphas", [[0.1], np.logspace(-3, 3, 7)], ids=["cholesky", "path"])
def test_gram_solution_and_its_error_match_scikit_learn(alphas):
    (features, targets), (unseen, true) = problem(80, 10), problem(30, 10, seed=1)
    weights = ridge.solve_gram(gram(features, targets), 10, np.array(alphas), 0).weights
    errors = ridge.mean_squared_error(gram(unseen, true), weights)
    for alpha, w, error in zip(alphas, weights, errors, strict=True):
        ref.assert_close(w, ref.ridge(features, targets, alpha), 1e-9)
        ref.assert_close(error, np.mean((ref.readout(unseen, w) - true) ** 2, axis=0), 1e-9)


def test_a_singular_matrix_without_ridge_gives_least_squares():
    features, targets = problem(50, 4)
    features = np.hstack([features, features[:, :2], np.zeros((50, 1))])
    (weights,) = ridge.solve_gram(gram(features, targets), 7, np.zeros(1), 0).weights
    expected = LinearRegression().fit(features, targets).predict(features)
    ref.assert_close(ref.readout(features, weights), expected)


@pytest.mark.parametrize("standardise", [False, True])
@pytest.mark.parametrize("shape", [(40, 6), (12, 30), (10, 10)])
def test_sample_solution_matches_scikit_learn(shape, standardise):
    features, targets = problem(*shape)
    (weights,) = ridge.solve_samples(features, targets, np.array([0.5]), standardise).weights
    ref.assert_close(weights, ref.ridge(features, targets, 0.5, standardise), 1e-9)


@pytest.mark.parametrize("shape", [(25, 6), (12, 30)])
def test_leave_one_out_equals_refitting_and_chooses_as_ridgecv(shape):
    features, targets = problem(*shape)
    solution = ridge.solve_samples(features, targets, np.array([np.nan]), False)
    candidates = np.logspace(-5, 2, 22) * features.var(axis=0).sum()
    assert solution.alphas[0] == pytest.approx(RidgeCV(candidates).fit(features, targets).alpha_)
    for i, left_out in enumerate(solution.left_out):
        rest = np.delete(features, i, 0), np.delete(targets, i, 0)
        ref.assert_close(
            left_out[0], ref.readout(features[i], ref.ridge(*rest, solution.alphas[0]))
        )


@settings(max_examples=50, deadline=None, derandomize=True, database=None)
@given(n_subsets=st.integers(1, 6), n_segments=st.integers(1, 20), seed=st.integers(0, 1000))
def test_each_subset_gets_the_gram_matrix_of_its_own_frames(n_subsets, n_segments, seed):
    rng = np.random.default_rng(seed)
    membership, segment_of = (
        rng.random((n_subsets, n_segments)) < 0.5,
        rng.integers(-1, n_segments, 60),
    )
    r, others = rng.random((60, 3), np.float32), rng.random((60, 2))
    grams = FoldGrams(membership, segment_of, 5)
    for a, b in [(0, 25), (25, 60)]:
        block = Block(np.array([0]), a, np.array([a]), np.array([0, b - a]), r[a:b])
        grams.add(block, lambda rows: others[rows])
    for i, members in enumerate(membership):
        z = np.hstack([r, others])[members[segment_of] & (segment_of >= 0)]
        np.testing.assert_allclose(grams.of_subsets(range(n_subsets))[i], z.T @ z, rtol=1e-12)
        np.testing.assert_allclose(grams.of_subsets(range(i, i + 1))[0], z.T @ z, rtol=1e-12)


def test_the_gram_matrix_has_the_same_bits_whichever_thread_is_late():
    states = np.random.default_rng(0).standard_normal((8000, 256), np.float32)
    block = Block(np.array([0]), 0, np.array([0]), np.array([0, len(states)]), states)

    def summed(n_threads):
        def ones(rows):
            time.sleep(0.1 * (rows[0] == 0))
            return np.ones((len(rows), 1))

        grams = FoldGrams(np.ones((1, 1), bool), np.zeros(len(states), int), 257)
        with engine_threads(n_threads):
            grams.add(block, ones)
        return grams.sums

    np.testing.assert_array_equal(summed(2), summed(1))


@pytest.mark.parametrize("noise", [0.1, 3, 100])
@pytest.mark.parametrize("alpha", [np.nan, 40.0])
def test_many_samples_need_an_eigendecomposition_only_to_choose_the_ridge(
    noise, alpha, monkeypatch
):
    """That takes seven times as long as a Cholesky factor, and would be most of a pooled fit."""
    rng = np.random.default_rng(0)
    features = rng.normal(size=(600, 30)) @ rng.normal(size=(30, 700)) + rng.normal(size=(600, 700))
    targets = features[:, :2] + noise * rng.normal(size=(600, 2))
    sizes, eigh = [], np.linalg.eigh
    monkeypatch.setattr(np.linalg, "eigh", lambda a: (sizes.append(len(a)), eigh(a))[1])
    found = ridge.solve_samples(features, targets, np.array([alpha]), False)
    assert sizes == [600] * int(np.isnan(alpha))
    path = np.logspace(-5, 2, 22) * features.var(axis=0).sum() if np.isnan(alpha) else [alpha]
    expected = RidgeCV(path, store_cv_results=True).fit(features, targets)
    assert found.alphas[0] == pytest.approx(expected.alpha_)
    np.testing.assert_allclose(found.weights[0, :-1], expected.coef_.T, atol=1e-7)
    assert np.square(found.left_out[:, 0] - targets).mean() == pytest.approx(-expected.best_score_)
