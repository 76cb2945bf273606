"""A visitor's records outlive the page for a while, so that a reload loses nothing."""

from __future__ import annotations

import ctypes
import gc
import secrets
import threading
from contextlib import suppress

from cachetools import TTLCache

from .records import Record
from .store import Store

KEPT_FOR = 1800  # seconds
_MOST_BYTES = 2 * 10**9

Records = dict[str, Record]


def _size(records: Records) -> int:
    uploads = [(r.upload, r.experiment.workspace.data) for r in records.values() if r.upload]
    data = sum(x.nbytes for _, data in uploads for x in (*data.X, *(data.X_test or ())))
    return 10**6 + data + sum(upload.n_bytes for upload, _ in uploads)


_present: dict[str, Store] = {}
_left: TTLCache[str, Records] = TTLCache(_MOST_BYTES, KEPT_FOR, getsizeof=_size)
_lock = threading.Lock()


def begin(store: Store) -> str:
    """A secret name for the visit, which the browser tab keeps."""
    visit = secrets.token_urlsafe()
    _present[visit] = store
    return visit


def records_of(visit: str) -> Records:
    """What an earlier page in the same browser tab held, if that is still known."""
    with _lock:
        return _present[visit].records if visit in _present else _left.pop(visit, {})


def end(visit: str) -> None:
    with _lock, suppress(ValueError):  # too large to keep
        _left[visit] = _present.pop(visit).records
    timer = threading.Timer(KEPT_FOR + 1, _release_memory)
    timer.daemon = True
    timer.start()
    _release_memory()


def _release_memory() -> None:
    with _lock:
        _left.expire()
    gc.collect()
    with suppress(OSError, AttributeError):  # glibc keeps freed blocks until it is asked for them
        ctypes.CDLL("libc.so.6").malloc_trim(0)
