"""Refuse work that would not fit in memory, and keep finished stages within a bound."""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable
from dataclasses import fields, is_dataclass
from typing import Any, TypeVar

from cachetools import LRUCache

from ..data.limits import free_memory
from ..engine.threads import check_stop

T = TypeVar("T")

_ALWAYS_FITS = 2**27


def require_memory(n_bytes: float, reduce: str) -> None:
    if n_bytes > _ALWAYS_FITS and n_bytes > (free := free_memory()):
        raise ValueError(
            f"This would need about {n_bytes / 1e9:.1f} GB of memory, and {free / 1e9:.1f} GB are "
            f"free. Reduce {reduce}."
        )


class StageCache:
    """The most recently used stages, up to `max_bytes`. Threads that want the same stage at the
    same time compute it once."""

    def __init__(self, max_bytes: int = 2**30) -> None:
        self._values: LRUCache[Hashable, Any] = LRUCache(max_bytes, _size)
        self._computing: dict[Hashable, threading.Event] = {}
        self._lock = threading.Lock()

    @property
    def n_bytes(self) -> int:
        return int(self._values.currsize)

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        while True:
            with self._lock:
                if key in self._values:
                    return self._values[key]
                done = self._computing.get(key)
                if done is None:
                    done = self._computing[key] = threading.Event()
                    break
            while not done.wait(0.02):
                check_stop()
        try:
            value = compute()
            if _size(value) <= self._values.maxsize:
                with self._lock:
                    self._values[key] = value
            return value
        finally:
            with self._lock:
                del self._computing[key]
            done.set()

    def __getstate__(self) -> Any:
        with self._lock:
            return self._values.maxsize, dict(self._values)

    def __setstate__(self, state: Any) -> None:
        StageCache.__init__(self, state[0])
        self._values.update(state[1])


def _size(value: Any) -> int:
    if isinstance(value, tuple | list):
        return 64 + sum(map(_size, value))
    if is_dataclass(value):
        return sum(_size(getattr(value, field.name)) for field in fields(value))
    return 256 + getattr(value, "nbytes", 0)
