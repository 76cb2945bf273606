"""Damaged and oversized files end in a DataError, or in the data that they still hold."""

import gzip
import io
import os
import random
import re
import struct
import subprocess
import sys
import zipfile
import zlib

import h5py
import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy.io import savemat

from kmesn.data import DataError, limits, load_data
from kmesn.data.part import Options
from kmesn.data.readers.file import read_ranges

N_CASES = int(os.environ.get("KMESN_DAMAGE_CASES", 60))
VALUES = np.random.default_rng(0).normal(size=(4, 14)).round(2)
ROWS = [",".join(map(str, row)) for row in VALUES]
STEPS = "".join(f"@attribute att{n} numeric\n" for n in range(14))
INSERTS = [
    *",;:\t\n\r\"'()?@{}-.e 09",
    "nan",
    "1e999",
    "9" * 30,
    "\\n",
    "é",
    "\0",
    "12:30",
    "1/2/03",
]


def written(write):
    write(buffer := io.BytesIO())
    return buffer.getvalue()


def zipped(members, method=zipfile.ZIP_STORED):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", method) as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return buffer.getvalue()


def lines(pattern, n=4):
    return "".join(
        pattern.format(n=i, row=ROWS[i % 4], v=VALUES.flat[i], c=i // 2 % 2, id=i // 4) + "\n"
        for i in range(n)
    )


CELLS = np.array([VALUES, VALUES[:, :9], None], object)[:2]
SAMPLES = {
    "stream.csv": "date,a,b,state\n" + lines("2024-01-1{n} 10:00,{v},1{c}.5,s{c}", 9),
    "german.csv": "Titel\nDatum;Wert\n" + lines("1{n}.01.2024;{n}7,5", 9),
    "calendar.csv": "year,month,hour,v\n" + lines("202{n},1{c},{n},{v}", 9),
    "long.csv": "id,time,a,label\n" + lines("{id},{n},{v},{id}", 12),
    "headerless.txt": lines("{id} {n} {c} {v}", 12),
    "ucr.csv": lines("{c},{row}"),
    "a.ts": "@equalLength true\n@dimensions 2\n@classLabel true 0 1\n@data\n"
    + lines("{row}:{row}:{c}"),
    "stamped.ts": "@timeStamps true\n@targetLabel true\n@data\n"
    + lines("(2024-01-01 00:00:00,{v}),(2024-01-02 00:00:00,1):{v}"),
    "flat.arff": f"@relation r\n{STEPS}@attribute c {{0,1}}\n@data\n" + lines("{row},{c}"),
    "bag.arff": f"@attribute b relational\n{STEPS}@end b\n@attribute c {{0,1}}\n@data\n"
    + lines("'{row}\\n{row}',{c}"),
    "ranges.csv": "start,end,label\n" + lines("00:0{n},{n}.5,s{c}"),
    "film.txt": "0120" * 5,
    "a.mat": written(
        lambda file: savemat(file, {"s": {"train": CELLS, "trainlabels": ["a", "b"]}})
    ),
    "lengths.mat": written(
        lambda file: savemat(file, {"X": VALUES, "Y": [1, 2, 1, 2], "X_len": [3, 4, 5, 6]})
    ),
    "a.npy": written(lambda file: np.save(file, VALUES.T)),
    "a.npz": zipped({"X.npy": written(lambda file: np.save(file, VALUES.T))}),
    "a.zip": zipped({"a/1.csv": lines("{v}"), "b/1.csv": lines("{v}")}),
}


N, V = np.arange(12), VALUES.ravel()[:12]
C, TWICE = N // 2 % 2, np.stack([VALUES, VALUES], axis=2)
WRITTEN = {  # the sequences, and a target for each sequence or frame
    "stream.csv": ([np.c_[V, 10.5 + C][:9]], [[f"s{c}" for c in C[:9]]]),
    "german.csv": ([10 * N[:9] + 7.5], None),
    "calendar.csv": ([V[:9]], None),
    "long.csv": (V.reshape(3, 4), [0, 1, 2]),
    "headerless.txt": ([np.c_[C, V]], [N // 4]),
    "ucr.csv": (VALUES, C[:4]),
    "a.ts": (TWICE, C[:4]),
    "stamped.ts": ([[v, 1] for v in V[:4]], V[:4]),
    "flat.arff": (VALUES, C[:4]),
    "bag.arff": (TWICE, C[:4]),
    "ranges.csv": ([np.c_[N, N + 0.5][:4]], [[f"s{c}" for c in C[:4]]]),
    "film.txt": (np.zeros((2, 10, 900)), np.reshape([0, 1, 2, 0] * 5, (2, 10))),
    "a.mat": ([VALUES.T, VALUES.T[:9]], ["a", "b"]),
    "lengths.mat": ([row[: 3 + n] for n, row in enumerate(VALUES)], [1, 2, 1, 2]),
    "a.npy": ([VALUES.T], None),
    "a.npz": ([VALUES.T], None),
    "a.zip": ([V[:4], V[:4]], ["a", "b"]),
}
ROW_IS_SEQUENCE = ("ucr.csv", "a.ts", "stamped.ts", "flat.arff", "bag.arff")


def frames_of(X, y):
    """For each sequence, its frames as (*values, target). A target is text, so 1 equals "1"."""
    return [
        [
            (*frame, str(target))
            for frame, target in zip(
                np.reshape(x, (len(x), -1)).tolist(),
                np.broadcast_to(None if y is None else y[n], len(x)),
                strict=True,
            )
        ]
        for n, x in enumerate(X)
    ]


def read(folder, name, content, **options):
    """The frames of all sequences, or None after a DataError that names the file."""
    (path := folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    try:
        if name == "ranges.csv":
            rows = read_ranges(path, Options()).rows
            return frames_of([rows[["start", "end"]]], [rows["label"]])
        if name == "film.txt":
            (path := path.with_suffix(".yuv")).write_bytes(bytes(900 * 20))
        data = load_data(path, **options)
    except DataError as error:
        assert path.stem in str(error)
        return None
    assert all(x.ndim == 2 and x.size and np.isfinite(x).all() for x in data.X)
    assert data.y is None or len(data.y) == len(data.X)
    return frames_of(data.X, data.y) + frames_of(data.X_test or [], data.y_test)


@pytest.mark.parametrize("name", SAMPLES)
def test_undamaged_sample_gives_what_was_written(tmp_path, name):
    assert read(tmp_path, name, SAMPLES[name]) == frames_of(*WRITTEN[name])


@pytest.mark.xfail(strict=True, reason="any evenly rising column is taken for a second time")
def test_rising_channel_beside_a_date_is_kept(tmp_path):
    found = read(tmp_path, "a.csv", "date,a,b\n" + lines("2024-01-1{n},{v},1{n}.5", 9))
    assert found == frames_of([np.c_[V, 10.5 + N][:9]], None)


def damage(content, rng):
    data = bytearray(content.encode() if isinstance(content, str) else content)
    for _ in range(rng.choice([1, 1, 2, 5])):
        at, span = rng.randrange(len(data) + 1), rng.choice([1, 1, 4, 40])
        data[at : at + rng.choice([0, 1, 1, span, len(data)])] = rng.choice(
            [b"", rng.randbytes(1), data[at : at + span] * 2, rng.choice(INSERTS).encode()]
        )
    return bytes(data)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", SAMPLES)
def test_damage_ends_in_data_or_a_clear_error(tmp_path, name):
    """Damage anywhere may leave a valid file of other data, unless checksums guard the data."""
    rng, clean = random.Random(name), frames_of(*WRITTEN[name])
    for _ in range(N_CASES):
        found = read(tmp_path, name, damage(SAMPLES[name], rng))
        if name in ("a.npz", "a.zip"):
            assert found in (None, clean)


@pytest.mark.parametrize(("entry", "at", "byte"), [(0, 32, 200), (1, 52, ord("/"))])
def test_zip_whose_list_of_files_hides_one_is_refused(tmp_path, entry, at, byte):
    """A comment's length swallows the next entry, or a file's name turns into a folder's."""
    content = bytearray(SAMPLES["a.zip"])
    content[[found.start() for found in re.finditer(b"PK\1\2", content)][entry] + at] = byte
    assert read(tmp_path, "a.zip", content) is None


def rows_of(name, sequences):
    """What each line of data holds: a sequence, or a frame and the number of its sequence."""
    if name in ROW_IS_SEQUENCE:
        return [(0, sequence) for sequence in sequences]
    return [(n, [frame]) for n, sequence in enumerate(sequences) for frame in sequence]


def grouped(rows):
    """The rows by sequence, without the numbers that one more sequence would shift."""
    return [[row for n, row in rows if n == number] for number in sorted({n for n, _ in rows})]


def local_damages(line):
    """The lines that take this one's place, and the new text if only one cell has changed."""
    for new in ([], [line, line], [""], [line[: len(line) // 2]], ["#~x"]):
        yield new, None
    cells = list(re.finditer(r"[^;]+" if ";" in line else r"[^,: ()']+", line))
    for cell in cells[:-1][:5] + cells[-1:]:
        for text in ("", "?", "x", "7"):
            yield [line[: cell.start()] + text + line[cell.end() :]], text


def contents(rows):
    return {str(v).removesuffix(".0") for _, frames in rows for frame in frames for v in frame}


def is_faithful(rows, clean, row, new, cell):
    """Whether `rows` are the `clean` ones, but for what the `new` lines may make of one `row`.

    The other rows keep their values, targets, order and sequences. The damaged one may move,
    since its time or id may have changed. With one new `cell` it stays, and it holds nothing but
    that cell and values that the file held before, which is what gaps are filled with.
    """
    n_own, intact = len(rows) - len(clean) + 1, grouped(clean[:row] + clean[row + 1 :])
    return (
        0 <= n_own <= len(new)
        and any(grouped(rows[:at] + rows[at + n_own :]) == intact for at in range(len(clean)))
        and (cell is None or (n_own == 1 and contents(rows) <= contents(clean) | {cell}))
    )


UNSTEADY_GUESS = pytest.mark.xfail(strict=True, reason="one line changes the roles of the columns")


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *((name, {}) for name in ("stream.csv", "german.csv", "calendar.csv", "long.csv")),
        *((name, {}) for name in ("ranges.csv", *ROW_IS_SEQUENCE)),
        ("headerless.txt", {"target": 0, "time": 1}),
        pytest.param("headerless.txt", {}, marks=UNSTEADY_GUESS),
    ],
    ids=str,
)
def test_damage_to_one_line_of_data_leaves_the_rest_as_written(tmp_path, name, options):
    clean, text = rows_of(name, frames_of(*WRITTEN[name])), SAMPLES[name].splitlines()
    misread, n_read = [], 0
    for row in (0, len(clean) // 2, len(clean) - 1):
        at = len(text) - len(clean) + row
        for new, cell in local_damages(text[at]):
            content = "\n".join([*text[:at], *new, *text[at + 1 :], ""])
            if found := read(tmp_path, name, content, **options):
                n_read += 1
                if not is_faithful(rows_of(name, found), clean, row, new, cell):
                    misread.append((row, new))
    assert n_read and misread == []


@pytest.mark.parametrize("name", ["a.mat", "lengths.mat", "a.npy"])
def test_damage_to_one_stored_number_changes_only_that_number(tmp_path, name):
    X, y = WRITTEN[name]
    for value in VALUES[:, ::4].flat:
        content = SAMPLES[name].replace(value.tobytes(), struct.pack("d", 7e9))
        expected = [np.where(x == value, 7e9, x) for x in X]
        assert read(tmp_path, name, content) == frames_of(expected, y)


def test_damage_to_one_label_of_a_film_shifts_no_other(tmp_path):
    X, digits = WRITTEN["film.txt"][0], SAMPLES["film.txt"]
    for at in (0, 10, 19):
        for text in ("", " ", "x", "11"):
            assert read(tmp_path, "film.txt", digits[:at] + text + digits[at + 1 :]) is None
        changed = digits[:at] + "7" + digits[at + 1 :]
        assert read(tmp_path, "film.txt", changed) == frames_of(X, np.reshape([*changed], (2, 10)))


def write_bombs(folder):
    zeros = bytes(110 * 10**6)
    (folder / "zeros.csv.gz").write_bytes(gzip.compress(zeros[: 10**7]) * 400)
    (folder / "zeros.zip").write_bytes(zipped({"a.csv": zeros}, zipfile.ZIP_DEFLATED))
    header = {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**5)}
    npy = written(lambda file: np.lib.format.write_array_header_1_0(file, header))
    (folder / "claim.npy").write_bytes(npy)
    (folder / "claim.npz").write_bytes(zipped({"X.npy": npy}))
    for name in ("claim.h5", "v73.mat", "claim.nc"):
        with h5py.File(folder / name, "w") as file:
            file.create_dataset("X", (10**6, 10**5), float, chunks=(10, 10))
    with h5py.File(folder / "loop.mat", "w") as file:
        cells = file.create_dataset("X", (1, 50), h5py.ref_dtype)
        cells[0] = [cells.ref] * 50
    mat = written(lambda file: savemat(file, {"X": CELLS}))
    huge = mat.replace(struct.pack("<4I", 5, 8, 1, 2), struct.pack("<4I", 5, 8, 10**5, 10**5))
    (folder / "cells.mat").write_bytes(huge)
    packed = zlib.compress(struct.pack("<II", 14, 4 * 10**9))
    (folder / "packed.mat").write_bytes(mat[:128] + struct.pack("<II", 15, len(packed)) + packed)
    pd.DataFrame({"a": pd.Categorical.from_codes([0] * 10**5, ["x" * 10**5])}).to_parquet(
        folder / "word.parquet"
    )
    book = openpyxl.Workbook()
    for row in range(1, 2000):
        book.active.cell(row, 16384, 1)
    book.save(folder / "far.xlsx")
    (folder / "uneven.csv").write_text("1,2,3\n" * 30_000 + "1," * 50_000)
    (folder / "uneven.ts").write_text("@data\n" + "1:" * 10_000 + "1," * 100_000 + "1")
    (folder / "large.pgm").write_bytes(b"P5 9000 9000 255 ")
    (folder / "large.y4m").write_bytes(b"YUV4MPEG2 W16000 H16000 F25:1 C444\nFRAME\n")


CAPPED = """
import pathlib, resource, sys
import av, h5netcdf, openpyxl, psutil, pyarrow.parquet, scipy.io, xarray
from kmesn.data import DataError, load_data
cap = psutil.Process().memory_info().vms + 2 * 10**9
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
for path in pathlib.Path(sys.argv[1]).iterdir():
    try:
        load_data(path)
    except DataError as error:
        assert not isinstance(error.__cause__, MemoryError), error
        print(error)
status = pathlib.Path('/proc/self/status').read_text()  # ru_maxrss would hold the parent's peak
assert int(status.split('VmHWM:')[1].split()[0]) < 10**6  # in kB
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on the address space")
def test_small_files_with_huge_contents_are_refused_under_a_memory_cap(tmp_path):
    write_bombs(tmp_path)
    run = subprocess.run(
        [sys.executable, "-c", CAPPED, tmp_path], capture_output=True, text=True, timeout=120
    )
    assert run.returncode == 0, run.stderr
    assert [path.name for path in tmp_path.iterdir() if f"{path}: " not in run.stdout] == []


def test_work_beyond_the_free_memory_is_refused_with_the_estimate(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "free_memory", lambda: 50 * 10**6)
    (tmp_path / "a.yuv").write_bytes(bytes(900 * 100_000))
    with pytest.raises(DataError, match=r"about 90 MB.*50 MB are free.*fewer frames"):
        load_data(tmp_path / "a.yuv")


def test_the_limits_lie_above_the_papers_data():
    assert (
        load_data(
            (np.ones((95, 144, 963), np.float32), range(95)), task="classification"
        ).summary()["classes"]
        == 95
    )
    with pytest.raises(DataError, match="1,001 classes"):
        load_data((np.ones((1001, 2, 1)), range(1001)), task="classification")
    with pytest.raises(DataError, match="20,000 channels"):
        load_data(np.ones((2, 2, 20_000)), channels_first=False)


def test_importing_is_cheap():
    heavy = {"av", "h5py", "numba", "openpyxl", "scipy.io", "xarray"}
    code = f"import sys, kmesn.data; assert not {heavy} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
