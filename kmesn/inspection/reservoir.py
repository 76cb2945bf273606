"""How a reservoir behaves, before any readout is trained."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from ..engine import states
from ..engine.sequences import Sequences
from ..engine.threads import engine_threads
from ..engine.weights import as_matrix, recurrent_weights, stream
from ..estimators.base import ESN
from ..estimators.stages import Stages

_STEPS = 300


def states_at(model: ESN, stages: Stages, rows: np.ndarray) -> np.ndarray:
    """(rows, neurons): the forward states at some rows of the training data."""
    with engine_threads():
        reservoir, data = _forward_reservoir(model, stages), stages.data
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
    model = model._seeded()
    n, seed = model.n_reservoir, model.random_state
    with engine_threads():
        unit = model._stages(X, y).remember(
            ("eigenvalues", n, seed),
            lambda: np.linalg.eigvals(as_matrix(*recurrent_weights(n, seed), n)),
        )
    return unit * model.spectral_radius


def diagnose(model: ESN, X: Any, y: Any = None) -> xr.Dataset:
    """Drive the reservoir with 300 frames of the data, and see what it does.

    Returns
    -------
    xarray.Dataset
        Over `step`: `impulse`, what is left of a single frame, and `distance`, between runs from
        two different starts (both root mean squares over neurons). Over `neuron`: `saturated`
        (|tanh| > 0.95 most of the time) and `dead` (the input changes nothing).
        ``attrs["hint"]`` says in plain words what to change.
    """
    stages = model._stages(X, y)
    with engine_threads():
        reservoir, data = _forward_reservoir(model, stages), stages.data
        rows = np.arange(min(_STEPS, data.n_frames))
        u = np.resize(reservoir.encoder.encode(data, rows), (_STEPS, reservoir.encoder.n_inputs))
        pulse = np.zeros_like(u)
        pulse[0] = u[np.abs(u).sum(axis=1).argmax()]
        elsewhere = stream(0, "sample").uniform(-1, 1, reservoir.n_states)
        driven, restarted = (_response(reservoir, u, start) for start in (None, elsewhere))
        silent, pulsed = (_response(reservoir, inputs) for inputs in (0 * u, pulse))
    before = np.pad(driven[:-1], [(1, 0), (0, 0)])
    activation = before + (driven - before) / reservoir.leakage
    result = xr.Dataset(
        {
            "impulse": ("step", np.sqrt(np.square(pulsed - silent).mean(axis=1))),
            "distance": ("step", np.sqrt(np.square(driven - restarted).mean(axis=1))),
            "saturated": ("neuron", (np.abs(activation) > 0.95).mean(axis=0) > 0.5),
            "dead": ("neuron", np.abs(driven - silent).max(axis=0) < 1e-5 * reservoir.leakage),
        },
        {"step": range(_STEPS)},
    )
    return result.assign_attrs(hint=_hint(result, model, len(reservoir.input_weights)))


def _hint(found: xr.Dataset, model: ESN, n_fed: int) -> str:
    forgets = found.distance[-1] < 0.01 * found.distance[0]
    if found.saturated[:n_fed].mean() > 0.3:
        causes = {"spectral radius": model.spectral_radius > 1.5, "bias": model.bias_scaling > 2}
        cause = next((name for name, likely in causes.items() if likely), "input scaling")
        return f"Many neurons are stuck near ±1, where they can't tell frames apart. Lower {cause}."
    if found.dead.mean() > 0.1:
        if found.dead[:n_fed].mean() > 0.5:
            return "The input hardly reaches the neurons. Raise input scaling."
        return "Neurons without a centroid hear nothing. Raise spectral radius, or raise K."
    if not forgets and model.spectral_radius > 1:
        return "Two starts don't meet, so the echo state property is lost. Lower spectral radius."
    if not forgets:
        return "The start is still felt after 300 steps. If the data changes faster, raise leakage."
    return "The reservoir is healthy: its neurons respond, and it forgets where it started."


def _forward_reservoir(model: ESN, stages: Stages) -> states.Reservoir:
    return replace(stages.reservoir(model._seeded()._resolved(stages))[0], bidirectional=False)


def _response(reservoir: states.Reservoir, u: np.ndarray, start: Any = None) -> np.ndarray:
    blocks = states.run(reservoir, Sequences([u]), states.Drive(u, projected=False), start)
    return np.concatenate([block.states for block in blocks]).astype(float)
