"""Damaged and oversized files end in data or a DataError."""

import gzip
import io
import os
import random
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
    "stream.csv": "date,a,b,state\n" + lines("2024-01-1{n} 10:00,{v},1{n}.5,s{c}", 9),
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


def damage(content, rng):
    data = bytearray(content)
    for _ in range(rng.choice([1, 1, 2, 5])):
        at, span = rng.randrange(len(data) + 1), rng.choice([1, 1, 4, 40])
        data[at : at + rng.choice([0, 1, 1, span, len(data)])] = rng.choice(
            [b"", rng.randbytes(1), data[at : at + span] * 2, rng.choice(INSERTS).encode()]
        )
    return bytes(data)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", SAMPLES)
def test_damage_ends_in_data_or_a_clear_error(tmp_path, name):
    content = SAMPLES[name].encode() if isinstance(SAMPLES[name], str) else SAMPLES[name]
    (tmp_path / "film.yuv").write_bytes(bytes(900 * 20))
    path, rng = tmp_path / name, random.Random(name)
    for case in range(N_CASES):
        path.write_bytes(damage(content, rng) if case else content)
        try:
            if name == "ranges.csv":
                read_ranges(path, Options())
                continue
            data = load_data(path.with_suffix(".yuv") if name == "film.txt" else path)
        except DataError as error:
            assert case > 0 and path.stem in str(error)
        else:
            assert all(x.ndim == 2 and x.size and np.isfinite(x).all() for x in data.X)
            assert data.y is None or len(data.y) == data.summary()["sequences"]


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
