"""Tables."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import pandas as pd

from kmesn.data.part import Options, Part
from kmesn.data.readers.padding import remove_padding


def read_table(path: Path, options: Options) -> Part:
    if path.suffix == ".tsv":
        rows = np.loadtxt(path)
        return remove_padding(Part(list(rows[:, 1:, None]), rows[:, 0]), options)
    if path.suffix == ".csv":
        return Part([pd.read_csv(path).iloc[:, -1:].to_numpy()], kind="forecasting")
    return Part([np.loadtxt(path).reshape(-1, 1)], kind="forecasting")
