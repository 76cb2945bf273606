"""The random weights. Each kind has a stream of its own, so no setting disturbs another draw."""

from __future__ import annotations

import numpy as np
from scipy.sparse.linalg import ArpackError, LinearOperator, eigs

from .compiling import compiled
from .equation import FAN_IN

_STREAMS = ("input", "recurrent", "bias", "centroids", "sample", "leakage")
_POWER = 32


def stream(seed: int, purpose: str) -> np.random.Generator:
    return np.random.default_rng([_STREAMS.index(purpose), seed])


def random_input_weights(n_neurons: int, n_inputs: int, seed: int) -> np.ndarray:
    """(neurons, inputs): each neuron gets `FAN_IN` inputs, with weights uniform in ±1."""
    rng = stream(seed, "input")
    sources = _random_sources(n_neurons, n_inputs, rng)
    return as_matrix(sources, rng.uniform(-1, 1, sources.shape), n_inputs).astype(np.float32)


def random_bias(n_neurons: int, seed: int) -> np.ndarray:
    return stream(seed, "bias").uniform(-1, 1, n_neurons)


def recurrent_weights(n_neurons: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Wres at spectral radius 1, as (neurons, FAN_IN) sources and normally drawn strengths."""
    rng = stream(seed, "recurrent")
    drawn = _random_sources(n_neurons, n_neurons, rng)
    sources, strengths = np.zeros((n_neurons, FAN_IN), np.uint32), np.zeros((n_neurons, FAN_IN))
    sources[:, : drawn.shape[1]] = drawn
    strengths[:, : drawn.shape[1]] = rng.standard_normal(drawn.shape) / np.sqrt(FAN_IN)
    return sources, strengths / (spectral_radius(sources, strengths, rng) or 1)


def as_matrix(sources: np.ndarray, strengths: np.ndarray, n_columns: int) -> np.ndarray:
    matrix = np.zeros((len(sources), n_columns))
    np.add.at(matrix, (np.arange(len(sources))[:, None], sources), strengths)
    return matrix


def spectral_radius(sources: np.ndarray, strengths: np.ndarray, rng: np.random.Generator) -> float:
    """The largest absolute eigenvalue.

    A random matrix has many eigenvalues close to the largest, and ARPACK may settle on the wrong
    one. Those of W³² lie far apart.
    """
    n = len(sources)
    if n > 64:
        power = LinearOperator((n, n), lambda v: _power_times(sources, strengths, v), dtype=float)
        try:
            start = power @ (power @ rng.standard_normal(n))
            top = eigs(power, k=1, v0=start, ncv=20, tol=1e-7, return_eigenvectors=False)
            return float(abs(top[0]) ** (1 / _POWER))
        except ArpackError:
            pass
    return float(np.abs(np.linalg.eigvals(as_matrix(sources, strengths, n))).max())


def _random_sources(n_neurons: int, n_sources: int, rng: np.random.Generator) -> np.ndarray:
    """Up to `FAN_IN` different sources for each neuron, by Floyd's sampling."""
    fan_in = min(FAN_IN, n_sources)
    sources = np.empty((n_neurons, fan_in), int)
    for k, highest in enumerate(range(n_sources - fan_in, n_sources)):
        drawn = rng.integers(highest + 1, size=n_neurons)
        sources[:, k] = np.where((sources[:, :k] == drawn[:, None]).any(axis=1), highest, drawn)
    return sources


@compiled
def _power_times(sources: np.ndarray, strengths: np.ndarray, v: np.ndarray) -> np.ndarray:
    for _ in range(_POWER):
        product = np.empty(len(v))
        for i in range(len(v)):
            total = 0.0
            for k in range(FAN_IN):
                total += strengths[i, k] * v[sources[i, k]]
            product[i] = total
        v = product
    return v
