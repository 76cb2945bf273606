"""A forecast with its prediction band, beside the two forecasts that need no model."""

from __future__ import annotations

from numbers import Integral
from typing import Any

import numpy as np
import xarray as xr
from scipy.ndimage import uniform_filter1d

from ..core.closed_loop import block_variance
from ..core.readouts import nrmse, prediction_nrmse
from ..core.splitting import plan_validation, reusable
from ..core.tasks import seeded
from ..core.validation import validate
from ..estimators.forecaster import ESNForecaster
from .validation import final_model


def forecast(
    model: ESNForecaster,
    series: Any,
    horizon: int,
    *,
    level: float = 0.9,
    season: int | None = None,
    cv: Any = None,
    strict: bool = False,
    final: str = "retrain",
    actual: Any = None,
) -> xr.Dataset:
    """Fit `model` to `series`, continue it, and say how far to trust that.

    Parameters
    ----------
    level : float
        The share of the validation errors that the band would have covered.
    season : int
        The period of the last-season baseline. By default it is the model's or the data set's.
    cv : scheme
        By default, up to 20 accumulative forecasts of `horizon` steps in the series' second half.
    strict, final
        As in `fit_cv`.
    actual : array
        What really followed, to add `test_nrmse`.

    Returns
    -------
    xarray.Dataset
        `forecast` over (model, time, channel), where the models are "esn", "last value" and,
        given a season, "last season"; `lower` and `upper`; and `validation_nrmse` over model.
    """
    if not 0 < level < 1:
        raise ValueError(f"level must lie between 0 and 1, not {level!r}.")
    if season is not None and not (isinstance(season, Integral) and season >= 1):
        raise ValueError(f"season must be a whole number of at least 1, not {season!r}.")
    stages = model.task.stages(series)
    model = seeded(model)
    cv = reusable(
        model.task.default_cv(model, stages, horizon) if cv is None else cv, model, stages
    )
    fitted = final_model(model, stages, cv, final, strict)
    (values,) = stages.data.arrays
    predicted = np.reshape(np.asarray(fitted.predict(horizon)), (horizon, -1))
    season = season or fitted.settings_["season"] or getattr(stages.dataset, "season", None)
    validation = validate(*plan_validation(model, stages, cv), stages, strict=strict)
    blocks = [(steps, outputs[:, 0]) for steps, outputs in validation.fits.outputs]

    def methods(esn: np.ndarray, start: int) -> list[np.ndarray]:
        return [esn, *baselines(values[:start], len(esn), season).values()]

    def block_scores(steps: np.ndarray, esn: np.ndarray) -> np.ndarray:
        mse = np.square(np.array(methods(esn, steps[0])) - values[steps]).mean(axis=1)
        return nrmse(mse, block_variance(values, steps[0], steps[-1] + 1))

    scores = xr.DataArray([block_scores(*block) for block in blocks], dims=("block", "model"))
    margin = _margin([out - values[s] for s, out in blocks], horizon, level)
    forecasts, timeline = methods(predicted, len(values)), fitted.timeline_
    time = timeline.following(horizon) if timeline.columns else len(values) + np.arange(horizon)
    result = xr.Dataset(
        {
            "forecast": (("model", "time", "channel"), np.array(forecasts)),
            "lower": (("time", "channel"), predicted - margin),
            "upper": (("time", "channel"), predicted + margin),
            "validation_nrmse": scores.mean("block"),
        },
        {
            "model": ["esn", *baselines(values, 1, season)],
            "time": ("time", time),
            "channel": stages.channel_names or range(values.shape[1]),
        },
        {"level": level},
    )
    if actual is not None:
        true = fitted.like_training_series(actual)
        if len(true) < horizon:
            raise ValueError(f"actual has {len(true)} steps, fewer than horizon={horizon}.")
        result["actual"] = ("time", "channel"), true[:horizon]
        result["test_nrmse"] = "model", [prediction_nrmse(true[:horizon], f) for f in forecasts]
    return result


def baselines(past: np.ndarray, horizon: int, season: int | None) -> dict[str, np.ndarray]:
    """The (horizon, channels) forecasts that only repeat the end of the (time, channels) `past`."""
    periods = {"last value": 1} | ({"last season": season} if season else {})
    shape = horizon, past.shape[1]
    return {
        name: np.resize(past[-period:].astype(float), shape) for name, period in periods.items()
    }


def _margin(errors: list[np.ndarray], horizon: int, level: float) -> np.ndarray:
    """(horizon, channels): the typical error at each step ahead, widened to cover `level`."""
    shortest = min(map(len, errors))
    if shortest < horizon:
        raise ValueError(f"cv validates {shortest} steps ahead, fewer than horizon={horizon}.")
    sizes = np.abs([error[:horizon] for error in errors])
    typical = uniform_filter1d(sizes.mean(axis=0), 1 + horizon // 5, axis=0, mode="nearest")
    typical = np.maximum(typical, np.finfo(float).tiny)
    return typical * np.quantile(sizes / typical, level, axis=(0, 1))
