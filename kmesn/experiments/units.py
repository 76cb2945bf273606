"""Finished units of work on disk, so that an interrupted study continues where it stopped."""

from __future__ import annotations

import hashlib
import json
import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import xarray as xr
from sklearn.base import BaseEstimator

from .. import __version__
from ..core.schemes import Scheme
from ..data.dataset import Dataset
from ..selection.search import Search


@dataclass(frozen=True)
class Units:
    """A folder of JSON files, each named by a hash of all that its result depends on."""

    folder: Path
    progress: bool

    def __post_init__(self) -> None:
        try:  # now, and not after the first long search
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise ValueError(f"Can't write to {self.folder.parent}: {error.strerror}.") from error

    def get(self, label: str, function: Callable[..., xr.Dataset], *arguments: Any) -> xr.Dataset:
        """``function(*arguments, progress=...)``, computed once.

        The arguments are the key, so the function must depend on nothing else.
        """
        key = json.dumps([__version__, function.__qualname__, arguments], default=_identity)
        path = self.folder / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.json"
        if self.progress:
            print(f"{label} (kept)" if path.is_file() else label, file=sys.stderr)
        if not path.is_file():
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Interrupted")  # it promises to keep the trials
                result = function(*arguments, progress=self.progress)
            if result.attrs.get("interrupted"):
                raise KeyboardInterrupt
            write_atomically(path, json.dumps(result.to_dict()))
        try:
            return xr.Dataset.from_dict(json.loads(path.read_text("utf-8")))
        except ValueError as error:
            raise ValueError(f"{path} is damaged. Delete it, and run the study again.") from error


def completed(search: Search, data: Dataset, progress: bool) -> Search:
    """Fit a search, and pass on the Ctrl-C that it would turn into a partial result."""
    search = type(search)(**search.get_params(deep=False) | {"progress": progress, "refit": False})
    if search.fit(data).interrupted_:
        raise KeyboardInterrupt
    return search


def write_atomically(path: Path, text: str) -> Path:
    with TemporaryDirectory(dir=path.parent, prefix=".") as staging:
        draft = Path(staging, path.name)
        draft.write_text(text, "utf-8", newline="")
        return draft.replace(path)


def _identity(value: Any) -> Any:
    """What tells an argument from all others, where JSON has no form for it."""
    if isinstance(value, Dataset):
        return [value.X, value.y, value.X_test, value.y_test, value.groups]
    if isinstance(value, BaseEstimator):
        return [type(value).__name__, value.get_params(deep=False)]
    if isinstance(value, np.ndarray):
        if value.dtype == object:
            return value.tolist()
        digest = hashlib.sha256(np.ascontiguousarray(value).data).hexdigest()
        return [value.dtype.str, value.shape, digest]
    if isinstance(value, Scheme):
        return [type(value).__name__, vars(value)]
    raise TypeError(f"A {type(value).__name__} can't be part of a unit's key.")
