"""Fits on machines with limits, and on more than one thread."""

import os
import shutil
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import kmesn

FIT = """
import numpy as np, kmesn
rng = np.random.default_rng(0)
X, y = list(rng.normal(size=(12, 9, 2))), np.arange(12) % 2
def fit(**settings):
    return kmesn.ESNClassifier(**{"n_reservoir": 12} | settings).fit(X, y)
"""


def run(code, cwd=None, **environment):
    done = subprocess.run(
        [sys.executable, "-c", FIT + code],
        cwd=cwd,
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_blas_is_held_to_one_thread_whichever_thread_comes_first_or_leaves_last():
    code = """
from concurrent.futures import ThreadPoolExecutor
from threadpoolctl import threadpool_info
from kmesn.engine.threads import engine_threads
def blas():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}
def inside():
    with engine_threads():
        return blas()
fit()
other, first, last = ThreadPoolExecutor(1), engine_threads(), engine_threads()
seen = [other.submit(inside).result(), inside()]
import contextvars
context = contextvars.Context()
first.__enter__()
other.submit(context.run, last.__enter__).result()
first.__exit__(None, None, None)
seen.append(blas())
other.submit(context.run, last.__exit__, None, None, None).result()
print(*seen, blas())
"""
    if os.cpu_count() < 2:
        pytest.skip("One core shows no difference.")
    assert run(code, OPENBLAS_NUM_THREADS="2") == "{1} {1} {1} {2}"


def test_thread_limits_hold_where_no_blas_can_be_seen():
    code = """
from threadpoolctl import threadpool_limits
from kmesn.engine import threads
threads._serial_blas.blas = threads._serial_blas.blas.select(user_api=[])
def allowed():
    with threads.engine_threads() as n:
        return n
import os, joblib
os.environ.pop("OPENBLAS_NUM_THREADS", None)
free = allowed()
with threadpool_limits(1):
    limited = allowed()
os.environ["VECLIB_MAXIMUM_THREADS"] = "1"
print(free == joblib.cpu_count(), limited, allowed())
"""
    assert run(code) == "True 1 1"


def test_the_engine_runs_without_numba_and_gives_the_same_states():
    code = "print(*np.concatenate(fit(bidirectional=True).transform(X)).ravel())"
    code += (
        "\nprint(*kmesn.ESNForecaster(n_reservoir=12).fit(np.sin(np.arange(90) / 3)).predict(5))"
    )
    plain, compiled = (np.array(run(code, NUMBA_DISABLE_JIT=off).split(), float) for off in "10")
    np.testing.assert_allclose(plain, compiled, atol=2e-4)
    assert (plain != compiled).any()


def test_a_fit_needs_no_writable_folder(tmp_path):
    """Files stand where the folders would be, since permissions don't stop root."""
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(kmesn.__file__).parent, tmp_path / "kmesn", ignore=ignore)
    for blocked in ("kmesn/engine/__pycache__", "home"):
        (tmp_path / blocked).touch()
    home = {name: str(tmp_path / "home") for name in ("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR")}
    code = "print(kmesn.__file__, len(fit().predict(X)))"
    assert run(code, tmp_path, **home) == f"{tmp_path / 'kmesn/__init__.py'} 12"


@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on the address space")
def test_a_reservoir_beyond_a_memory_cap_is_refused_before_any_work():
    code = """
import resource
from kmesn.core.stages import Stages
resource.setrlimit(resource.RLIMIT_AS, (6 * 10**9, 6 * 10**9))
Stages.reservoir = None
try:
    fit(n_reservoir=15_000, readout="frames")
except ValueError as error:
    print(error)
"""
    assert "GB are free. Reduce n_reservoir" in run(code)


def test_predicting_many_classes_keeps_no_score_for_each_frame():
    rng = np.random.default_rng(0)
    model = kmesn.ESNClassifier(n_reservoir=20).fit([rng.random((2000, 2))], [np.arange(2000) // 2])
    frames = rng.random((100_000, 2))
    tracemalloc.start()
    (labels,) = model.predict([frames])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 80e6  # a tenth of the scores
    assert list(labels[:500]) == list(model.decision_function([frames[:500]])[0].argmax(axis=1))
