"""The trials of a search, in the order in which they were made."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from ..core.validation import fold_mean

Params = dict[str, Any]


class Trial(NamedTuple):
    step: str
    params: Params
    scores: dict[str, np.ndarray]  # "mse" and "error", each (folds,)
    score: float


class Best(NamedTuple):
    score: float
    trial: int
    path: list[Params]  # the trials that differ from it in alpha alone


@dataclass(eq=False)
class Log:
    scoring: str
    error_name: str
    alpha_per_fold: bool
    trials: list[Trial] = field(default_factory=list)
    best: Best = Best(np.inf, 0, [])  # noqa: RUF009
    _score_to_beat: float = np.inf

    @property
    def best_params(self) -> Params:
        return dict(self.trials[self.best.trial].params)

    def add(self, step: str, path: list[Params], scores: dict[str, np.ndarray]) -> None:
        """A ridge path, with its (folds, alphas) scores."""
        per_fold, first = scores[self.scoring], len(self.trials)
        means = fold_mean(per_fold.T)
        self.trials += [
            Trial(step, params, {key: value[:, a] for key, value in scores.items()}, means[a])
            for a, params in enumerate(path)
        ]
        score = float(fold_mean(per_fold.min(axis=1)) if self.alpha_per_fold else means.min())
        if score < self._score_to_beat or not first:
            self._score_to_beat, self.best = score, Best(score, first + int(means.argmin()), path)

    def reopen(self) -> None:
        """Let the next trial take the lead, whatever it scores."""
        self._score_to_beat = np.inf

    def results(self) -> xr.Dataset:
        steps, settings, scores, means = zip(*list(self.trials), strict=True)
        table = pd.DataFrame(settings, dtype=object).infer_objects()
        results = xr.Dataset({name: ("trial", table[name].to_numpy()) for name in table})
        results["step"] = "trial", np.array(steps)
        for key, name in (("mse", "mean squared error"), ("error", self.error_name)):
            values = np.array([s[key] for s in scores])
            results[key] = ("trial", "fold"), values, {"long_name": name}
        results["score"] = "trial", np.array(means), results[self.scoring].attrs
        return results.assign_coords(trial=range(len(steps)), fold=range(results.sizes["fold"]))
