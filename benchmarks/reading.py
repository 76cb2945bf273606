"""How reading time grows with file size, and .ts files against aeon.

    python benchmarks/reading.py [FILE.ts ...]

The generated files hold random numbers. The comparison needs ``pip install aeon``.
Times are the least CPU time of several runs, so that other work on the machine matters less.
"""

from __future__ import annotations

import sys
import time
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import numpy as np
import pandas as pd
from scipy.io import savemat

from kmesn.data import load_data

N_STEPS, N_CHANNELS = 100, 6


def long_table(X: np.ndarray) -> pd.DataFrame:
    sequence, step = np.divmod(np.arange(len(X) * N_STEPS), N_STEPS)
    channels = pd.DataFrame(X.reshape(-1, N_CHANNELS), columns=list("abcdef"))
    return channels.assign(id=sequence, time=step, label=sequence % 3).sample(
        frac=1, random_state=0
    )


def stream(X: np.ndarray) -> pd.DataFrame:
    table = long_table(X).sort_index().drop(columns=["id", "time"])
    return table.set_index(pd.date_range("2024", periods=len(table), freq="min", name="date"))


def write_rows(path: Path, X: np.ndarray, head: str, between: str, row: str) -> None:
    bags = (between.join(",".join(map(str, channel)) for channel in x.T) for x in X)
    path.write_text(head + "".join(row.format(bag, n % 3) for n, bag in enumerate(bags)))


def write_video(path: Path, X: np.ndarray) -> None:
    with av.open(path, "w") as file:
        video = file.add_stream("mpeg4", rate=25, width=300, height=200)
        for x in X:
            picture = np.resize(128 + 20 * x, (200, 300)).astype(np.uint8)
            file.mux(video.encode(av.VideoFrame.from_ndarray(picture, "gray")))
        file.mux(video.encode())


TS_HEAD = (
    "@problemName random\n@timeStamps false\n@missing false\n@univariate false\n"
    "@equalLength true\n@classLabel true 0 1 2\n@data\n"
)
ARFF_HEAD = (
    "@relation random\n@attribute bag relational\n"
    + "".join(f"@attribute t{n} numeric\n" for n in range(N_STEPS))
    + "@end bag\n@attribute class {0,1,2}\n@data\n"
)
WRITERS: dict[str, Callable[[Path, np.ndarray], object]] = {
    "sequences.ts": partial(write_rows, head=TS_HEAD, between=":", row="{}:{}\n"),
    "sequences.arff": partial(write_rows, head=ARFF_HEAD, between="\\n", row="'{}',{}\n"),
    "ucr.csv": partial(write_rows, head="", between=",", row="{1},{0}\n"),
    "stream.csv": lambda path, X: stream(X).to_csv(path),
    "commas.csv": lambda path, X: stream(X).to_csv(
        path, sep=";", decimal=",", date_format="%d.%m.%Y %H:%M"
    ),
    "shuffled.csv": lambda path, X: long_table(X).to_csv(path, index=False),
    "shuffled.parquet": lambda path, X: long_table(X).to_parquet(path, index=False),
    "stream.xlsx": lambda path, X: stream(X[: len(X) // 20]).to_excel(path),
    "arrays.npz": lambda path, X: np.savez_compressed(path, X=X, y=np.arange(len(X)) % 3),
    "arrays.mat": lambda path, X: savemat(path, {"X": X}, do_compression=True),
    "video.mp4": write_video,
}


def seconds(*readers: Callable[[], object], repeats: int = 7) -> list[float]:
    """The readers take turns, so that all meet the same conditions."""
    best = [np.inf] * len(readers)
    for _ in range(repeats):
        for index, read in enumerate(readers):
            start = time.process_time()
            read()
            best[index] = min(best[index], time.process_time() - start)
    return best


def load_each(paths: list[Path]) -> None:
    for path in paths:
        load_data(path)


def report_growth(folder: Path) -> None:
    print("| File | MB | Seconds | Ten times the file | Ratio |\n|---|---|---|---|---|")
    X = np.random.default_rng(0).normal(size=(2000, N_STEPS, N_CHANNELS)).round(6)
    for name, write in WRITERS.items():
        write(small := folder / f"small_{name}", X[:200])
        write(large := folder / name, X)
        # Ten reads of the small file are exposed to as much noise as one of the large.
        ten_short, long = seconds(partial(load_each, [small] * 10), partial(load_each, [large]))
        short, size = ten_short / 10, small.stat().st_size / 1e6
        print(f"| {name} | {size:.2f} | {short:.3f} | {long:.3f} | {long / short:.1f} |")


def report_against_aeon(paths: list[Path]) -> None:
    from aeon.datasets import load_from_ts_file

    print("\n| File | MB | kmesn, ms | aeon, ms | Speed-up |\n|---|---|---|---|---|")
    for path in paths:
        readers = partial(load_data, path, test=False), partial(load_from_ts_file, str(path))
        for x, reference in zip(readers[0]().X, readers[1]()[0], strict=True):
            np.testing.assert_array_equal(np.where(np.isnan(reference), np.nan, x.T), reference)
        ours, theirs = (1000 * each for each in seconds(*readers, repeats=15))
        size = path.stat().st_size / 1e6
        print(f"| {path.name} | {size:.2f} | {ours:.1f} | {theirs:.1f} | {theirs / ours:.1f} |")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        report_growth(Path(scratch))
        if find_spec("aeon"):
            generated = sorted(Path(scratch).glob("*.ts"), reverse=True)
            report_against_aeon([*generated, *map(Path, sys.argv[1:])])
