"""The forecaster's readout: trained one step ahead, and validated on its own predictions."""

from __future__ import annotations

import numpy as np

from ..engine.kernels import LANES, lanes_for, run_closed_loop
from ..engine.states import Block, Reservoir
from ..engine.threads import parallel_map
from .folds import Folds
from .memory import require_memory
from .readouts import FoldFits, Run, nrmse, solve_grams, variance_of


def fit_series(run: Run, folds: Folds, alphas: np.ndarray) -> FoldFits:
    """Each fold maps [state; input; 1] to the next value."""
    (series,), reservoir, encoder = run.data.arrays, run.reservoir, run.reservoir.encoder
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
    fits.last_states = [start_states[-1]] * len(folds)
    if spans:
        _score_forecasts(fits, run, np.concatenate(spans), start_states[:-1])
    return fits


def _score_forecasts(fits: FoldFits, run: Run, spans: np.ndarray, states: np.ndarray) -> None:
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
