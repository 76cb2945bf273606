"""Run a plan on its folds. A plain fit is the case of one fold with nothing to validate."""

from __future__ import annotations

from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..engine.threads import engine_threads
from .folds import Folds
from .plan import Plan
from .readouts import FoldFits
from .settings import check_setting
from .stages import Stages


class Readout(NamedTuple):
    """What a fitted model keeps."""

    plan: Plan
    weights: np.ndarray  # (features + 1, outputs)
    alpha: float
    last_state: np.ndarray | None  # where a forecast starts


@dataclass(frozen=True, eq=False)
class Validation:
    """What each fold learnt, with the plan that made it."""

    plan: Plan
    folds: Folds
    fits: FoldFits
    strict: bool

    def readout(self, folds: np.ndarray, alphas: np.ndarray) -> Readout:
        """The mean readout of some folds, each at its own place on the ridge path."""
        fits, first = self.fits, int(folds[0])
        return Readout(
            self.plan.seeing(self.folds.seen_by(first)) if self.strict else self.plan,
            fits.weights[folds, alphas].mean(axis=0),
            float(fits.alphas[folds, alphas].mean()),
            fits.last_states[first] if fits.last_states else None,
        )


def validate(
    plan: Plan,
    folds: Folds,
    stages: Stages,
    alphas: Any = None,
    strict: bool = False,
    keep_outputs: bool = False,
) -> Validation:
    """One reservoir pass serves all folds. With `strict`, each has its own centroids and pass."""
    path, fit = plan.alphas if alphas is None else _ridge_path(alphas), plan.task.fit_folds
    if strict and folds.leave_one_out:
        raise ValueError('strict=True needs real folds, not cv="loo".')
    with _threads_for(plan, stages):
        if strict:
            fits = FoldFits.joined(
                [
                    fit(plan.seeing(folds.seen_by(k)), stages, folds.only(k), path, keep_outputs)
                    for k in range(len(folds))
                ]
            )
        else:
            fits = fit(plan, stages, folds, path, keep_outputs)
    return Validation(plan, folds, fits, strict)


def train(plan: Plan, stages: Stages) -> Readout:
    first = np.zeros(1, int)
    return validate(plan, Folds.whole(stages.data), stages).readout(first, first)


def fold_mean(scores: np.ndarray) -> np.ndarray:
    """The mean over the last axis. Folds whose true values don't vary have no NRMSE."""
    if np.isnan(scores).all():
        raise ValueError('No validation block varies, so NRMSE is undefined. Use scoring="mse".')
    return np.nanmean(scores, axis=-1)


def _threads_for(plan: Plan, stages: Stages) -> AbstractContextManager[int]:
    """Handing work to a second thread costs more than a small job takes."""
    small = stages.data.n_frames * (plan.n_reservoir + stages.data.n_channels) < 400_000
    return engine_threads(1 if small and plan.n_reservoir <= 100 else None)


def _ridge_path(alphas: Any) -> np.ndarray:
    if np.ndim(alphas) != 1 or not len(alphas):
        raise ValueError("alphas must be a list of ridge values.")
    for alpha in alphas:
        check_setting("alpha", alpha)
    return np.array([np.nan if isinstance(alpha, str) else alpha for alpha in alphas], float)
