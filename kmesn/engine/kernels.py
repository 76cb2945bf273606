"""The two loops around the state update: driven, and closed.

The kernels are serial and release the GIL; threads share out the sequences.
"""

from __future__ import annotations

import numpy as np

from . import simd  # noqa: F401  (tells Numba how to compile `step`)
from .compiling import compiled
from .equation import Lanes, Network, step

LANES = 16
F32 = np.float32


def lanes_for(n_sequences: int) -> Lanes:
    """A tuple's length is part of its type, so Numba compiles for exactly that many lanes."""
    return (0,) * (LANES if n_sequences > 1 else 1)


@compiled
def run_driven(
    net: Network,
    drive: np.ndarray,
    jobs: np.ndarray,
    carry: np.ndarray,
    states: np.ndarray,
    lanes: Lanes,
) -> None:
    """Advance stretches of sequences from their `carry` states, which are updated.

    Each row of `jobs` is (first row of `drive`, first row of `states`, steps, direction).
    Backward jobs write to the right half of `states`.
    """
    n_neurons = len(net.bias)
    u = np.zeros((drive.shape[1], len(lanes)), F32)
    r, z = np.zeros((n_neurons, len(lanes)), F32), np.zeros((n_neurons, len(lanes)), F32)
    for first in range(0, len(jobs), len(lanes)):
        batch = jobs[first : first + len(lanes)]
        for lane in range(len(batch)):
            copy(carry[first + lane], r[:, lane])
        for t in range(batch[:, 2].max()):
            for lane, (source, _, n_steps, direction) in enumerate(batch):
                if t < n_steps:
                    copy(drive[source + t * direction], u[:, lane])
            step(net, u, r, z, lanes)
            for lane, (_, target, n_steps, direction) in enumerate(batch):
                if t < n_steps:
                    column = n_neurons if direction < 0 else 0
                    copy(r[:, lane], states[target + t * direction, column:])
                if t == n_steps - 1:
                    copy(r[:, lane], carry[first + lane])


@compiled
def run_closed_loop(
    net: Network,
    lags: np.ndarray,
    readouts: np.ndarray,
    starts: np.ndarray,
    series: np.ndarray,
    lanes: Lanes,
) -> None:
    """Continue up to one scaled series a lane, feeding each prediction back as the next input.

    `series` is (jobs, time, channels), known up to step ``lags[0]`` and filled in after it.
    `starts` are the (jobs, neurons) states at that step, and `readouts` map [state; input; 1]
    to the next value, as (jobs, channels, features).
    """
    n_jobs, n_steps, n_channels = series.shape
    n_neurons = len(net.bias)
    u = np.zeros((len(lags) * n_channels, len(lanes)), F32)
    r, z = np.zeros((n_neurons, len(lanes)), F32), np.zeros((n_neurons, len(lanes)), F32)
    for lane in range(n_jobs):
        copy(starts[lane], r[:, lane])
    for t in range(lags[0], n_steps - 1):
        for lane in range(n_jobs):
            for j, lag in enumerate(lags):
                copy(series[lane, t - lag], u[j * n_channels :, lane])
        if t > lags[0]:
            step(net, u, r, z, lanes)
        for lane in range(n_jobs):
            for c, weights in enumerate(readouts[lane]):
                value = weights[-1]
                for i in range(n_neurons):
                    value += weights[i] * r[i, lane]
                for i in range(len(u)):
                    value += weights[n_neurons + i] * u[i, lane]
                series[lane, t + 1, c] = min(max(value, -1e12), 1e12)  # divergence stays finite


@compiled
def copy(source: np.ndarray, target: np.ndarray) -> None:
    """Slice assignment in Numba is several times slower than this loop."""
    for i in range(len(source)):
        target[i] = source[i]
