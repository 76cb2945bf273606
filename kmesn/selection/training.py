"""From a data set to a validated model in one call, as `kmesn fit` does it."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..core.splitting import plan_validation
from ..data.dataset import Dataset
from ..estimators.choosing import model_for
from .tuning import tune
from .validation import cross_validate


def train(
    data: Dataset,
    settings: dict[str, Any],
    cv: Any = None,
    horizon: int | None = None,
    tuned: bool = False,
    time_budget: float | None = None,
) -> tuple[Any, dict[str, Any]]:
    """The fitted model, and a report on it that is ready for JSON. The test split is not used."""
    if data.task == "unlabelled":
        raise ValueError(f"{data.name} has no targets. Name them with target, or set task.")
    model: Any = model_for(data).variant(**settings)
    stages = model.task.stages(data)
    if tuned:
        model = tune(stages, cv=cv, horizon=horizon, time_budget=time_budget, **settings)
    cv = cv or model.task.default_cv(model, stages, horizon)
    result = cross_validate(model, stages, cv=cv)
    if not tuned:
        model.fit(stages)
    plan, folds = plan_validation(model, stages, cv)
    baseline = result.error.copy(data=plan.task.baseline_errors(plan, stages, folds))
    notes = list(data.notes)
    if tuned:
        notes.append("The settings were chosen on this data, so the CV error is optimistic.")
    if model.settings_.get("bidirectional") and model.per_frame_:
        notes.append("Answers depend on later frames too. For live use, set bidirectional=false.")
    return model, {
        "task": data.task,
        "target": data.target_name,
        "settings": {
            k: v.item() if isinstance(v, np.generic) else v for k, v in model.settings_.items()
        },
        "notes": notes,
        "validation": repr(cv) + ", with groups kept together" * (stages.groups is not None),
        "metric": result.error.long_name,
        "cv_mse": float(result.mse.mean()),
        "cv_error": _mean(result.error),
        "baseline": plan.task.baseline_name,
        "baseline_error": _mean(baseline),
    }


def _mean(errors: Any) -> float | None:
    return None if errors.isnull().all() else float(errors.mean())
