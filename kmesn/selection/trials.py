"""Run many trials through joblib: on threads by default, or wherever `parallel_config` says."""

from __future__ import annotations

import uuid
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import copy_context
from typing import Any

from joblib import Parallel, delayed
from joblib.parallel import get_active_backend
from tqdm import tqdm

from ..engine.threads import Stopped, check_stop, engine_threads, interruptible

Progress = bool | Callable[[int, int], None]


class Trials:
    """Maps ``function(data, job)`` over jobs, and reports progress towards `total` trials.

    As a context manager, it turns Ctrl-C or a stop event into `interrupted`, so that the caller
    keeps what has finished. `progress` is a callback (done, total), or whether to draw a bar.
    """

    def __init__(self, data: Any, total: int, name: str, progress: Progress) -> None:
        self.data, self.total, self.progress = data, total, progress
        self.done, self.interrupted = 0, False
        self._client: Any = None
        self._name = f"kmesn-{uuid.uuid4().hex}"
        self._bar = tqdm(
            desc=name, total=total, unit="trial", delay=1, leave=False, disable=progress is not True
        )

    def __enter__(self) -> Trials:
        return self

    def __exit__(self, kind: Any, *_: Any) -> bool:
        self._bar.close()
        if self._client is not None:
            self._client.unregister_worker_plugin(self._name)
        self.interrupted = kind in (KeyboardInterrupt, Stopped) and self.done > 0
        if self.interrupted and kind is KeyboardInterrupt:
            warnings.warn(f"Interrupted; keeping {self.done} finished trials.", stacklevel=3)
        return self.interrupted

    def advance(self, n: int = 1) -> None:
        self.done += n
        self._bar.update(n)
        if callable(self.progress):
            self.progress(self.done, self.total)

    def run(
        self,
        function: Callable[[Any, Any], Any],
        jobs: Sequence[Any],
        collect: Callable[[Any, Any], None],
    ) -> None:
        """Call ``collect(job, result)`` in the order of `jobs`."""
        backend, n_jobs = get_active_backend(prefer="threads")
        with engine_threads() as n_threads:
            if getattr(backend, "uses_threads", False):
                n_jobs = min(n_jobs or n_threads, len(jobs))
                each = n_threads if n_jobs == 1 else 1
                calls = [
                    delayed(copy_context().run)(_on_threads, each, function, self.data, job)
                    for job in jobs
                ]
            elif hasattr(backend, "client"):
                self._send_to_dask(backend.client)
                calls = [delayed(_on_dask)(function, self._name, job) for job in jobs]
            else:
                calls = [delayed(function)(self.data, job) for job in jobs]
            results = Parallel(n_jobs or -1, prefer="threads", return_as="generator")(calls)
            try:
                for result, job in zip(results, jobs, strict=True):
                    collect(job, result)
                    check_stop()
            finally:
                with warnings.catch_warnings(action="ignore"):  # that tasks were cancelled
                    results.close()

    def _send_to_dask(self, client: Any) -> None:
        """Once for each worker, as a plugin: Dask drops idle copies of scattered data."""
        from distributed import WorkerPlugin

        if self._client is None:
            plugin: Any = WorkerPlugin()
            plugin.data = self.data
            client.register_plugin(plugin, name=self._name)
            self._client = client


@contextmanager
def after(trials: Trials) -> Iterator[None]:
    """Let the work that follows interrupted trials finish, though the stop event is still set."""
    if trials.interrupted:
        with interruptible(None):
            yield
    else:
        yield


def _on_dask(function: Callable[[Any, Any], Any], name: str, job: Any) -> Any:
    from distributed import get_worker

    plugin: Any = get_worker().plugins[name]
    return function(plugin.data, job)


def _on_threads(n_threads: int, function: Callable[..., Any], *args: Any) -> Any:
    with engine_threads(n_threads):
        return function(*args)
