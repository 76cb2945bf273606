import tracemalloc

import numpy as np
import pytest
from scipy.signal import lfilter
from sklearn.linear_model import RidgeClassifier

from kmesn.data.door import simulate_door


@pytest.fixture(scope="module")
def door():
    return simulate_door()


def test_any_size_gives_labelled_uint8_frames():
    for seed, (total, length) in enumerate(np.random.default_rng(0).integers(1, 300, (15, 2))):
        data = simulate_door(total, length, n_test_frames=1, random_state=seed)
        lengths = [len(x) for x in data.X]
        assert sum(lengths) == total
        assert set(lengths[:-1]) <= {length}
        assert 0 < lengths[-1] <= length
        assert [len(y) for y in data.y] == lengths
        assert all(x.dtype == np.uint8 and x.shape[1] == 900 for x in data.X)
        assert set(np.concatenate(data.y)) <= set(data.class_names)
        assert data.X_test[0].shape == (1, 900)


def test_training_part_depends_on_the_seed_and_not_on_the_amount_asked_for():
    alone, longer = simulate_door(400, 200, 0), simulate_door(700, 200, 300)
    assert alone.X_test is None
    assert alone.y_test is None
    np.testing.assert_array_equal(alone.X, longer.X[:2])
    np.testing.assert_array_equal(alone.y, longer.y[:2])
    assert not np.array_equal(alone.X, simulate_door(400, 200, 0, random_state=1).X)


def test_test_part_repeats_no_training_film(door):
    assert len({x[0].tobytes() for x in door.X + door.X_test}) == 60
    assert len({y.tobytes() for y in door.y + door.y_test}) == 60


def test_adjacent_folds_hold_every_camera_and_class(door):
    for fold in np.array_split(np.arange(len(door.X)), 5):
        assert set(door.groups[fold]) == {0, 1, 2}
        assert set(np.concatenate([door.y[index] for index in fold])) == {0, 1, 2}


def test_door_passes_through_half_open(door):
    assert max(np.abs(np.diff(y)).max() for y in door.y) == 1


def test_a_wider_door_shows_more_of_the_bright_hall(door):
    frames, labels = np.concatenate(door.X).reshape(-1, 30, 30), np.concatenate(door.y)
    doorway = frames[:, 6:22, 12:20].mean(axis=(1, 2))
    closed, half_open, wide_open = (np.median(doorway[labels == label]) for label in range(3))
    assert closed + 20 < half_open < wide_open - 20


def test_cameras_see_the_room_from_different_places(door):
    def closed_door(indices):
        picture = np.median(np.concatenate([door.X[i][door.y[i] == 0] for i in indices]), axis=0)
        return picture / picture.mean()

    first, again, second = (closed_door(range(start, 30, 6)) for start in (0, 3, 1))
    assert np.abs(first - second).mean() > 4 * np.abs(first - again).mean()


def test_single_frames_leave_errors_and_long_averages_leave_more(door):
    def error(leakage):
        train, test = (
            np.concatenate([lfilter([leakage], [1, leakage - 1], x[:, ::7], axis=0) for x in X])
            for X in (door.X, door.X_test)
        )
        model = RidgeClassifier().fit(train, np.concatenate(door.y))
        return 1 - model.score(test, np.concatenate(door.y_test))

    assert 0.005 < error(1.0) < 0.08
    assert error(0.01) > 0.2


def test_long_films_need_little_memory_beyond_the_result():
    simulate_door(3, 1, 0)  # the rooms are traced once a process
    tracemalloc.start()
    simulate_door(16_200, 5400, 0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 16_200 * 900 + 5e6


@pytest.mark.parametrize(
    ("name", "value"),
    [("n_frames", 0), ("sequence_length", 2.5), ("n_test_frames", -1), ("random_state", None)],
)
def test_bad_setting_is_named(name, value):
    with pytest.raises(ValueError, match=name):
        simulate_door(**{name: value})
