import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.metrics import confusion_matrix
from sklearn.preprocessing import scale

import kmesn
from kmesn.core.tasks import resolve
from kmesn.inspection import clips, frames, mistakes, reservoir
from kmesn.inspection.folds import describe_folds


@pytest.fixture(scope="module")
def vowels():
    return kmesn.Stages(kmesn.load_data("japanese_vowels"))


MODEL = kmesn.ESNClassifier(n_reservoir=30, n_clusters=8, readout="frames")


def test_clips_cover_each_frame_once(vowels):
    assert sorted(np.concatenate(clips.clips(vowels))) == list(range(4274))


def test_states_of_a_clip_are_those_of_the_fitted_model(vowels):
    rows = clips.clips(vowels)[2]
    expected = np.concatenate(MODEL.variant().fit(vowels).transform(vowels))[rows]
    np.testing.assert_allclose(
        reservoir.states_at(resolve(MODEL, vowels), vowels, rows), expected, atol=1e-5
    )


def test_eigenvalues_are_those_of_the_recurrent_weights(vowels):
    expected = np.linalg.eigvals(MODEL.variant().fit(vowels).recurrent_weights_)
    found = reservoir.eigenvalues(MODEL, vowels)
    np.testing.assert_allclose(np.sort(abs(found)), np.sort(abs(expected)), atol=1e-9)


def test_without_recurrence_an_impulse_decays_by_the_leakage(vowels):
    found = reservoir.diagnose(MODEL.variant(spectral_radius=0, leakage=0.2), vowels)
    np.testing.assert_allclose(found.impulse[1:10] / found.impulse[:9].values, 0.8, rtol=1e-3)
    assert int(found.dead.sum()) == 30 - 8


def test_confusion_and_its_examples_agree_with_scikit_learn(vowels):
    result = kmesn.cross_validate(MODEL, vowels, predictions=True)
    counts = mistakes.confusion(result)
    np.testing.assert_array_equal(counts, confusion_matrix(result.actual, result.predicted))
    true, predicted = np.argwhere(counts.values * (1 - np.eye(9)))[0]
    found = mistakes.examples(result, true, predicted)
    assert set(vowels.y[found.sequence]) == {true + 1} and set(found.predicted.values) == {
        predicted + 1
    }


def test_frame_map_is_principal_component_analysis():
    x = np.random.default_rng(0).normal(size=(300, 2)) @ [[1, 2, 0], [0, 1, 1]]
    found = frames.frame_map(MODEL, [x])
    np.testing.assert_allclose(abs(found.position), abs(PCA(2).fit_transform(scale(x))), atol=1e-4)


def test_nearest_frames_are_the_nearest(vowels):
    clusters = kmesn.describe_clusters(MODEL.variant(scaling=None), vowels)
    distances = np.square(np.concatenate(vowels.data.arrays) - clusters.centroid.values[3]).sum(
        axis=1
    )
    assert list(frames.nearest_rows(clusters, 3, 3)) == list(np.argsort(distances)[:3])


def test_profile_finds_constant_channels_and_outliers():
    X = list(np.random.default_rng(0).normal(size=(4, 50, 3)) * [1, 0, 1])
    X[2][7, 2] = 100
    found = frames.profile(X)
    assert list(found.constant) == [False, True, False]
    assert list(found.outliers) == [0, 0, 1] and list(found.outlying_frames) == [0, 0, 1, 0]


def test_folds_are_described_as_the_scheme_makes_them():
    x = np.random.default_rng(0).normal(size=(100, 1))
    found = describe_folds(
        kmesn.ESNRegressor(), [x], [x[:, 0]], kmesn.WalkForward(2, train_size=20, gap=10)
    )
    assert found.to_dataframe().values.tolist() == [
        [0, 0, 20, 0],
        [1, 35, 55, 0],
        [0, 30, 65, 1],
        [1, 65, 100, 1],
    ]
