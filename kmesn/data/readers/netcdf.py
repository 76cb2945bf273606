"""netCDF files."""

from __future__ import annotations

from pathlib import Path

import h5py
import xarray as xr

from kmesn.data import limits
from kmesn.data.dataset import parsing
from kmesn.data.part import Options, Part, Table
from kmesn.data.readers.hdf5 import open_hdf5
from kmesn.data.readers.labelled import read_xarray


def read_netcdf(path: Path, options: Options) -> Part | Table:
    if h5py.is_hdf5(path):
        with open_hdf5(path), xr.open_dataset(path, engine="h5netcdf", phony_dims="sort") as found:
            data = found.load()
    else:
        limits.check_memory(4 * path.stat().st_size)
        # Through a memory map, a size that the header claims falsely fails without being allocated.
        with parsing("netCDF"), xr.open_dataset(path, engine="scipy", mmap=True) as found:
            data = found.load()
    return read_xarray(data, options)
