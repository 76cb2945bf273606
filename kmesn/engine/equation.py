"""Eq. 1 of Steiner et al., the state update. Start reading the engine here.

This is the code that runs under ``NUMBA_DISABLE_JIT=1``, where a debugger can step through it.
Compiled kernels get the same update in vector instructions, from `simd.py`.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

FAN_IN = 10
Lanes = tuple[int, ...]


class Network(NamedTuple):
    """The terms of Eq. 1, in float32."""

    mix: np.ndarray  # (fed neurons, inputs): Win; no rows if u is projected already
    input_scaling: np.float32  # for a projected u
    sources: np.ndarray  # (neurons, FAN_IN): the neurons that each neuron listens to
    strengths: np.ndarray  # (neurons, FAN_IN): how much it does, the non-zeros of Wres
    bias: np.ndarray  # (neurons,)
    leakage: np.ndarray  # (neurons,)


def step(net: Network, u: np.ndarray, r: np.ndarray, z: np.ndarray, lanes: Lanes) -> None:
    """r ← (1 - λ) r + λ tanh(Win u + Wres r + b), in place.

    Several sequences advance side by side, one in each *lane*. `u` is (inputs, lanes). `r` and the
    scratch array `z`, which is 0 between steps, are (neurons, lanes).
    """
    drive = net.mix @ u if len(net.mix) else net.input_scaling * u
    z[: len(drive)] = drive
    z += (net.strengths[:, :, None] * r[net.sources]).sum(axis=1)
    r += net.leakage[:, None] * (np.tanh(z + net.bias[:, None]) - r)
    z[:] = 0
