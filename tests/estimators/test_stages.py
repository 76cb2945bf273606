import pickle
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
import reference as ref
import xarray as xr

from kmesn import ESNClassifier, ESNForecaster, Stages, cross_validate
from kmesn.core.memory import StageCache

X, y = ref.labelled_sequences()


@pytest.mark.parametrize(
    ("change", "recomputed"),
    [
        ({"input_scaling": 2, "spectral_radius": 0.1, "leakage": 1, "bias_scaling": 0}, ""),
        ({"alpha": 5, "washout": 2, "readout": "last", "bidirectional": True}, ""),
        ({"n_reservoir": 30}, "recurrent_weights"),
        ({"normalize_centroids": True}, "project"),
        ({"input_init": "random"}, "project"),
        ({"n_clusters": 4}, "fit_centroids project"),
        ({"window": 2}, "fit_centroids project"),
        ({"remove_level": True}, "fit_centroids project"),
        ({"random_state": 1}, "fit_centroids project recurrent_weights"),
        ({"scaling": "minmax"}, "fit_centroids fit_scaler project"),
    ],
    ids=str,
)
def test_a_changed_setting_recomputes_only_later_stages(change, recomputed, stage_calls):
    stages, model = Stages(X, y), ESNClassifier(n_reservoir=20, n_clusters=8)
    cross_validate(model, stages)
    stage_calls.clear()
    reused = cross_validate(model.variant(**change), stages)
    assert sorted(stage_calls) == recomputed.split()
    xr.testing.assert_allclose(reused, cross_validate(model.variant(**change), X, y))


def test_data_sets_that_share_a_cache_keep_their_own_stages():
    cache, model = StageCache(), ESNClassifier(n_reservoir=20)
    for data in (ref.labelled_sequences(seed=seed) for seed in range(2)):
        shared = pickle.loads(pickle.dumps(Stages(*data, cache=cache)))
        xr.testing.assert_allclose(cross_validate(model, shared), cross_validate(model, *data))
        cross_validate(model, Stages(*data, cache=cache))


def test_the_cache_stays_within_its_bound():
    cache = StageCache(100_000)
    for size in [*range(3000, 3020), 10**6]:
        assert len(cache.get(size, lambda size=size: np.zeros(size))) == size
        assert 0 < cache.n_bytes <= 100_000


def test_threads_that_want_one_stage_compute_it_once():
    cache, computed, all_started = StageCache(), [], threading.Barrier(4)

    def compute():
        computed.append(np.linalg.eigvals(np.random.default_rng(0).random((100, 100))))
        return computed[-1]

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: (all_started.wait(), cache.get("key", compute)), range(4)))
    assert len(computed) == 1


def test_a_failed_stage_can_be_tried_again():
    cache = StageCache()
    with pytest.raises(ZeroDivisionError):
        cache.get("key", lambda: 1 / 0)
    assert cache.get("key", lambda: 2) == 2


@pytest.mark.parametrize(
    ("work", "reduce"),
    [
        (lambda: ESNClassifier(n_reservoir=3000, readout="frames").fit(X, y), "n_reservoir"),
        (lambda: ESNClassifier(n_reservoir=5000, n_segments=64).fit(X, y), "n_segments"),
        (lambda: ESNClassifier(window=256).fit([np.tile(x, 9) for x in X], y), "window"),
        (lambda: ESNForecaster().fit(ref.seasonal_series(channels=9)).predict(10**6), "horizon"),
    ],
)
def test_work_that_would_not_fit_is_refused_with_what_to_reduce(work, reduce, monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=10**8))
    with pytest.raises(ValueError, match=rf"about [\d.]+ GB.*0.1 GB are free. Reduce.*{reduce}"):
        work()
