"""NumPy files."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from kmesn.data.part import Options, Part
from kmesn.data.readers.variables import read_variables


def read_npz(path: Path, options: Options) -> Part:
    with np.load(path, allow_pickle=False) as arrays:
        return read_variables(dict(arrays), options)
