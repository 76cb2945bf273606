"""MATLAB files."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np

from kmesn.data.part import Options, Part
from kmesn.data.readers.variables import read_variables


def read_mat(path: Path, options: Options) -> Part:
    from scipy.io import loadmat

    variables: dict[str, Any] = {}
    for name, value in loadmat(path).items():
        if name.startswith("__"):
            continue
        if value.dtype.names:
            variables |= {field: value[field].item() for field in value.dtype.names}
        elif value.dtype == object and value.flat[0].dtype == object:
            for split, rows in zip(("train", "test"), value.flat, strict=True):
                variables |= {f"X_{split}": rows[:, 0], f"y_{split}": rows[:, 1]}
        else:
            variables[name] = value
    return read_variables(
        {k: np.ravel(v) if v.dtype == object else v for k, v in variables.items()}, options
    )
