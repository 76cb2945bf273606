"""The state update of Eq. 1, and the two loops around it: driven, and closed.

Several sequences advance side by side, one in each *lane*, so that one vector instruction serves
them all. The kernels are serial and release the GIL; threads share out the sequences.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .simd import add_recurrence, compiled

LANES = 16
F32 = np.float32
Lanes = tuple[int, ...]


class Network(NamedTuple):
    """The terms of Eq. 1 in float32, as the kernels take them."""

    mix: np.ndarray  # (fed neurons, inputs): Win; no rows if u is projected already
    input_scaling: np.float32  # for a projected u
    sources: np.ndarray  # (neurons, FAN_IN): the neurons that each neuron listens to
    strengths: np.ndarray  # (neurons, FAN_IN)
    bias: np.ndarray  # (neurons,)
    leakage: np.ndarray  # (neurons,)


def lanes_for(n_sequences: int) -> Lanes:
    """A tuple's length is part of its type, so Numba compiles for exactly that many lanes."""
    return (0,) * (LANES if n_sequences > 1 else 1)


@compiled
def tanh(x: np.float32) -> np.float32:
    """Lambert's continued fraction, within 4e-6 of tanh. Unlike the C library's, it vectorises."""
    x = min(max(x, F32(-6.9)), F32(6.9))
    s = x * x
    above = F32(91891800) + s * (F32(2837835) + s * (F32(25740) + s * F32(55)))
    below = F32(310134825) + s * (F32(18918900) + s * (F32(315315) + s * (F32(1485) + s)))
    return x * (F32(654729075) + s * above) / (F32(654729075) + s * below)


@compiled
def step(net: Network, u: np.ndarray, r: np.ndarray, z: np.ndarray, lanes: Lanes) -> None:
    """r ← (1 - λ) r + λ tanh(Win u + Wres r + b), in place.

    `u` is (inputs, lanes). `r` and the scratch array `z`, which starts at 0, are (neurons, lanes).
    """
    mix, input_scaling, sources, strengths, bias, leakage = net
    if len(mix):
        np.dot(mix, u, z[: len(mix)])
    else:
        for i in range(len(u)):
            for lane in range(len(lanes)):
                z[i, lane] = input_scaling * u[i, lane]
    for i in range(len(r)):
        add_recurrence(z, i, strengths, sources, r, lanes)  # type: ignore[call-arg]
    for i in range(len(r)):
        b, leak = bias[i], leakage[i]
        for lane in range(len(lanes)):
            r[i, lane] += leak * (tanh(z[i, lane] + b) - r[i, lane])
            z[i, lane] = 0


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
