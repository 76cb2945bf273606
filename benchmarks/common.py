"""Timing and printing that the benchmarks share."""

import os
import time
from pathlib import Path

DATA = Path(os.environ["KMESN_DATA"]).resolve() if "KMESN_DATA" in os.environ else None


def timed(work, budget=1.0, most=7):
    """The shortest of up to `most` runs within about `budget` seconds, and the result."""
    times = []
    while not times or (sum(times) < budget and len(times) < most):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def heading(title, *columns):
    print(f"\n### {title}\n")
    row(*columns)
    print("|" + "---|" * len(columns))


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def ms(seconds):
    return f"{1e3 * seconds:.1f} ms" if seconds < 0.1 else f"{seconds:.2f} s"
