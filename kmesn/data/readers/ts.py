"""The .ts format of the UCR, UEA and Monash archives."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from kmesn.data.part import Options, Part


def read_ts(path: Path, options: Options) -> Part:
    head, _, body = path.read_text().partition("@data")
    rows = [line.replace("?", "nan").split(":") for line in body.split()]
    X = [np.array([c.split(",") for c in row[:-1]], dtype=float).T for row in rows]
    kind = "regression" if "@targetlabel true" in head.lower() else "classification"
    return Part(X, np.array([row[-1] for row in rows]), kind)
