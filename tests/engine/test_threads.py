import threading

import pytest
from threadpoolctl import threadpool_info

from kmesn.engine.threads import Stopped, engine_threads, interruptible, parallel_map


def blas_threads():
    return [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]


def test_nested_maps_keep_their_order():
    with engine_threads(3):
        table = parallel_map(lambda a: parallel_map(lambda b: a * b, range(5)), range(20))
    assert table == [[a * b for b in range(5)] for a in range(20)]


def test_an_error_reaches_the_caller_and_blas_gets_its_threads_back():
    before = blas_threads()
    with pytest.raises(ZeroDivisionError), engine_threads(2):
        parallel_map(lambda n: 1 / (n - 7), range(20))
    assert blas_threads() == before


def test_a_stop_event_ends_the_work_on_all_threads():
    stop, done = threading.Event(), []
    with pytest.raises(Stopped), interruptible(stop), engine_threads(2):
        parallel_map(lambda n: (done.append(n), stop.set()), range(100))
    assert len(done) <= 2
