import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.integrate import solve_ivp
from scipy.io import loadmat
from sklearn.datasets import load_digits

from kmesn.data import load_data
from kmesn.data.builtin import BUILTIN, integrate_mackey_glass


@pytest.mark.parametrize("name", BUILTIN)
def test_every_set_loads_by_name_with_a_test_part(name):
    data = load_data(name)
    assert data.name == name
    assert ("simulated" in data.description.lower()) == (name in ("door", "mackey_glass"))
    assert data.X_test
    assert len({x.shape[1:] for x in data.X + data.X_test}) == 1
    assert all(x.ndim == 2 and np.isfinite(x).all() for x in data.X + data.X_test)


def test_japanese_vowels_has_the_published_counts():
    data = BUILTIN["japanese_vowels"]()
    assert (len(data.X), len(data.X_test)) == (270, 370)
    assert [sum(map(len, X)) for X in (data.X, data.X_test)] == [4274, 5687]
    assert np.bincount(data.y).tolist() == [0] + [30] * 9
    assert data.X[0][0, :2].tolist() == [1.860936, -0.207383]


@pytest.mark.skipif("KMESN_DATA" not in os.environ, reason="KMESN_DATA is not set")
def test_japanese_vowels_equals_the_papers_standardised_copy():
    data = BUILTIN["japanese_vowels"]()
    copy = loadmat(Path(os.environ["KMESN_DATA"], "paper", "JpVow.mat"))
    for X, y, part in ((data.X, data.y, ""), (data.X_test, data.y_test, "te")):
        np.testing.assert_array_equal(y, copy[f"Y{part}"].ravel())
        ours = np.ma.masked_equal(np.concatenate(X), 0)  # that copy leaves exact zeros alone
        ours = ((ours - ours.mean(axis=0)) / ours.std(axis=0, ddof=1)).filled(0)
        in_sequence = np.arange(copy[f"X{part}"].shape[1]) < copy[f"X{part}_len"].reshape(-1, 1)
        assert [len(x) for x in X] == in_sequence.sum(axis=1).tolist()
        np.testing.assert_allclose(ours, copy[f"X{part}"][in_sequence], atol=1e-9)


def test_digits_are_scikit_learns_with_a_fifth_of_each_class_held_out():
    data, (pixels, labels) = BUILTIN["digits"](), load_digits(return_X_y=True)
    ours = np.column_stack([np.concatenate(data.X + data.X_test), [*data.y, *data.y_test]])
    assert sorted(ours.tolist()) == sorted(np.column_stack([pixels, labels]).tolist())
    np.testing.assert_allclose(np.bincount(data.y_test), np.bincount(labels) / 5, atol=1)


def test_mackey_glass_matches_scipys_solver_run_one_delay_at_a_time():
    def slope(t, x, earlier):
        past = earlier(t)
        return 0.2 * past / (1 + past**10) - 0.1 * x

    earlier, expected = (lambda t: np.array([1.2])), []
    for _ in range(12):
        earlier = solve_ivp(
            slope, (0, 17), earlier(17), args=(earlier,), dense_output=True, rtol=1e-10, atol=1e-12
        ).sol
        expected.extend(earlier(np.arange(17))[0])
    np.testing.assert_allclose(integrate_mackey_glass(len(expected)), expected, atol=1e-6)


@pytest.mark.parametrize("name", ["sunspots", "co2"])
def test_real_series_are_monthly_and_repeat_with_their_season(name):
    data = BUILTIN[name]()
    assert data.times.equals(pd.date_range(data.times[0], data.times[-1], freq="MS"))
    assert len(data.times) == len(data.X[0])
    steps = np.arange(len(data.times))
    cycle = data.X[0][:, 0] - np.polynomial.Polynomial.fit(steps, data.X[0][:, 0], 2)(steps)
    strongest = np.abs(np.fft.rfft(cycle)).argmax()
    assert len(cycle) / strongest == pytest.approx(data.season, rel=0.05)


def test_co2_reports_the_months_that_it_filled():
    data = BUILTIN["co2"]()
    assert data.n_filled == 5
    assert "5 months" in data.notes[0]
