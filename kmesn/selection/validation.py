"""Cross-validation from one reservoir pass, and the final models that follow from it."""

from __future__ import annotations

from typing import Any, TypeVar

import numpy as np
import xarray as xr

from ..core.splitting import plan_validation
from ..core.stages import Stages
from ..core.tasks import Task
from ..core.validation import Validation, fold_mean, validate
from ..estimators.base import ESN

Model = TypeVar("Model", bound=ESN)
FINAL_MODELS = ("retrain", "average", "best")


def cross_validate(
    model: ESN,
    X: Any,
    y: Any = None,
    cv: Any = None,
    *,
    alphas: Any = None,
    groups: Any = None,
    unlabelled: Any = None,
    strict: bool = False,
    predictions: bool = False,
) -> xr.Dataset:
    """Validate a model on all folds with one reservoir pass.

    Parameters
    ----------
    model : ESNClassifier, ESNRegressor or ESNForecaster
        It is not changed.
    X, y
        As for the model's `fit`. A `Stages` object reuses the work of earlier calls.
    cv : int, scheme, splitter, "loo" or (train, validation) pairs of sequence indices
        A number gives stratified folds of whole sequences, or blocks of time within one sequence.
        "loo" leaves out each sequence in closed form, and reports them as one fold.
        The default is five folds, fewer if there are fewer groups, and for a forecaster twenty
        accumulative forecasts.
    alphas : array
        A ridge path to score in place of the model's `alpha`, at almost no extra cost.
    groups : (sequences,) array
        Keeps each person or camera within one fold. A Dataset brings its own, unless this is False.
    unlabelled : list of (time, channels) arrays
        More sequences, from which only K-Means learns.
    strict : bool
        Refit the scaler and the centroids in each fold, which takes one pass for each.
    predictions : bool
        Also return the out-of-fold predictions.

    Returns
    -------
    xarray.Dataset
        `mse` and `error` over `fold` (and `alpha`). `error` is the share of wrong labels, or the
        NRMSE. ``attrs["inputs"]`` says what the scaler and the centroids learnt from. With
        `predictions`, also `predicted` and `actual` over `sample`.
    """
    stages = model.task.stages(X, y, groups=groups, unlabelled=unlabelled)
    plan, folds = plan_validation(model, stages, cv)
    validation = validate(plan, folds, stages, alphas, strict, predictions)
    return _labelled(validation, stages, alphas is not None, predictions)


def fit_cv(
    model: Model,
    X: Any,
    y: Any = None,
    cv: Any = None,
    *,
    alphas: Any = None,
    final: str = "retrain",
    alpha_per_fold: bool = False,
    scoring: str | None = None,
    groups: Any = None,
    unlabelled: Any = None,
    strict: bool = False,
) -> Model:
    """Cross-validate, choose the ridge value, and return a fitted copy with `cv_results_`.

    Parameters
    ----------
    final : "retrain", "average" or "best"
        Train once more on everything, average the folds' readouts, or take the best fold's.
    alpha_per_fold : bool
        Each fold takes its own best of `alphas` (IReg). Retraining uses the mean of those values.
    scoring : "mse" or "error"
        What "best" means. The default is NRMSE for a forecaster, and otherwise MSE.

    The other parameters are those of `cross_validate`.
    """
    check_final(final, strict)
    stages = model.task.stages(X, y, groups=groups, unlabelled=unlabelled)
    validation = validate(*plan_validation(model, stages, cv), stages, alphas, strict)
    scores = validation.fits.scores[checked_scoring(scoring, model.task)]
    folds = np.arange(len(scores))
    chosen = np.full(len(folds), np.argmin(fold_mean(scores.T)))
    if alpha_per_fold:
        chosen = np.where(np.isnan(scores[:, 0]), chosen, scores.argmin(axis=1))
    if final == "best":
        folds = folds[[np.nanargmin(scores[folds, chosen])]]
    fitted: Any = model.variant(random_state=validation.plan.random_state)
    if alphas is not None:
        alpha = validation.fits.alphas[folds, chosen[folds]]
        fitted.alpha = float(alpha[0] if np.ptp(alpha) == 0 else alpha.mean())
    if final == "retrain":
        fitted.fit(stages)
    else:
        fitted.adopt(validation.readout(folds, chosen[folds]), stages)
    fitted.cv_results_ = _labelled(validation, stages, alphas is not None, False)
    return fitted


def final_model(model: Model, stages: Stages, cv: Any, final: str, strict: bool) -> Model:
    """As `fit_cv`, but without the validation where the model does not depend on it."""
    if final == "retrain":
        return model.variant().fit(stages)
    return fit_cv(model, stages, cv=cv, final=final, strict=strict)


def check_final(final: str, strict: bool) -> None:
    if final not in FINAL_MODELS:
        raise ValueError(f"final must be one of {FINAL_MODELS}, not {final!r}.")
    if strict and final == "average":
        raise ValueError(
            "Folds with centroids of their own can't be averaged. Set strict=False, or "
            'final="retrain".'
        )


def checked_scoring(scoring: str | None, task: Task) -> str:
    if scoring not in (None, "mse", "error"):
        raise ValueError(f'scoring must be "mse" or "error", not {scoring!r}.')
    return scoring or task.scoring


def _labelled(validation: Validation, stages: Stages, path: bool, predictions: bool) -> xr.Dataset:
    task, folds, fits = validation.plan.task, validation.folds, validation.fits
    dims, pick = (("fold", "alpha"), slice(None)) if path else (("fold",), 0)
    names = {"mse": "mean squared error", "error": task.error_name(stages)}
    variables: dict[str, Any] = {
        key: (dims, fits.scores[key][:, pick], {"long_name": name}) for key, name in names.items()
    }
    coords: dict[str, Any] = {"fold": range(len(folds))}
    if path:
        coords["alpha"] = fits.alphas[0]
    else:
        variables["fitted_alpha"] = ("fold", fits.alphas[:, 0])
    inputs = "first training window" if folds.causal else "all training data"
    result = xr.Dataset(variables, coords, {"inputs": "each fold" if validation.strict else inputs})
    return (
        result.merge(_predictions(validation, stages, path), combine_attrs="no_conflicts")
        if predictions
        else result
    )


def _predictions(validation: Validation, stages: Stages, path: bool) -> xr.Dataset:
    targets, data = validation.plan.task.targets(stages), stages.data
    per_fold = validation.fits.outputs
    samples, outputs = map(np.concatenate, zip(*per_fold, strict=True))
    dims = ["sample", "alpha"] if path else ["sample"]
    outputs = outputs if path else outputs[:, 0]
    coords = {"sample_fold": np.repeat(range(len(per_fold)), [len(s) for s, _ in per_fold])}
    if targets.per_frame:
        coords |= {"sequence": data.sequence_of[samples], "step": data.step_of[samples]}
    else:
        coords["sequence"] = samples
    variables: dict[str, Any]
    if (classes := targets.classes) is not None:
        variables = {
            "predicted": (dims, classes[outputs.argmax(axis=-1)]),
            "actual": ("sample", classes[targets.values[samples]]),
            "score": ([*dims, "label"], outputs),
            "label": ("label", classes),
        }
    else:
        variables = {
            "predicted": ([*dims, "output"], outputs),
            "actual": (("sample", "output"), targets.values[samples]),
        }
    return xr.Dataset(variables, {name: ("sample", values) for name, values in coords.items()})
