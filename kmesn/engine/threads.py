"""One thread pool for serial kernels, with BLAS held to one thread, and a way to stop early."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import cache
from typing import Any, TypeVar

import scipy.linalg  # noqa: F401  (loads SciPy's BLAS, so that the controller finds it)
from joblib import cpu_count
from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")

_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_stop: ContextVar[threading.Event | None] = ContextVar("stop", default=None)
_threads: ContextVar[int] = ContextVar("threads", default=0)


class Stopped(Exception):
    """The work was abandoned because its stop event was set."""


@contextmanager
def interruptible(stop: threading.Event | None) -> Iterator[None]:
    """Make the engine raise `Stopped`, between two short kernel calls, once `stop` is set."""
    token = _stop.set(stop)
    try:
        yield
    finally:
        _stop.reset(token)


def check_stop() -> None:
    stop = _stop.get()
    if stop is not None and stop.is_set():
        raise Stopped


class _SerialBlas:
    """The BLAS limit is process-wide, so the first thread in sets it and the last one lifts it."""

    def __init__(self) -> None:
        self.libraries = ThreadpoolController()
        self.blas = self.libraries.select(user_api="blas")
        self.lock = threading.Lock()
        self.users = 0

    def __enter__(self) -> int:
        with self.lock:
            if not self.users:
                self.allowed = self._allowed()
                self.limit = self.blas.limit(limits=1)
                self._let_go()
            self.users += 1
            return self.allowed

    def __exit__(self, *_: Any) -> None:
        with self.lock:
            self.users -= 1
            if not self.users:
                self.limit.restore_original_limits()
                self._let_go()

    def _let_go(self) -> None:
        """threadpoolctl lets only the thread that last set a limit set the next, until that thread
        leaves a `with` block. The last one out may be another than the first one in."""
        with self.libraries.select(user_api=[]).limit():
            pass

    def _allowed(self) -> int:
        if counts := [library.num_threads for library in self.blas.lib_controllers]:
            return min(counts)
        # Apple's Accelerate can't be asked, but the same limits show in OpenMP and the environment.
        counts = [library.num_threads for library in self.libraries.lib_controllers]
        texts = (os.environ.get(name, "") for name in _LIMITS)
        return max(1, min([cpu_count(), *counts, *(int(t) for t in texts if t.isdecimal())]))


_serial_blas = _SerialBlas()


@contextmanager
def engine_threads(limit: int | None = None) -> Iterator[int]:
    """Take over the threads that BLAS is allowed, and yield their number.

    joblib, Dask, threadpoolctl and OMP_NUM_THREADS all limit BLAS, so they limit the engine too.
    """
    with _serial_blas as allowed:
        token = _threads.set(limit or _threads.get() or allowed)
        try:
            yield _threads.get()
        finally:
            _threads.reset(token)


@cache
def _pool(process_id: int) -> ThreadPoolExecutor:
    """Keyed by process, because threads don't survive a fork."""
    return ThreadPoolExecutor(thread_name_prefix="kmesn")


def parallel_map(function: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """``[function(item) for item in items]`` on the engine's threads. Nested calls are serial."""
    pending = list(enumerate(items))
    results: list[Any] = [None] * len(pending)
    queue = iter(pending)

    def drain(limit: int | None) -> None:
        with engine_threads(limit):
            try:
                for position, item in queue:
                    check_stop()
                    results[position] = function(item)
            finally:
                pending.clear()  # after an error, the other threads find nothing left

    with engine_threads() as n_threads:
        extra = range(min(n_threads, len(pending)) - 1)
        others = [_pool(os.getpid()).submit(copy_context().run, drain, 1) for _ in extra]
        try:
            drain(1 if others else None)
        finally:
            started = [future for future in others if not future.cancel()]
            wait(started)
        for future in started:
            future.result()
    return results
