"""The readout of Eq. 3, Wout = (RᵀR + αI)⁻¹ RᵀD, with an intercept that is not penalised.

Weights are (alphas, features + 1, outputs), with the intercept last. An α of NaN means "choose".
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dtrtri

from .compiling import compiled
from .kernels import copy

_EPSILON = np.finfo(float).eps
_RELATIVE_ALPHAS = np.logspace(-5, 2, 22)
_FEW_SAMPLES = 200


class Ridge(NamedTuple):
    weights: np.ndarray
    alphas: np.ndarray
    left_out: np.ndarray | None = None  # (samples, alphas, outputs), each without its own sample


def solve_gram(gram: np.ndarray, n_features: int, alphas: np.ndarray, relative: float) -> Ridge:
    """Solve from the Gram matrix of [features, 1, targets].

    The α that is chosen is `relative` times the mean eigenvalue of the centred RᵀR.
    """
    f = n_features
    means, squares = gram[f] / gram[f, f], np.trace(gram[:f, :f])
    variance = max(squares - gram[f, :f] @ means[:f], 0) / f
    alphas, noise = np.where(np.isnan(alphas), relative * variance, alphas), 8 * _EPSILON * squares
    if len(alphas) <= 4 and alphas.min() > 100 * noise:
        return Ridge(np.array([_cholesky_solve(gram, f, alpha) for alpha in alphas]), alphas)
    # One eigendecomposition serves every α, and singular matrices too.
    centred = gram[:f] - gram[:f, f, None] * means
    values, vectors = np.linalg.eigh(centred[:, :f])
    cross = vectors.T @ centred[:, f + 1 :]
    weights = vectors @ (_shrinkage(values, alphas, noise)[:, :, None] * cross)
    return Ridge(_with_intercept(weights, means[:f], means[f + 1 :]), alphas)


def mean_squared_error(gram: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(alphas, outputs), on the frames behind `gram`: ‖RW - D‖² = WᵀRᵀRW - 2WᵀRᵀD + DᵀD."""
    n_alphas, f, n_outputs = weights.shape
    w = side_by_side(weights)
    linear = gram[:f, :f] @ w - 2 * np.tile(gram[:f, f:], n_alphas)
    errors = (w * linear).sum(axis=0).reshape(n_alphas, n_outputs) + np.diag(gram)[f:]
    return np.maximum(errors, 0) / gram[f - 1, f - 1]


def solve_samples(
    features: np.ndarray, targets: np.ndarray, alphas: np.ndarray, standardise: bool
) -> Ridge:
    """Solve for (samples, features), of which there may be more than samples.

    Leaving sample i out divides its residual by 1 - hᵢᵢ, where H = Z (ZᵀZ + αI)⁻¹ Zᵀ + 1/n.
    The α that is chosen has the lowest such error.
    """
    (n, f), mean_target = features.shape, targets.mean(axis=0)
    center = features.mean(axis=0, dtype=float)
    z, centred_targets = features - center, targets - mean_target
    scale = np.sqrt(np.einsum("nf,nf->f", z, z) / n) if standardise else np.ones(f)
    if standardise:  # a nearly constant feature is rounding noise, and must not be magnified
        scale += 1e-3 * scale.mean() + 1e-7
        z /= scale
    products = z @ z.T if n <= f else z.T @ z
    candidates = _RELATIVE_ALPHAS * np.trace(products) / n
    solve: Callable[[float], _Dual]
    if _FEW_SAMPLES < n <= f and len(alphas) <= 4 and alphas.min() >= candidates[0] > 0:
        solve = partial(_dual_by_cholesky, products, centred_targets)
    else:
        solve = _dual_by_eigenvalues(z, products, centred_targets)
        if np.isnan(alphas).any():
            best = min(candidates, key=lambda alpha: np.square(solve(alpha).residuals).sum())
            alphas = np.where(np.isnan(alphas), best, alphas)
    duals, residuals = map(np.array, zip(*map(solve, alphas), strict=True))
    weights = (side_by_side(duals).T @ z / scale).reshape(len(alphas), -1, f).swapaxes(1, 2)
    left_out = (targets - residuals).swapaxes(0, 1)
    return Ridge(_with_intercept(weights, center, mean_target), alphas, left_out)


class _Dual(NamedTuple):
    duals: np.ndarray  # (samples, outputs): Wout = Zᵀ duals
    residuals: np.ndarray  # (samples, outputs), each without its own sample


def _dual_by_eigenvalues(
    z: np.ndarray, products: np.ndarray, targets: np.ndarray
) -> Callable[[float], _Dual]:
    """One decomposition serves every α, and singular matrices too."""
    values, basis = np.linalg.eigh(products)
    kept = values > 8 * _EPSILON * max(values.sum(), 0)
    values, basis = values[kept], basis[:, kept]
    if len(products) < len(z):
        basis = z @ (basis / np.sqrt(values))
    projected, leverages = basis.T @ targets, basis**2

    def solve(alpha: float) -> _Dual:
        fitted = values / (values + alpha)
        remaining = np.maximum(1 - 1 / len(z) - leverages @ fitted, 1e-12)
        both = basis @ np.hstack(
            [projected / (values + alpha)[:, None], fitted[:, None] * projected]
        )
        duals, outputs = np.hsplit(both, 2)
        return _Dual(duals, (targets - outputs) / remaining[:, None])

    return solve


def _dual_by_cholesky(products: np.ndarray, targets: np.ndarray, alpha: float) -> _Dual:
    """For one α, this takes a seventh of the time of an eigendecomposition."""
    penalised = products.copy()
    penalised.flat[:: len(products) + 1] += alpha
    inverse, _ = dtrtri(np.linalg.cholesky(penalised).T, overwrite_c=True)
    duals = inverse @ (inverse.T @ targets)
    remaining = np.maximum(alpha * np.vecdot(inverse, inverse) - 1 / len(products), 1e-12)
    return _Dual(duals, alpha * duals / remaining[:, None])


def apply(features: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Eq. 2, y = Wout [r; 1], as (samples, alphas, outputs)."""
    w = side_by_side(weights)
    return (features @ w[:-1] + w[-1]).reshape(len(features), len(weights), weights.shape[2])


def side_by_side(weights: np.ndarray) -> np.ndarray:
    return weights.swapaxes(0, 1).reshape(weights.shape[1], -1)


@compiled
def _cholesky_solve(gram: np.ndarray, n_features: int, alpha: float) -> np.ndarray:
    """Factorise the penalised Gram matrix as LLᵀ, and solve LLᵀ Wout = RᵀD.

    SciPy's solvers hold the GIL, so folds could not be solved side by side, and at 50 neurons they
    take nearly three times as long.
    """
    f = n_features + 1
    matrix = np.empty(gram.shape)
    for i in range(len(gram)):
        copy(gram[i], matrix[i])
        # L's last rows come out as (L⁻¹ RᵀD)ᵀ. The targets' own diagonal only has to stay positive.
        matrix[i, i] += alpha if i < n_features else 0 if i < f else 1 + gram[i, i]
    lower = np.linalg.cholesky(matrix)
    weights = np.empty((f, len(gram) - f))
    for i in range(f - 1, -1, -1):
        row = lower[i]
        for output in range(len(gram) - f):
            rest = lower[f + output]
            weight = weights[i, output] = rest[i] / row[i]
            for j in range(i):
                rest[j] -= weight * row[j]
    return weights


def _shrinkage(values: np.ndarray, alphas: np.ndarray, noise: float) -> np.ndarray:
    """1 / (λ + α) as (alphas, eigenvalues), and 0 where that would only magnify rounding."""
    shifted = values + alphas[:, None]
    return np.divide(1, shifted, out=np.zeros_like(shifted), where=shifted > noise)


def _with_intercept(weights: np.ndarray, center: np.ndarray, target: np.ndarray) -> np.ndarray:
    return np.concatenate([weights, (target - center @ weights)[:, None]], axis=1)
