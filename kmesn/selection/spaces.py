"""Where searches draw their settings from."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import stats

from ..core.stages import Stages
from ..core.tasks import resolve
from ..estimators.base import ESN
from .comparison import auto_input_scaling

Space = dict[str, Any]

PAPER_SPACE = {
    "input_scaling": stats.uniform(1e-3, 1 - 1e-3),
    "spectral_radius": stats.uniform(0, 2),
    "leakage": stats.loguniform(1e-5, 1),
    "bias_scaling": stats.uniform(0, 2),
    "alpha": stats.loguniform(1e-5, 10),
}


def space_around(input_scaling: float) -> Space:
    """The paper's space, whose input scaling suits pixels from 0 to 1, moved to other data."""
    return PAPER_SPACE | {"input_scaling": stats.loguniform(input_scaling / 30, input_scaling * 30)}


def chosen_space(space: Space | str | None, model: ESN, stages: Stages) -> Space:
    """What a search's `space` stands for."""
    if not isinstance(space, str):
        return space or PAPER_SPACE
    if space != "auto":
        raise ValueError(f'space must be a dict, "auto" or None, not {space!r}.')
    pooled = resolve(model, stages).readout == "pooled"  # its many features need more ridge
    ridge = {"alpha": stats.loguniform(1e-2, 1e5)} if pooled else {}
    return space_around(auto_input_scaling(model, stages)) | ridge


def draws(space: Space, n: int, rng: np.random.Generator) -> list[dict[str, Any]]:
    columns = [
        values.rvs(size=n, random_state=rng).tolist()
        if hasattr(values, "rvs")
        else [values[i] for i in rng.integers(len(values), size=n)]
        for values in space.values()
    ]
    return [dict(zip(space, row, strict=True)) for row in zip(*columns, strict=True)]
