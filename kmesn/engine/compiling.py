"""How the kernels are compiled."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from numba import njit

F = TypeVar("F", bound=Callable[..., Any])

# Fused multiply-adds only: without reordered sums, a state does not depend on its lane.
OPTIONS: Any = {"nogil": True, "error_model": "numpy", "fastmath": {"contract"}}


def compiled(function: F) -> F:
    try:
        return njit(cache=True, **OPTIONS)(function)
    except RuntimeError:  # Numba found no folder to write to, so each start compiles anew
        return njit(**OPTIONS)(function)
