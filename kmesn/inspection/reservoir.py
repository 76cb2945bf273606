"""How a reservoir behaves, before any readout is trained."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr
from scipy.linalg import orth

from ..core.plan import Plan
from ..core.stages import Stages
from ..core.tasks import resolve
from ..engine import states
from ..engine.sequences import Sequences
from ..engine.threads import engine_threads
from ..engine.weights import as_matrix, recurrent_weights, stream
from ..estimators.base import ESN

_STEPS = 300
_LEAST_HEARD = 0.5


def states_at(plan: Plan, stages: Stages, rows: np.ndarray) -> np.ndarray:
    """(rows, neurons): the forward states at some rows of the training data."""
    with engine_threads():
        reservoir, data = _forward_reservoir(plan, stages), stages.data
        needed, place = np.unique(data.sequence_of[rows], return_inverse=True)
        last = data.step_of[rows].max()
        part = Sequences([data.arrays[s][: last + 1] for s in needed])
        wanted = np.full(part.n_frames, -1)
        wanted[part.offsets[place] + data.step_of[rows]] = range(len(rows))
        found = np.empty((len(rows), reservoir.n_states), np.float32)
        drive = states.project(part, reservoir.encoder, reservoir.input_weights)
        for block in states.run(reservoir, part, drive):
            slots = wanted[block.rows]
            found[slots[slots >= 0]] = block.states[slots >= 0]
    return found


def eigenvalues(model: ESN, X: Any, y: Any = None) -> np.ndarray:
    """The complex eigenvalues of the recurrent weights, (neurons,)."""
    stages = model.task.stages(X, y)
    plan = resolve(model, stages)
    n, seed = plan.n_reservoir, plan.random_state
    with engine_threads():
        unit = stages.remember(
            ("eigenvalues", plan.key("neurons")),
            lambda: np.linalg.eigvals(as_matrix(*recurrent_weights(n, seed), n)),
        )
    return unit * plan.spectral_radius


def diagnose(model: ESN, X: Any, y: Any = None) -> xr.Dataset:
    """Drive the reservoir with parts of the data, and see what it does.

    Returns
    -------
    xarray.Dataset
        Over `step`: `impulse`, what is left of a single frame, and `distance`, between runs from
        two different starts (both root mean squares over neurons). Over `neuron`: `saturated`
        (|tanh| > 0.95 most of the time) and `dead` (the input changes nothing), on sequences that
        start from zero as they do in training. ``attrs["fault"]`` names what is wrong, or is
        empty, and ``attrs["hint"]`` says in plain words what to change.
    """
    stages = model.task.stages(X, y)
    plan = resolve(model, stages)
    with engine_threads():
        reservoir, data = _forward_reservoir(plan, stages), stages.data
        beginnings = [reservoir.encoder.encode(data, rows) for rows in _beginnings(data)]
        trained = _response(reservoir, beginnings)
        silent = _response(reservoir, [0 * inputs for inputs in beginnings])

        u = reservoir.encoder.encode(data, np.arange(min(_STEPS, data.n_frames)))
        u = np.resize(u, (_STEPS, u.shape[1]))
        pulse = np.zeros_like(u)
        pulse[0] = u[np.abs(u).sum(axis=1).argmax()]
        elsewhere = stream(0, "sample").uniform(-1, 1, reservoir.n_states)
        driven, restarted = (_response(reservoir, [u], start) for start in (None, elsewhere))
        resting, pulsed = (_response(reservoir, [inputs]) for inputs in (0 * u, pulse))
        heard = _share_heard(reservoir, stages) if plan.uses_kmeans else 1.0
    before = np.roll(trained, 1, axis=0)
    before[Sequences(beginnings).offsets[:-1]] = 0
    activation = before + (trained - before) / reservoir.leakage
    result = xr.Dataset(
        {
            "impulse": ("step", np.sqrt(np.square(pulsed - resting).mean(axis=1))),
            "distance": ("step", np.sqrt(np.square(driven - restarted).mean(axis=1))),
            "saturated": ("neuron", (np.abs(activation) > 0.95).mean(axis=0) > 0.5),
            "dead": ("neuron", np.abs(trained - silent).max(axis=0) < 1e-5 * reservoir.leakage),
        },
        {"step": range(_STEPS)},
    )
    fault, hint = _verdict(result, plan, len(reservoir.input_weights), heard, data.lengths.max())
    return result.assign_attrs(fault=fault, hint=hint)


def _verdict(
    found: xr.Dataset, plan: Plan, n_fed: int, heard: float, longest: int
) -> tuple[str, str]:
    if found.saturated[:n_fed].mean() > 0.3:
        causes = {"spectral radius": plan.spectral_radius > 1.5, "bias": plan.bias_scaling > 2}
        cause = next((name for name, likely in causes.items() if likely), "input scaling")
        return "saturated", (
            f"Many neurons are stuck near ±1, where they can't tell frames apart. Lower {cause}."
        )
    if found.dead[:n_fed].mean() > 0.5:
        return "deaf", "The input hardly reaches the neurons. Raise input scaling."
    if longest > 1:
        if found.dead.mean() > 0.1:
            return "dead", (
                "Neurons without a centroid hear nothing. Raise spectral radius, or raise K."
            )
        if found.distance[-1] > 0.01 * found.distance[0]:
            if plan.spectral_radius > 1:
                return "echo", (
                    "Two starts don't meet: the echo state property is lost. Lower spectral radius."
                )
            return "slow", (
                f"The start is still felt after {_STEPS} steps. If the data changes faster, raise "
                "leakage."
            )
    if heard < _LEAST_HEARD:
        return "narrow", f"The centroids pass on only {heard:.0%} of the input's variance. Raise K."
    if found.dead.mean() > 0.1:
        return "idle", (
            "Each sequence is a single frame, so no echo reaches the neurons without a centroid. "
            "Raise K to the reservoir size."
        )
    return "", "The reservoir is healthy: its neurons respond, and it forgets where it started."


def _beginnings(data: Sequences) -> list[np.ndarray]:
    """The first rows of sequences from all over the data, about 1200 frames in all."""
    n = min(len(data), max(12, int(_STEPS / data.lengths.mean())))
    chosen = np.linspace(0, len(data) - 1, n).astype(int)
    return [data.offsets[s] + np.arange(min(data.lengths[s], 4 * _STEPS // n)) for s in chosen]


def _share_heard(reservoir: states.Reservoir, stages: Stages) -> float:
    """Neurons hear only the part of an input that lies in the span of their weights."""
    u = stages.sample(reservoir.encoder, None)
    u = u - u.mean(axis=0)
    total = float(np.square(u).sum())
    return float(np.square(u @ orth(reservoir.input_weights.T, 1e-3)).sum()) / total if total else 1


def _forward_reservoir(plan: Plan, stages: Stages) -> states.Reservoir:
    return stages.reservoir(replace(plan, bidirectional=False))


def _response(
    reservoir: states.Reservoir, inputs: list[np.ndarray], start: Any = None
) -> np.ndarray:
    data = Sequences(inputs)
    found = np.empty((data.n_frames, reservoir.n_states))
    drive = states.Drive(np.concatenate(inputs), projected=False)
    for block in states.run(reservoir, data, drive, start):
        found[block.rows] = block.states
    return found
