"""Mini-batch K-Means with k-means++ seeding, minimising SSE = Σ ‖u[n] - μ_k(n)‖² (Eq. 4).

Frames are read through a function from row numbers to inputs, so the data is never copied whole.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from .compiling import compiled
from .threads import check_stop, parallel_map

Reader = Callable[[np.ndarray], np.ndarray]

_BATCH = 1024
_STEPS = 32
_CANDIDATES = 4


def fit_centroids(
    read: Reader, rows: np.ndarray, n_clusters: int, rng: np.random.Generator
) -> np.ndarray:
    """(K, inputs) centroids; fewer if `rows` hold fewer than K distinct inputs."""
    pool = _distinct_sample(read, rng.permutation(rows), n_clusters)
    origin = pool.mean(axis=0)  # distances from dot products need centred data in float32
    centroids = _seed(pool - origin, min(n_clusters, len(pool)), rng)
    counts = np.zeros(len(centroids))

    def assigned(batch: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        u = read(np.sort(batch))
        u -= origin
        return u, _nearest(u @ centroids.T, squared_norms(centroids))

    n_parts = 2 if centroids.size > 4096 else 1  # a second thread pays only on large products
    for step in range(_STEPS):
        batch = rng.choice(rows, min(len(rows), max(_BATCH, 2 * n_clusters)), replace=False)
        if step < _STEPS // 2:
            counts *= 0.5  # forget early assignments, which came from poor centroids
        for u, clusters in parallel_map(assigned, np.array_split(batch, n_parts)):
            _move_centroids(centroids, counts, u, clusters)
    return centroids + origin


def assign(u: np.ndarray, centroids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each input's nearest centroid, and its squared distance from it."""
    origin = centroids.mean(axis=0)
    u, centroids = u - origin, centroids - origin
    clusters = _nearest(u @ centroids.T, squared_norms(centroids))
    u -= centroids[clusters]
    return clusters, squared_norms(u)


def squared_norms(vectors: np.ndarray) -> np.ndarray:
    return np.vecdot(vectors, vectors)


def _distinct_sample(read: Reader, shuffled: np.ndarray, n_clusters: int) -> np.ndarray:
    size = max(_BATCH, 3 * n_clusters)
    seen: dict[bytes, None] = {}
    for start in range(0, len(shuffled), size):
        check_stop()
        u = read(np.sort(shuffled[start : start + size])) + np.float32(0)  # -0 becomes 0
        seen.update((frame.tobytes(), None) for frame in u)
        if len(seen) >= n_clusters:
            break
    return np.frombuffer(b"".join(seen), np.float32).reshape(len(seen), -1)


def _seed(pool: np.ndarray, n_clusters: int, rng: np.random.Generator) -> np.ndarray:
    """Greedy k-means++: draw candidates by squared distance, keep the one that lowers SSE most."""
    products = pool @ pool.T
    starts = [
        pool[_greedy_choice(products, rng.random((n_clusters, _CANDIDATES)))]
        for _ in range(6 if n_clusters < 20 else 1)
    ]
    if len(starts) == 1:
        return starts[0]
    # With few centroids, one that starts in the wrong place costs a tenth of the SSE.
    return min((_settled(pool, start) for start in starts), key=lambda found: found[0])[1]


def _settled(pool: np.ndarray, centroids: np.ndarray) -> tuple[float, np.ndarray]:
    """The SSE and the centroids after a few of Lloyd's steps."""
    for _ in range(5):
        clusters = _nearest(pool @ centroids.T, squared_norms(centroids))
        _move_centroids(centroids, np.zeros(len(centroids)), pool, clusters)
    return float(squared_norms(pool - centroids[clusters]).sum(dtype=float)), centroids


@compiled
def _greedy_choice(products: np.ndarray, draws: np.ndarray) -> np.ndarray:
    n = len(products)
    norms = np.empty(n)
    for i in range(n):
        norms[i] = products[i, i]
    chosen = np.empty(len(draws), np.int64)
    nearest = np.full(n, 4 * norms.max() + 1e-30)
    for k in range(len(draws)):
        cumulative, lowest = np.cumsum(nearest), np.inf
        for draw in draws[k]:
            j, sse = 0, 0.0
            for i in range(n - 1):
                j += cumulative[i] <= draw * cumulative[-1]
            for i in range(n):
                sse += min(nearest[i], norms[i] + norms[j] - 2 * products[j, i])
            if sse < lowest:
                lowest, chosen[k] = sse, j
        j = chosen[k]
        for i in range(n):
            nearest[i] = min(nearest[i], max(norms[i] + norms[j] - 2 * products[j, i], 1e-30))
        nearest[j] = 0
    return chosen


def _nearest(products: np.ndarray, centroid_norms: np.ndarray) -> np.ndarray:
    """argmin ‖u - μ‖² = argmax (u·μ - ‖μ‖² / 2)."""
    products -= centroid_norms / 2
    return products.argmax(axis=1)


@compiled
def _move_centroids(
    centroids: np.ndarray, counts: np.ndarray, u: np.ndarray, clusters: np.ndarray
) -> None:
    """Sculley's step, which keeps each centroid the running mean of its inputs."""
    for n, k in enumerate(clusters):
        counts[k] += 1
        rate = np.float32(1 / counts[k])
        for c in range(u.shape[1]):
            centroids[k, c] += rate * (u[n, c] - centroids[k, c])
