import numpy as np
import pandas as pd
import pytest
import reference as ref
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.metrics import pairwise_distances_argmin_min

from kmesn import ESNClassifier, describe_clusters, elbow

FRAMES, BLOB = make_blobs(900, 10, centers=4, random_state=0)
X, y = np.split(FRAMES, 9), np.split(BLOB, 9)


def test_the_elbow_of_unlabelled_data_is_its_sse_and_finds_the_blobs():
    curve = elbow(X, [16, 1, 2, 3, 4, 6, 10], scaling=None)
    assert curve.attrs["suggested"] == 4
    assert curve.sel(n_clusters=1) == pytest.approx(900 * FRAMES.var(axis=0).sum(), rel=1e-4)
    centroids = ESNClassifier(n_clusters=6, scaling=None).fit(X, y).centroids_
    expected = np.square(pairwise_distances_argmin_min(FRAMES, centroids)[1]).sum()
    assert curve.sel(n_clusters=6) == pytest.approx(expected, rel=1e-4)


def test_clusters_are_described_by_the_frames_nearest_to_them():
    model = ESNClassifier(n_clusters=7, scaling=None).fit(X, y)
    result = describe_clusters(model, X, y)
    nearest = pairwise_distances_argmin_min(FRAMES, model.centroids_)[0]
    ref.assert_close(result.centroid[:, 0], model.centroids_)
    np.testing.assert_array_equal(result.assigned, nearest)
    np.testing.assert_array_equal(result["size"], np.bincount(nearest))
    np.testing.assert_array_equal(result["count"], pd.crosstab(nearest, BLOB))


def test_duplicate_centroids_are_marked():
    result = describe_clusters(ESNClassifier(input_init=FRAMES[[0, 1, 0]]), X)
    assert result.duplicate_of.values.tolist() == [-1, -1, 0]


@pytest.mark.parametrize("n_clusters", [5, [], [0], [2.5], [None], [901]], ids=str)
def test_bad_numbers_of_clusters_are_named(n_clusters):
    with pytest.raises(ValueError, match="n_clusters"):
        elbow(X, n_clusters)


def test_few_centroids_find_every_blob_whatever_the_seed():
    rng = np.random.default_rng(0)
    blobs = rng.normal(size=(6, 40)) * 0.6
    frames = blobs[rng.integers(6, size=3000)] + rng.normal(size=(3000, 40))
    best = KMeans(6, n_init=10, random_state=0).fit(frames).inertia_
    for seed in range(10):
        assert elbow([frames], [6], scaling=None, random_state=seed)[0] < 1.02 * best
