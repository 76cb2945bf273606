"""Objects in memory: pandas, xarray, NumPy, lists of sequences, (X, y) pairs and dicts."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from kmesn.data.dataset import DataError
from kmesn.data.names import find
from kmesn.data.part import Options, Part, Table
from kmesn.data.readers.variables import read_variables


def read_object(source: Any, options: Options) -> Part | Table:
    if type(source).__module__.startswith("xarray."):
        from kmesn.data.readers.labelled import read_xarray

        return read_xarray(source, options)
    if isinstance(source, pd.Series):
        return Table.from_frame(source.to_frame("value" if source.name is None else source.name))
    if isinstance(source, pd.DataFrame):
        return Table.from_frame(source)
    if isinstance(source, np.ndarray) and source.dtype.names and source.ndim == 1:
        columns = {name: list(source[name]) for name in source.dtype.names}
        return Table.from_frame(pd.DataFrame(columns))
    if isinstance(source, Mapping):
        return read_variables(source, options)
    if not isinstance(source, np.ndarray | list | tuple):
        raise DataError(f"a {type(source).__name__} is no path, table, array or list of sequences.")
    X, y = source if isinstance(source, tuple) and len(source) == 2 else (source, None)
    names = None
    if isinstance(X, list) and X and all(isinstance(x, pd.DataFrame) for x in X):
        names = [str(name) for name in X[0].columns]
        X = [x.rename(columns=str) for x in X]
        X = [x[[find(name, list(x.columns)) for name in names]].to_numpy() for x in X]
    variables = {"X": X, "y": y, "channel_names": names}
    return read_variables({k: v for k, v in variables.items() if v is not None}, options)
