"""The entry point."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np

from kmesn.data.assemble import assemble
from kmesn.data.dataset import DataError, Dataset
from kmesn.data.part import Options, Part
from kmesn.data.readers import mat, npy, table, ts, yuv

READERS = {".mat": mat.read_mat, ".npz": npy.read_npz, ".ts": ts.read_ts, ".yuv": yuv.read_yuv}


def load_data(source: Any, *, test: Any = None, **given: Any) -> Dataset:
    """Load a built-in set, one of the paper's sets, a file or a folder."""
    options, path = Options(**given), Path(source)
    if not path.exists():
        from kmesn.data.builtin import BUILTIN

        if source in BUILTIN:
            return BUILTIN[source]()
        from kmesn.data.published import PAPER_SETS, locate_paper_set

        if source not in PAPER_SETS:
            raise DataError(f"{source}: there is no such file or data set.")
        path = locate_paper_set(source)
    part = _read(path, options)
    twin = path.with_name(path.name.replace("_TRAIN", "_TEST"))
    if test or (twin != path and twin.exists()):
        part.test = _read(Path(test or twin), options)
    return assemble(path.stem, part, options)


def _read(path: Path, options: Options) -> Part:
    if not path.is_dir():
        return READERS.get(path.suffix, table.read_table)(path, options)
    first, *rest = (_read(film, options) for film in sorted(path.glob("*.yuv")))
    for film in rest:
        for into, part in ((first, film), (first.test, film.test)):
            assert into and part
            into.X, into.y = into.X + part.X, into.y + part.y
            into.groups = np.append(into.groups, part.groups)
    return first
