"""HDF5, which underlies netCDF-4 and MATLAB v7.3 files too."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from kmesn.data import limits
from kmesn.data.dataset import DataError, parsing
from kmesn.data.names import quote
from kmesn.data.part import Options, Part
from kmesn.data.readers.variables import read_variables


def read_hdf5(path: Path, options: Options) -> Part:
    variables = {}

    def collect(name: str, node: Any) -> None:
        if isinstance(node, h5py.Dataset):
            is_text = h5py.check_string_dtype(node.dtype)
            variables[name] = np.asarray(node.asstr()[()] if is_text else node[()])

    with open_hdf5(path) as file:
        file.visititems(collect)
    return read_variables(variables, options)


@contextmanager
def open_hdf5(path: Path) -> Iterator[h5py.File]:
    """Open a file after making sure that it refers to no other, and that its arrays fit."""
    with parsing("HDF5"), h5py.File(path, "r") as file:
        links: dict[str, Any] = {}
        file.visititems_links(links.__setitem__)
        for name, link in links.items():
            if isinstance(link, h5py.ExternalLink):
                raise DataError(f"variable {quote(name)} refers to another file.")
        nodes = (file[name] for name, link in links.items() if isinstance(link, h5py.HardLink))
        limits.check_unpacked(sum(checked_size(node) for node in nodes), path)
        yield file


def checked_size(node: Any) -> int:
    """The bytes that reading a node takes. Arrays stored in other files are refused."""
    if not isinstance(node, h5py.Dataset):
        return 0
    if node.is_virtual or node.external:
        raise DataError(f"variable {quote(node.name)} refers to another file.")
    n_values = max(math.prod(node.shape or ()), math.prod(node.chunks or ()))
    return n_values * (64 if node.dtype.hasobject else node.dtype.itemsize)
