"""How much data is accepted. Readers check a claimed size before they allocate it."""

from __future__ import annotations

import psutil

from kmesn.data.dataset import DataError

MAX_UPLOAD_BYTES = 200 * 10**6
MAX_UNPACKED_BYTES = 2 * 10**9
MAX_FILES = 100_000
MAX_FRAMES = 20_000_000
MAX_CHANNELS = 16_384
MAX_CLASSES = 1_000


def format_bytes(n_bytes: float) -> str:
    """A size as people write it, such as ``200 MB``."""
    return f"{n_bytes / 1e9:,.1f} GB" if n_bytes >= 1e9 else f"{n_bytes / 1e6:,.0f} MB"


def check_count(count: int, limit: int, things: str, remedy: str) -> None:
    """Refuse more than ``limit`` things."""
    if count > limit:
        raise DataError(f"{count:,} {things} are more than the limit of {limit:,}. {remedy}")


def check_memory(n_bytes: float, remedy: str = "Use fewer frames or channels.") -> None:
    """Refuse reading that needs more memory than is free."""
    free = psutil.virtual_memory().available
    if n_bytes > free:
        raise DataError(
            f"reading needs about {format_bytes(n_bytes)} of memory, "
            f"and {format_bytes(free)} are free. {remedy}"
        )


def check_unpacked(n_bytes: float) -> None:
    """Refuse an archive or a compressed file whose contents are too large."""
    if n_bytes > MAX_UNPACKED_BYTES:
        raise DataError(
            f"it unpacks to at least {format_bytes(n_bytes)}, more than the limit of "
            f"{format_bytes(MAX_UNPACKED_BYTES)}. Use fewer frames or channels."
        )
    check_memory(2 * n_bytes)


def check_shape(n_frames: int, n_channels: int, bytes_per_value: int = 0) -> None:
    """Refuse too many frames or channels, and values that would not fit in memory."""
    check_count(n_frames, MAX_FRAMES, "frames", "Use fewer or shorter sequences.")
    check_count(
        n_channels,
        MAX_CHANNELS,
        "channels",
        "Use fewer channels or a smaller frame_shape, or channels_first=True if these are steps.",
    )
    if bytes_per_value:
        check_memory(n_frames * n_channels * bytes_per_value)
