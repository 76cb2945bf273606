"""A data set as the dashboard holds it. Built-in ones are shared between visitors."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from ..data import Dataset, load_data
from ..estimators.memory import StageCache
from ..estimators.stages import Stages
from ..inspection.clips import sample_of
from ..selection.tasks import model_for

SHARED_CACHE = StageCache(512 * 2**20)
_LOADED = StageCache()


@dataclass(eq=False)
class Workspace:
    """`code` is the Python expression that loads the same data. `builtin` is its name, if any."""

    data: Dataset
    code: str = ""
    builtin: bool = False
    _stages: dict[bool, Stages] = field(default_factory=dict)

    def stages(self, grouped: bool = False) -> Stages:
        if not self._stages:
            plain = model_for(self.data)._stages(self.data, cache=SHARED_CACHE)
            self._stages = {False: plain.grouped(None), True: plain.grouped(self.data.groups)}
        return self._stages[grouped]

    @cached_property
    def sample(self) -> Workspace | None:
        """A part that answers at once, if the whole does not."""
        return Workspace(sample_of(self.data)) if self.stages().data.n_frames > 60_000 else None

    @cached_property
    def class_names(self) -> list[str] | None:
        if not self.data.task.endswith("classification"):
            return None
        model: Any = model_for(self.data)
        labels = np.asarray(model._targets(self.stages()).classes).tolist()
        return [str(self.data.class_names.get(label, label)) for label in labels]


def builtin_workspace(name: str) -> Workspace:
    return _LOADED.get(name, lambda: Workspace(load_data(name), f"kmesn.load_data({name!r})", True))


def load_code(function: str, source: str, options: dict[str, Any]) -> str:
    return f"{function}({', '.join([source, *(f'{k}={v!r}' for k, v in options.items())])})"
