"""Cross-validation from one reservoir pass, and the final models that follow from it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import xarray as xr

from ..engine.threads import engine_threads
from ..estimators.base import ESN
from ..estimators.folds import Folds
from ..estimators.forecaster import ESNForecaster
from ..estimators.readouts import FoldFits
from ..estimators.settings import check_setting
from ..estimators.stages import Stages
from ..estimators.supervised import ESNClassifier
from .splitting import plan

Model = TypeVar("Model", bound=ESN)
FINAL_MODELS = ("retrain", "average", "best")


@dataclass(eq=False)
class Validation:
    """The folds, what they learnt, and the model with its "auto" settings resolved."""

    model: Any
    folds: Folds
    fits: FoldFits
    fold_models: list[Any]  # the same model in each fold, unless each has its own centroids


def validate(
    model: ESN,
    stages: Stages,
    cv: Any,
    alphas: Any = None,
    strict: bool = False,
    keep_outputs: bool = False,
) -> Validation:
    """`cross_validate` without the labels, for loops that call it often."""
    resolved, folds = plan(model, stages, cv)
    with resolved._threads(stages.data):
        path = resolved._alphas() if alphas is None else _ridge_path(alphas)
        if not strict:
            fits = resolved._fit_folds(stages, folds, path, keep_outputs)
            return Validation(resolved, folds, fits, [resolved] * len(folds))
        if folds.leave_one_out:
            raise ValueError('strict=True needs real folds, not cv="loo".')
        models = [resolved._resolved(stages, folds.seen_by(fold)) for fold in range(len(folds))]
        parts = [
            own._fit_folds(stages, folds.only(fold), path, keep_outputs)
            for fold, own in enumerate(models)
        ]
        return Validation(resolved, folds, FoldFits.joined(parts), models)


def cross_validate(
    model: ESN,
    X: Any,
    y: Any = None,
    cv: Any = None,
    *,
    alphas: Any = None,
    groups: Any = None,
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
    stages = model._stages(X, y, groups=groups)
    validation = validate(model, stages, cv, alphas, strict, predictions)
    return _labelled(validation, stages, alphas is not None, strict, predictions)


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
    stages = model._stages(X, y, groups=groups)
    validation = validate(model, stages, cv, alphas, strict)
    fits, folds = validation.fits, np.arange(len(validation.folds))
    scores = fits.scores[checked_scoring(scoring, model)]
    chosen = np.full(len(folds), np.argmin(fold_mean(scores.T)))
    if alpha_per_fold:
        chosen = np.where(np.isnan(scores[:, 0]), chosen, scores.argmin(axis=1))
    weights, alpha = fits.weights[folds, chosen], fits.alphas[folds, chosen]
    best = int(np.nanargmin(scores[folds, chosen])) if final == "best" else 0
    if final == "best":
        weights, alpha = weights[[best]], alpha[[best]]
    fitted = model.variant(random_state=validation.model.random_state)
    if alphas is not None:
        fitted.alpha = float(alpha[0] if np.ptp(alpha) == 0 else alpha.mean())
    if final == "retrain":
        fitted._fit(stages)
    else:
        with engine_threads():
            fitted._adopt(validation.fold_models[best], stages, weights.mean(axis=0), alpha.mean())
    fitted.cv_results_ = _labelled(validation, stages, alphas is not None, strict, False)
    return fitted


def final_model(model: Model, stages: Stages, cv: Any, final: str, strict: bool) -> Model:
    """As `fit_cv`, but without the validation where the model does not depend on it."""
    if final == "retrain":
        return model.variant()._fit(stages)
    return fit_cv(model, stages, cv=cv, final=final, strict=strict)


def check_final(final: str, strict: bool) -> None:
    if final not in FINAL_MODELS:
        raise ValueError(f"final must be one of {FINAL_MODELS}, not {final!r}.")
    if strict and final == "average":
        raise ValueError(
            "Folds with centroids of their own can't be averaged. Set strict=False, or "
            'final="retrain".'
        )


def checked_scoring(scoring: str | None, model: ESN) -> str:
    if scoring not in (None, "mse", "error"):
        raise ValueError(f'scoring must be "mse" or "error", not {scoring!r}.')
    return scoring or ("error" if isinstance(model, ESNForecaster) else "mse")


def fold_mean(scores: np.ndarray) -> np.ndarray:
    """The mean over the last axis. Folds whose true values don't vary have no NRMSE."""
    if np.isnan(scores).all():
        raise ValueError('No validation block varies, so NRMSE is undefined. Use scoring="mse".')
    return np.nanmean(scores, axis=-1)


def error_name(model: ESN, stages: Stages) -> str:
    if not isinstance(model, ESNClassifier):
        return "NRMSE"
    return "frame error rate" if stages.per_frame else "classification error rate"


def _ridge_path(alphas: Any) -> np.ndarray:
    if np.ndim(alphas) != 1 or not len(alphas):
        raise ValueError("alphas must be a list of ridge values.")
    for alpha in alphas:
        check_setting("alpha", alpha)
    return np.array([np.nan if isinstance(alpha, str) else alpha for alpha in alphas], float)


def _labelled(
    validation: Validation, stages: Stages, path: bool, strict: bool, predictions: bool
) -> xr.Dataset:
    model, folds, fits = validation.model, validation.folds, validation.fits
    dims, pick = (("fold", "alpha"), slice(None)) if path else (("fold",), 0)
    names = {"mse": "mean squared error", "error": error_name(model, stages)}
    variables: dict[str, Any] = {
        key: (dims, fits.scores[key][:, pick], {"long_name": name}) for key, name in names.items()
    }
    coords: dict[str, Any] = {"fold": range(len(folds))}
    if path:
        coords["alpha"] = fits.alphas[0]
    else:
        variables["fitted_alpha"] = ("fold", fits.alphas[:, 0])
    inputs = "first training window" if folds.causal else "all training data"
    result = xr.Dataset(variables, coords, {"inputs": "each fold" if strict else inputs})
    return (
        result.merge(_predictions(validation, stages, path), combine_attrs="no_conflicts")
        if predictions
        else result
    )


def _predictions(validation: Validation, stages: Stages, path: bool) -> xr.Dataset:
    model, data = validation.model, stages.data
    per_fold = validation.fits.outputs
    samples, outputs = map(np.concatenate, zip(*per_fold, strict=True))
    dims = ["sample", "alpha"] if path else ["sample"]
    outputs = outputs if path else outputs[:, 0]
    coords = {"sample_fold": np.repeat(range(len(per_fold)), [len(s) for s, _ in per_fold])}
    if stages.per_frame or isinstance(model, ESNForecaster):
        coords |= {"sequence": data.sequence_of[samples], "step": data.step_of[samples]}
    else:
        coords["sequence"] = samples
    variables: dict[str, Any]
    if isinstance(model, ESNClassifier):
        targets = model._targets(stages)
        classes = np.asarray(targets.classes)
        variables = {
            "predicted": (dims, classes[outputs.argmax(axis=-1)]),
            "actual": ("sample", classes[targets.values[samples]]),
            "score": ([*dims, "label"], outputs),
            "label": ("label", classes),
        }
    else:
        true = data.arrays[0] if isinstance(model, ESNForecaster) else model._targets(stages).values
        variables = {
            "predicted": ([*dims, "output"], outputs),
            "actual": (("sample", "output"), true[samples]),
        }
    return xr.Dataset(variables, {name: ("sample", values) for name, values in coords.items()})
