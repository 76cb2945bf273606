import numpy as np
import pytest
import reference as ref
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from kmesn.core.checks import checked_sequences
from kmesn.engine.inputs import Encoder, fit_scaler, whitened
from kmesn.engine.sequences import Sequences

X, _ = ref.labelled_sequences(n=6, lengths=(2, 9000))  # long enough to lie in several parts
DATA, FRAMES = Sequences(X), np.concatenate(X)
ROWS = np.arange(0, len(FRAMES), 3)


@pytest.mark.parametrize(
    ("scaling", "scaler"), [("standard", StandardScaler), ("minmax", MinMaxScaler)]
)
def test_scaling_matches_scikit_learn_on_the_given_rows(scaling, scaler):
    encoder = Encoder(*fit_scaler(DATA, ROWS, scaling), np.array([0]))
    ref.assert_close(encoder.encode(DATA, ROWS), scaler().fit_transform(FRAMES[ROWS]))


def test_windows_never_reach_into_another_sequence():
    lags = np.array([6, 3, 0])
    encoder = Encoder(np.ones(3), np.full(3, 2.0), lags)
    expected, rows = np.concatenate([ref.windows(x, lags) for x in X]), np.arange(len(FRAMES))
    ref.assert_close(encoder.encode(DATA, rows), (expected - 1) / 2)
    ref.assert_close(encoder.decode(encoder.encode(DATA, rows)), expected)


def test_full_whitening_decorrelates_and_can_be_undone():
    plain = Encoder(*fit_scaler(DATA, ROWS, "standard"), np.array([1, 0]))
    encoder = whitened(plain, plain.encode(DATA, ROWS), 1.0)
    u = encoder.encode(DATA, ROWS)
    np.testing.assert_allclose(np.cov(u.T), np.eye(6), atol=0.01)
    ref.assert_close(encoder.decode(u)[:, 3:], FRAMES[ROWS], 1e-5)


@pytest.mark.parametrize("dtype", ["u1", "i2", "i8", "f2", "f4", ">f8", "?", "O"])
def test_every_kind_of_number_is_read_alike(dtype):
    values = np.asfortranarray(np.random.default_rng(0).integers(0, 200, (9, 2)).astype(dtype))
    data, rows = Sequences([values]), np.arange(9)
    encoder = Encoder(*fit_scaler(data, rows, "pixels"), np.array([0]))
    ref.assert_close(encoder.encode(data, rows), values.astype(float) / 255)


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (np.zeros((5, 3)), r"\[X\].*X\[:, :, None\]"),
        ([[1, 2], [3, 4]], "ambiguous"),
        ([], "no sequences"),
        (None, "must be a list"),
        ("file.csv", "must be a list"),
        ([np.zeros((4, 2)), np.zeros((4, 3))], "Sequence 1 has 3 channels"),
        ([np.zeros((4, 2)), np.zeros((0, 2))], "Sequence 1.*at least one frame"),
        ([np.array([["a"]])], "not an array of numbers"),
        ([np.ones((3, 1), complex)], "not an array of numbers"),
        (np.zeros((2, 3, 4, 5)), r"\(time, channels\)"),
        ([np.ma.masked_equal([[1], [-999], [2]], -999)], "sequence 0 at step 1"),
    ],
)
def test_bad_sequences_are_refused_with_the_cause(bad, message):
    with pytest.raises(ValueError, match=message):
        checked_sequences(bad)
