"""MATLAB files, up to v7 through SciPy and v7.3 through HDF5, in the layouts of the field."""

from __future__ import annotations

import io
import math
import struct
import zlib
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from scipy.io import loadmat

from kmesn.data import limits
from kmesn.data.dataset import DataError, parsing
from kmesn.data.part import Options, Part
from kmesn.data.readers.hdf5 import checked_size, open_hdf5
from kmesn.data.readers.variables import read_variables

# From MathWorks' "MAT-File Format": the types of data elements, and the classes of arrays.
HEADER_BYTES = 128
MATRIX, COMPRESSED = 14, 15
PLAIN_TYPES = {1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18}
CELL, STRUCT, CHAR, NUMERIC_CLASSES = 1, 2, 4, range(6, 16)
COMPLEX_FLAG = 0x800
MAX_DEPTH = 8


def read_mat(path: Path, options: Options) -> Part:
    variables = _load_v73(path) if h5py.is_hdf5(path) else _load_v5(path)
    flat: dict[str, Any] = {}
    for name, value in variables.items():
        if isinstance(value, dict):  # a struct, as in Baydogan's archive
            flat |= value
        elif _is_labelled_cell(value):
            flat |= {"X": value[:, 0], "y": value[:, 1]}
        elif value.dtype == object and value.size == 2 and all(map(_is_labelled_cell, value.flat)):
            for split, rows in zip(("train", "test"), value.flat, strict=True):
                flat |= {f"X_{split}": rows[:, 0], f"y_{split}": rows[:, 1]}
        else:
            flat[name] = value
    arrays = {name: value for name, value in flat.items() if isinstance(value, np.ndarray)}
    arrays = {
        name: value.ravel() if value.dtype == object else value for name, value in arrays.items()
    }
    return read_variables(arrays, options, long_axis_is_time=True)


def _is_labelled_cell(value: Any) -> bool:
    """Whether each row of a cell array holds a sequence and its label."""
    is_pairs = isinstance(value, np.ndarray) and value.dtype == object and value.shape[1:] == (2,)
    return is_pairs and all(np.size(label) == 1 for label in value[:, 1])


def _load_v5(path: Path) -> dict[str, Any]:
    """SciPy trusts a file's tags and can crash on wrong ones, so it gets only checked variables."""
    limits.check_memory(4 * path.stat().st_size)
    data = path.read_bytes()
    order = {b"IM": "<", b"MI": ">"}.get(data[HEADER_BYTES - 2 : HEADER_BYTES])
    if order is None:
        raise DataError("it is no MATLAB file of version 5 or later.")
    checked: list[bytes | memoryview] = [data[:HEADER_BYTES]]
    size = 0
    with parsing("a MATLAB file"):
        for kind, body in _elements(memoryview(data)[HEADER_BYTES:], order):
            if kind == COMPRESSED:
                stream = zlib.decompressobj()
                kind, n_bytes = struct.unpack(f"{order}II", stream.decompress(body, 8))
                limits.check_unpacked(size := size + n_bytes, path)
                body = memoryview(stream.decompress(stream.unconsumed_tail, n_bytes + 1))
            if kind == MATRIX and _is_plain_matrix(body, order):
                checked += [struct.pack(f"{order}II", MATRIX, len(body)), body]
        variables = loadmat(io.BytesIO(b"".join(checked)))
    return {name: _from_scipy(value) for name, value in variables.items() if name[:2] != "__"}


def _elements(data: memoryview, order: str) -> list[tuple[int, memoryview]]:
    elements, at = [], 0
    while at < len(data):
        kind, n_bytes = struct.unpack_from(f"{order}II", data, at)
        is_small = kind >> 16 > 0  # then the size shares a word with the type
        kind, n_bytes, start = (
            (kind & 0xFFFF, kind >> 16, at + 4) if is_small else (kind, n_bytes, at + 8)
        )
        is_known = kind in PLAIN_TYPES or (kind in (MATRIX, COMPRESSED) and not is_small)
        if not is_known or start + n_bytes > (at + 8 if is_small else len(data)):
            raise DataError("it is damaged or cut off.")
        elements.append((kind, data[start : start + n_bytes]))
        at = at + 8 if is_small else start + n_bytes + (0 if kind == COMPRESSED else -n_bytes % 8)
    return elements


def _is_plain_matrix(body: memoryview, order: str, depth: int = 0) -> bool:
    """Whether an array is made of numbers, text, cells and structs. Damage is an error."""
    if not body:
        return True
    (_, flags), (_, dims), *rest = elements = _elements(body, order)
    flag = struct.unpack(f"{order}II", flags)[0]
    kind = flag & 0xFF
    if (
        kind not in (CELL, STRUCT, CHAR, *NUMERIC_CLASSES)
        or flag & COMPLEX_FLAG
        or depth > MAX_DEPTH
    ):
        return False
    shape = np.frombuffer(dims, f"{order}u4").tolist()
    n_plain, n_children = {CELL: (3, math.prod(shape)), STRUCT: (5, math.prod(shape))}.get(
        kind, (4, 0)
    )
    if kind == STRUCT:
        n_children *= len(rest[2][1]) // struct.unpack(f"{order}I", rest[1][1])[0]
    is_matrix = [kind == MATRIX for kind, _ in elements if kind != COMPRESSED]
    fits = len(shape) > 1 and math.prod(max(n, 1) for n in shape) <= max(len(body), 10**5)
    if (
        not fits
        or len(elements) != n_plain + n_children
        or is_matrix != [False] * n_plain + [True] * n_children
    ):
        raise DataError("an array does not hold what it claims.")
    return all(_is_plain_matrix(child, order, depth + 1) for _, child in elements[n_plain:])


def _from_scipy(value: np.ndarray) -> Any:
    """One struct becomes a dict of its fields, and a struct array a dict of cell arrays."""
    if not value.dtype.names:
        return value
    return {
        name: value[name].item() if value.size == 1 else value[name] for name in value.dtype.names
    }


def _load_v73(path: Path) -> dict[str, Any]:
    size = 0

    def load(node: Any, depth: int) -> Any:
        nonlocal size
        size += 1000 + checked_size(node)  # cells may refer to one array many times
        if size > limits.SMALL_BYTES:
            limits.check_unpacked(size, path)
        if depth > MAX_DEPTH:
            raise DataError("its cells are nested too deeply.")
        if isinstance(node, h5py.Group):
            return {name: load(node[name], depth + 1) for name in node if name[0] != "#"}
        if node.attrs.get("MATLAB_empty"):
            return np.empty((0, 0))
        value = node[()].T  # MATLAB stores columns first
        if node.attrs.get("MATLAB_class") == b"char":
            return np.array(["".join(map(chr, row)).rstrip() for row in value])
        if h5py.check_ref_dtype(node.dtype):
            for index, reference in np.ndenumerate(value):
                value[index] = load(node.file[reference], depth + 1)
        return value

    with open_hdf5(path) as file:
        return load(file, 0)
