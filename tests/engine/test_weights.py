import numpy as np
import pytest
from sklearn.cluster import MiniBatchKMeans
from sklearn.datasets import load_digits, make_blobs
from sklearn.metrics import pairwise_distances_argmin_min

from kmesn.engine import centroids, weights


@pytest.mark.parametrize("n", [1, 2, 5, 11, 64, 65, 150, 300])
def test_recurrent_weights_have_unit_radius_and_ten_sources(n):
    for seed in range(3):
        matrix = weights.as_matrix(*weights.recurrent_weights(n, seed), n)
        assert np.abs(np.linalg.eigvals(matrix)).max() == pytest.approx(1, abs=1e-5)
        assert ((matrix != 0).sum(axis=1) == min(n, 10)).all()


@pytest.mark.parametrize("n_inputs", [1, 4, 30])
def test_random_input_weights_use_all_inputs_and_ten_for_each_neuron(n_inputs):
    matrix = weights.random_input_weights(300, n_inputs, 0)
    assert ((matrix != 0).sum(axis=1) == min(n_inputs, 10)).all()
    assert (matrix != 0).sum(axis=0).min() > 60
    assert -1 <= matrix.min() < -0.9 < 0.9 < matrix.max() <= 1


def fitted(frames, k):
    frames, rng = frames.astype(np.float32), np.random.default_rng(0)
    return centroids.fit_centroids(lambda rows: frames[rows], np.arange(len(frames)), k, rng)


@pytest.mark.parametrize("k", [10, 50])
def test_centroids_are_as_good_as_scikit_learns(k):
    frames = load_digits().data
    sse = np.square(pairwise_distances_argmin_min(frames, fitted(frames, k))[1]).sum()
    peers = [MiniBatchKMeans(k, random_state=seed).fit(frames).inertia_ for seed in range(3)]
    assert sse < 1.05 * np.mean(peers)


def test_separate_blobs_are_found_far_from_the_origin():
    frames, _, centres = make_blobs(3000, 8, centers=6, random_state=0, return_centers=True)
    found = fitted(frames + 1e4, 6)
    assert pairwise_distances_argmin_min(centres + 1e4, found)[1].max() < 0.5
    clusters, distances = centroids.assign((frames + 1e4).astype(np.float32), found)
    expected = pairwise_distances_argmin_min(frames, found.astype(float) - 1e4)
    np.testing.assert_array_equal(clusters, expected[0])
    np.testing.assert_allclose(distances, expected[1] ** 2, atol=0.05)


def test_rare_distinct_frames_each_get_a_centroid():
    frames = np.zeros((5000, 1))
    frames[[7, 4000], 0] = 1, 2
    np.testing.assert_allclose(np.sort(fitted(frames, 10)[:, 0]), [0, 1, 2], atol=1e-5)
