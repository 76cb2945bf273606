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
_expiry = threading.Timer(0, lambda: None)


def begin(store: Store) -> str:
    """A secret name for the visit, which the browser tab keeps."""
    visit = secrets.token_urlsafe()
    _present[visit] = store
    return visit


def take_over(visit: str) -> tuple[Records, bool]:
    """What an earlier page in the same browser tab held, and whether work of it was cut short."""
    with _lock:
        store = _present.get(visit)
        if store is None:
            return _left.pop(visit, {}), False
        if store.screen.document.session_context.session.connection_count:  # a duplicate tab
            return store.records, False
        del _present[visit]
    store.close()
    return store.records, bool(store.runs)


def end(visit: str) -> None:
    global _expiry
    with _lock:
        with suppress(KeyError, ValueError):  # taken over, or too large to keep
            _left[visit] = _present.pop(visit).records
        _expiry.cancel()
        _expiry = threading.Timer(KEPT_FOR + 1, _release_memory)
        _expiry.daemon = True
        _expiry.start()
    _release_memory()


def _release_memory() -> None:
    with _lock:
        _left.expire()
    gc.collect()
    with suppress(OSError, AttributeError):  # glibc keeps freed blocks until it is asked for them
        ctypes.CDLL("libc.so.6").malloc_trim(0)
