"""How much data is accepted. Readers check a claimed size before they allocate it."""

from __future__ import annotations

from pathlib import Path

import psutil

from kmesn.data.dataset import DataError

MAX_UPLOAD_BYTES = 200 * 10**6
MAX_UNPACKED_BYTES = 2 * 10**9
MAX_FILES = 100_000
MAX_FRAMES = 20_000_000
MAX_CHANNELS = 16_384
MAX_COLUMNS = 1_000_000
MAX_CLASSES = 1_000
MAX_PICTURE_PIXELS = 8192 * 8192
# Below this size, data may be compressed to any degree; above it, at most by MAX_COMPRESSION.
SMALL_BYTES = 100 * 10**6
MAX_COMPRESSION = 100
CONTAINER_CAP = Path("/sys/fs/cgroup/memory.max")


def format_bytes(n_bytes: float) -> str:
    """A size as people write it, such as ``200 MB``."""
    return f"{n_bytes / 1e9:,.1f} GB" if n_bytes >= 1e9 else f"{n_bytes / 1e6:,.0f} MB"


def check_count(count: int, limit: int, things: str, remedy: str) -> None:
    """Refuse more than ``limit`` things."""
    if count > limit:
        raise DataError(f"{count:,} {things} are more than the limit of {limit:,}. {remedy}")


def free_memory() -> int:
    """Bytes that this process can still take, within its own cap and its container's."""
    free, process = [psutil.virtual_memory().available], psutil.Process()
    if hasattr(process, "rlimit"):
        cap = process.rlimit(psutil.RLIMIT_AS)[0]
        if cap != psutil.RLIM_INFINITY:
            free.append(cap - process.memory_info().vms)
    if CONTAINER_CAP.is_file() and (text := CONTAINER_CAP.read_text().strip()).isdigit():
        free.append(int(text) - process.memory_info().rss)
    return max(0, min(free))


def check_memory(n_bytes: float, remedy: str = "Use fewer frames or channels.") -> None:
    """Refuse reading that needs more memory than is free."""
    if n_bytes > 10**7 and n_bytes > (free := free_memory()):
        raise DataError(
            f"reading needs about {format_bytes(n_bytes)} of memory, "
            f"and {format_bytes(free)} are free. {remedy}"
        )


def unpacked_limit(path: Path) -> int:
    """The most bytes that this file may unpack to. What it holds uncompressed is not limited."""
    size = path.stat().st_size
    return max(size, SMALL_BYTES, min(MAX_UNPACKED_BYTES, MAX_COMPRESSION * size))


def check_unpacked(n_bytes: float, path: Path) -> None:
    """Refuse a file whose contents are, or claim to be, too large."""
    if n_bytes > (limit := unpacked_limit(path)):
        raise DataError(
            f"it unpacks to at least {format_bytes(n_bytes)}, and the limit for a file of its size "
            f"is {format_bytes(limit)}. Store it uncompressed, or use fewer frames or channels."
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
