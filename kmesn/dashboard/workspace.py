"""A data set as the dashboard holds it. Built-in ones are shared between visitors."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np

from ..core.memory import StageCache
from ..core.stages import Stages
from ..data import Dataset, load_data
from ..data.builtin import BUILTIN
from ..estimators.choosing import model_for
from ..inspection.clips import sample_of
from ..inspection.frames import some_frames

SHARED_CACHE = StageCache(512 * 2**20)
ESTIMATED_FROM = 60_000  # frames
SERVED = "served"
_LOADED = StageCache()


class Workspace:
    """`code` is the Python expression that loads the same data, and `key` its name in the URL."""

    def __init__(self, data: Dataset, code: str = "", key: str = SERVED) -> None:
        self.data, self.code, self.key = data, code, key
        self.task = model_for(data).task
        plain = self.task.stages(data, cache=SHARED_CACHE)
        self._stages = {False: plain.grouped(None), True: plain.grouped(data.groups)}
        self.class_names: list[str] | None = None
        if data.task.endswith("classification"):
            labels = np.asarray(self.task.targets(plain).classes).tolist()
            self.class_names = [str(data.class_names.get(label, label)) for label in labels]

    def stages(self, grouped: bool = False) -> Stages:
        return self._stages[grouped]

    @property
    def title(self) -> str:
        return self.key if self.key in BUILTIN else f"{self.data.name} (yours)"

    @property
    def large(self) -> bool:
        return self.stages().data.n_frames > ESTIMATED_FROM

    @cached_property
    def sample(self) -> Workspace:
        """A part that answers at once."""
        return Workspace(sample_of(self.data)) if self.large else self

    @cached_property
    def typical_frames(self) -> np.ndarray:
        """They set the one scale on which all centroids, frames and examples are drawn."""
        data = self.stages().data
        return some_frames(data, int(np.clip(500_000 // data.n_channels, 50, 2000)))


def builtin_workspace(name: str) -> Workspace:
    return _LOADED.get(name, lambda: Workspace(load_data(name), f"kmesn.load_data({name!r})", name))


def workspace_for(source: Any, options: dict[str, Any]) -> Workspace:
    if isinstance(source, Dataset):
        return Workspace(source)
    if isinstance(source, str) and source in BUILTIN and not options:
        return builtin_workspace(source)
    named = isinstance(source, str) or hasattr(source, "__fspath__")
    code = load_code("kmesn.load_data", repr(str(source)), options) if named else ""
    return Workspace(load_data(source, **options), code)


def load_code(function: str, source: str, options: dict[str, Any]) -> str:
    return f"{function}({', '.join([source, *(f'{k}={v!r}' for k, v in options.items())])})"
