"""NumPy's .npy and .npz files. Pickled arrays are refused."""

from __future__ import annotations

import math
from pathlib import Path
from typing import IO

import numpy as np
from numpy.lib import format as npy_format

from kmesn.data import limits
from kmesn.data.dataset import DataError, naming, parsing
from kmesn.data.names import letters, quote
from kmesn.data.part import Options, Part, Table
from kmesn.data.readers.archive import open_zip
from kmesn.data.readers.memory import read_object
from kmesn.data.readers.variables import read_variables


def read_npy(path: Path, options: Options) -> Part | Table:
    with path.open("rb") as file:
        return read_object(_read_array(file, path.stat().st_size), options)


def read_npz(path: Path, options: Options) -> Part:
    variables = {}
    with open_zip(path) as archive:
        for member in archive.infolist():
            name = member.filename.removesuffix(".npy")
            with naming(f"variable {quote(name)}"), parsing("NumPy"), archive.open(member) as file:
                variables[name] = _read_array(file, member.file_size)
    if variables.keys() == {"arr_0", "arr_1"}:  # np.savez(path, X, y)
        variables = {"X": variables["arr_0"], "y": variables["arr_1"]}
    return read_variables(variables, options)


def is_set_of_variables(paths: list[Path]) -> bool:
    """Whether files such as X_train.npy and y_train.npy make up one dataset."""
    stems = {letters(path.stem) for path in paths if path.suffix.lower() == ".npy"}
    return len(stems) == len(paths) and bool(stems & {"x", "xtrain", "xtr", "trainx"})


def read_npy_files(paths: list[Path], options: Options) -> Part:
    variables = {}
    for path in paths:
        with naming(path.name), path.open("rb") as file:
            variables[path.stem] = _read_array(file, path.stat().st_size)
    return read_variables(variables, options)


def _read_array(file: IO[bytes], n_bytes: int) -> np.ndarray:
    with parsing("NumPy"):
        is_first_version = npy_format.read_magic(file) == (1, 0)
        read_header = (
            npy_format.read_array_header_1_0
            if is_first_version
            else npy_format.read_array_header_2_0
        )
        shape, _, dtype = read_header(file)
        if dtype.hasobject:
            raise DataError(
                "it holds pickled objects, which could run code. Save sequences of unequal "
                "length end to end as X, with their lengths as lengths."
            )
        claimed = math.prod(max(n, 1) for n in shape) * max(dtype.itemsize, 1)
        if claimed > n_bytes:
            raise DataError(f"it claims the shape {shape}, and holds only {n_bytes:,} bytes.")
        limits.check_memory(claimed)
        file.seek(0)
        return npy_format.read_array(file, allow_pickle=False)
