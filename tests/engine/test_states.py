import tracemalloc

import numpy as np
import pytest
import reference as ref
from hypothesis import given, settings
from hypothesis import strategies as st

from kmesn import ESNClassifier, ESNRegressor, Stages, cross_validate
from kmesn.core import readouts
from kmesn.engine import simd, states

X, y = ref.labelled_sequences(n=40, lengths=(3, 40))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"input_init": "random"},
        {"n_clusters": 7},
        {"n_clusters": 2},  # fewer than the channels, so the input is projected first
        {"n_reservoir": 3},
        {"n_reservoir": 130, "leakage": 1.0},
        {"leakage_spread": 30, "bidirectional": True},
        {"window": 3, "dilation": 2, "whitening": 0.5, "remove_level": True},
        {"window": 12, "whitening": 0, "n_reservoir": 50},
        {"scaling": "minmax", "normalize_centroids": True, "input_scaling": 3},
    ],
    ids=str,
)
def test_states_follow_equation_1(options):
    model = ESNClassifier(**{"n_reservoir": 20} | options).fit(X, y)
    for batch in (X, X[:1]):
        for x, r in zip(batch, model.transform(batch), strict=True):
            np.testing.assert_allclose(r, ref.states(model, x), atol=1e-4)


def test_public_weights_give_the_states_on_unscaled_input():
    model = ESNClassifier(n_reservoir=20, n_clusters=8, scaling=None, input_scaling=0.2).fit(X, y)
    np.testing.assert_allclose(model.input_weights_[:8], 0.2 * model.centroids_, atol=1e-6)
    assert not model.input_weights_[8:].any()
    expected = ref.run_equation_1(
        X[0], model.input_weights_, model.recurrent_weights_, model.bias_, 0.3
    )
    np.testing.assert_allclose(model.transform(X[:1])[0], expected, atol=1e-4)


def test_states_match_reservoirpy_on_the_same_weights():
    nodes = pytest.importorskip("reservoirpy.nodes")
    model = ESNClassifier(n_reservoir=30, scaling=None).fit(X, y)
    peer = nodes.Reservoir(
        Win=model.input_weights_, W=model.recurrent_weights_, bias=model.bias_, lr=0.3
    )
    for x, r in zip(X[:5], model.transform(X[:5]), strict=True):
        np.testing.assert_allclose(r, peer.run(x), atol=1e-4)
        peer.reset()


def test_rational_tanh_is_close_and_stays_within_one():
    x = np.append(np.linspace(-12, 12, 4001), [-1e30, 1e30]).astype(np.float32)
    values = np.array([simd.tanh(value) for value in x])
    np.testing.assert_allclose(values, np.tanh(x.astype(float)), rtol=0, atol=4e-6)
    assert np.abs(values).max() <= 1


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(
    lengths=st.lists(st.integers(1, 50), min_size=2, max_size=40),
    n=st.integers(1, 12),
    block_values=st.sampled_from([1, 500, 2**22]),
    bidirectional=st.booleans(),
    washout=st.integers(0, 6),
    n_segments=st.integers(1, 5),
)
def test_states_and_pooling_do_not_depend_on_the_blocks(
    lengths, n, block_values, bidirectional, washout, n_segments
):
    rng = np.random.default_rng(0)
    data = [rng.standard_normal((washout + length, 2)) for length in lengths]
    model = ESNRegressor(n_reservoir=n, bidirectional=bidirectional, spectral_radius=0.5)
    model.fit(data, rng.random(len(data)))
    whole = model.transform(data)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(states, "BLOCK_VALUES", block_values)
        sliced, run = model.transform(data), model._run_on(data, washout)
        features = [
            run.sequence_features(kind, n_segments) for kind in ("pooled", "last", "frames")
        ]
    for x, r, same, pooled, last, mean in zip(data, sliced, whole, *features, strict=True):
        expected = ref.pooled(r, n, washout, n_segments)
        np.testing.assert_allclose(r, ref.states(model, x), atol=1e-4)
        np.testing.assert_allclose(r, same, atol=1e-5)
        np.testing.assert_allclose(pooled, expected, atol=1e-6)
        last_input = ref.inputs(model, x)[-1]
        np.testing.assert_allclose(last, np.append(expected[: r.shape[1]], last_input), atol=1e-6)
        np.testing.assert_allclose(mean, r[washout:].mean(axis=0), atol=1e-9)


@pytest.mark.parametrize("name", [*ref.TASKS, "stream labels", "stream values"])
def test_small_blocks_and_a_second_pass_give_the_same_validation(name, monkeypatch):
    options = {} if name == "series" else {"bidirectional": True, "readout": "frames"}
    model, data = ref.estimator(name, washout=2, alpha=0.1, **options), ref.task(name)
    whole = cross_validate(model, *data, predictions=True)
    monkeypatch.setattr(states, "BLOCK_VALUES", 1)
    monkeypatch.setattr(readouts, "_KEPT_STATE_VALUES", 0)
    sliced = cross_validate(model, *data, predictions=True)
    for key in ("mse", "error", "predicted", "sequence"):
        np.testing.assert_allclose(sliced[key], whole[key], rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("kind", ["pooled", "frames", "stream"])
def test_memory_does_not_grow_with_frames_times_neurons(kind, monkeypatch):
    monkeypatch.setattr(states, "BLOCK_VALUES", 2**16)
    monkeypatch.setattr(readouts, "_KEPT_STATE_VALUES", 2**16)
    model = ESNClassifier(n_reservoir=200, readout="pooled" if kind == "pooled" else "frames")

    def peak(n_frames):
        frames = np.random.default_rng(0).standard_normal((n_frames, 2))
        data = np.split(frames, 1 if kind == "stream" else 10)
        stages = Stages(data, ref.frame_labels(data) if kind == "stream" else np.arange(10) % 2)
        cross_validate(model, stages)
        tracemalloc.start()
        try:
            cross_validate(model, stages)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    added_states = 50_000 * 200 * 4
    assert peak(60_000) - peak(10_000) < added_states / 5
