"""ESNForecaster: trained one step ahead, then fed its own predictions."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from ..data.dataset import Dataset
from ..engine.kernels import LANES, lanes_for, run_closed_loop
from ..engine.states import Block, Reservoir
from ..engine.threads import engine_threads, parallel_map
from .base import ESN
from .folds import Folds
from .memory import require_memory
from .readouts import FoldFits, Run, nrmse, prediction_nrmse, solve_grams, variance_of
from .seasons import find_seasons
from .stages import InputSpec, Seen, Stages
from .timeline import Timeline

MAX_HORIZON = 1_000_000


@dataclass(kw_only=True, eq=False, repr=False)
class ESNForecaster(ESN):
    """An Echo State Network that continues a series.

    The readout maps [state; input; 1] to the next value. A series is a (time,) or
    (time, channels) array, a pandas Series or DataFrame, or a Dataset.

    Other Parameters
    ----------------
    season : int, "auto" or None
        Adds the values of one season ago to the input. "auto" looks for a clear season in the
        training data. The washout grows to cover the oldest lag.
    n_seasons : int
        How many past seasons the input holds.
    """

    season: Any = "auto"
    n_seasons: int = 1

    # A nearly linear reservoir with a short memory stays stable in the closed loop.
    spectral_radius: float = 0.6
    _auto_drive = 0.1

    def fit(self, series: Any, y: None = None, unlabelled: Any = None) -> Self:
        """Learn to predict each value of `series` from those before it."""
        return self._fit(self._stages(series, y, unlabelled=unlabelled))

    def predict(self, horizon: int, history: Any = None) -> Any:
        """The `horizon` values after the training series, or after another series `history`.

        The result is shaped like that series; a pandas one comes back with its index continued.
        """
        check_is_fitted(self)
        if not isinstance(horizon, Integral) or not 1 <= horizon <= MAX_HORIZON:
            raise ValueError(f"horizon must be a whole number from 1 to {MAX_HORIZON:,}.")
        with engine_threads():
            state, recent, timeline = self.last_state_, self.recent_, self.timeline_
            if history is not None:
                sequences, timeline = _as_one_sequence(history)
                run = self._run_on(sequences)
                if run.data.n_frames < len(recent):
                    raise ValueError(f"history needs at least {len(recent)} steps for this model.")
                state, recent = _ending(run)
                timeline = timeline.with_columns(self.channel_names_)
            require_memory(24 * horizon * self.n_features_in_, "horizon")
            readout = self.output_weights_[None]
            values = closed_loop(self.reservoir_, readout, state[None], recent[None], horizon)
        return timeline.continued(values[0])

    def error(self, future: Any) -> float:
        """NRMSE against the values that really followed the training series."""
        true = self._future(future)
        return prediction_nrmse(true, np.asarray(self.predict(len(true))))

    def score(self, future: Any, y: None = None) -> float:
        """Minus the NRMSE, so that higher is better."""
        return -self.error(future)

    def transform(self, series: Any) -> list[np.ndarray]:
        """The states while the true series is fed in, as a list of one (time, N) array."""
        return super().transform(_as_one_sequence(series)[0])

    def _future(self, future: Any) -> np.ndarray:
        check_is_fitted(self)
        sequences, _ = _as_one_sequence(future)
        return Stages.like_training_data(
            sequences, self.channel_names_, self.n_features_in_
        ).arrays[0]

    def _stages(self, X: Any, y: Any = None, **extras: Any) -> Stages:
        if y is not None:
            raise ValueError("A forecaster learns from the series alone, so leave y out.")
        if isinstance(X, Stages):
            _as_one_sequence(X.data.arrays)
            return Stages.of(X, **extras)
        sequences, timeline = _as_one_sequence(X)
        stages = Stages(sequences, **extras)
        stages.timeline = timeline
        return stages

    def _resolve_inputs(self, stages: Stages, seen: Seen) -> InputSpec:
        (series,) = stages.data.arrays
        if self.season == "auto":
            # Only an unbroken stretch shows a season, so take the longest that may be seen.
            start, stop = max(seen or [(0, len(series))], key=lambda span: span[1] - span[0])
            seasons = stages.remember(
                ("seasons", start, stop), lambda: find_seasons(series[start:stop])
            )
            fitting = [
                s for s, steady in seasons if steady and 2 * s * self.n_seasons < stop - start
            ]
            self.season = fitting[0] if fitting else None
        if self.window == "auto":
            self.window = 4 if self._has_one_channel(stages) and len(series) > 20 else 1
        lags = set(self._window_lags())
        for past in range(1, self.n_seasons + 1) if self.season else ():
            lags |= {past * self.season - 1, past * self.season}  # level with the next step and now
        self.washout = max(self.washout, *lags)
        if self.washout + 2 > len(series):
            raise ValueError(
                f"The series has {len(series)} steps, but washout, window and season need "
                f"{self.washout + 2}. Lower them."
            )
        return InputSpec(self.scaling, tuple(sorted(lags, reverse=True)), False, 0, seen)

    def _fit_folds(
        self, stages: Stages, folds: Folds, alphas: np.ndarray, keep_outputs: bool = False
    ) -> FoldFits:
        run, (series,) = self._run(stages), stages.data.arrays
        reservoir, encoder = run.reservoir, run.reservoir.encoder
        if not folds.over_time:  # a plain fit, in which the last value has no successor to learn
            folds = Folds(np.array([0, len(series) - 1]), folds.train, folds.validation)
        spans = [folds.spans(members) for members in folds.validation if members.any()]
        if any(len(span) != 1 for span in spans):
            raise ValueError("A forecast is validated on unbroken blocks, so don't shuffle.")
        starts = np.array([span[0, 0] for span in spans] + [len(series) - 1])
        start_states = np.empty((len(starts), reservoir.n_states), np.float32)

        def other_columns(rows: np.ndarray) -> np.ndarray:
            following = (series[rows + 1] - encoder.center) / encoder.scale
            return np.hstack([encoder.encode(run.data, rows), np.ones((len(rows), 1)), following])

        def watch(block: Block) -> None:
            inside = (starts >= block.start) & (starts < block.start + len(block.states))
            start_states[inside] = block.states[starts[inside] - block.start]

        shape = reservoir.n_states + encoder.n_inputs, run.data.n_channels
        fits, *_ = solve_grams(run, folds, alphas, 1e-4, other_columns, shape, watch, score=False)
        self._last_state = start_states[-1]
        if spans:
            self._validate(fits, run, np.concatenate(spans), start_states[:-1])
        return fits

    def _validate(self, fits: FoldFits, run: Run, spans: np.ndarray, states: np.ndarray) -> None:
        """Forecast each validation block from the state that the true series led to."""
        (series,), (n_folds, n_alphas) = run.data.arrays, fits.alphas.shape
        horizon = int(np.diff(spans).max())
        require_memory(24 * fits.alphas.size * horizon * series.shape[1], "the number of folds")
        recent = series[spans[:, :1] + np.arange(-run.reservoir.encoder.lags[0], 1)]
        forecasts = closed_loop(
            run.reservoir,
            fits.weights.reshape(-1, *fits.weights.shape[2:]),
            states.repeat(n_alphas, axis=0),
            recent.repeat(n_alphas, axis=0),
            horizon,
        ).reshape(n_folds, n_alphas, horizon, -1)
        mse, variance = np.empty((2, n_folds, n_alphas, series.shape[1]))
        for fold, (start, stop) in enumerate(spans):
            true, forecast = series[start + 1 : stop + 1], forecasts[fold, :, : stop - start]
            mse[fold] = np.square(forecast - true).mean(axis=1)
            variance[fold] = block_variance(series, start + 1, stop + 1)
            fits.outputs.append((np.arange(start + 1, stop + 1), forecast.swapaxes(0, 1)))
        fits.scores = {"mse": mse.mean(axis=2), "error": nrmse(mse, variance)}

    def _adopt(self, model: Self, stages: Stages, weights: np.ndarray, alpha: float) -> Self:
        (series,) = stages.data.arrays
        self.last_state_ = model._last_state
        self.recent_ = series[-1 - model._input_spec.lags[0] :].astype(float)
        self.timeline_ = stages.timeline or _as_one_sequence(stages.dataset or [series])[1]
        return super()._adopt(model, stages, weights, alpha)


def closed_loop(
    reservoir: Reservoir, readouts: np.ndarray, states: np.ndarray, recent: np.ndarray, horizon: int
) -> np.ndarray:
    """(jobs, horizon, channels) forecasts, each from its own readout, state and recent values."""
    encoder, net = reservoir.encoder, reservoir.network()
    series = np.pad((recent - encoder.center) / encoder.scale, [(0, 0), (0, horizon), (0, 0)])
    readouts = np.ascontiguousarray(readouts.swapaxes(1, 2))

    def continue_batch(first: int) -> None:
        jobs = slice(first, first + LANES)
        lanes = lanes_for(len(series[jobs]))
        run_closed_loop(net, encoder.lags, readouts[jobs], states[jobs], series[jobs], lanes)

    parallel_map(continue_batch, range(0, len(series), LANES))
    return series[:, -horizon:] * encoder.scale + encoder.center


def block_variance(series: np.ndarray, start: int, stop: int) -> np.ndarray:
    """What a block's NRMSE is relative to. One step alone takes that of the series so far."""
    return variance_of(series[start if stop - start > 1 else 0 : stop])


def _ending(run: Run) -> tuple[np.ndarray, np.ndarray]:
    for block in run.blocks():
        state = block.states[-1].copy()
    return state, run.data.arrays[0][-1 - run.reservoir.encoder.lags[0] :].astype(float)


def _as_one_sequence(series: Any) -> tuple[Any, Timeline]:
    """The series as a set of one sequence, and how to dress its continuation."""
    if isinstance(series, Dataset):
        _as_one_sequence(series.X)
        return series, Timeline.of(series.series if series.task == "forecasting" else series.X[0])
    if isinstance(series, list | tuple) and series and np.ndim(series[0]) == 2:
        if len(series) > 1:
            raise ValueError(f"A forecaster takes one series, not {len(series)} sequences.")
        (series,) = series
    if not isinstance(series, pd.Series | pd.DataFrame):
        series = np.asanyarray(series)  # keeps a mask
    return [series], Timeline.of(series)
