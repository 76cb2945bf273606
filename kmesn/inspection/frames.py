"""The frames themselves: oddities, a map of them, and their relation to the centroids."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from ..core.plan import Plan
from ..core.stages import Stages
from ..core.tasks import resolve
from ..engine.sequences import Sequences
from ..engine.threads import engine_threads
from ..estimators.base import ESN
from .clips import frames_at, targets_at

OUTLIER_SPREADS = 8


def profile(X: Any) -> xr.Dataset:
    """What is odd about each channel.

    Returns
    -------
    xarray.Dataset
        Over `channel`: `constant`, and the number of `outliers`, which lie more than eight
        interquartile ranges outside the quartiles. Over `sequence`: `length` and `outlying_frames`.
    """
    data = Stages.of(X).data
    low, high = np.quantile(some_frames(data, 2000), [0.25, 0.75], axis=0)
    reach = np.where(high > low, OUTLIER_SPREADS * (high - low), np.inf)
    varies, outliers = np.zeros(data.n_channels, bool), np.zeros(data.n_channels, int)
    outlying = np.zeros(len(data), int)
    for number, sequence in enumerate(data.arrays):
        for start in range(0, len(sequence), 4096):
            frames = sequence[start : start + 4096]
            varies |= (frames != data.arrays[0][0]).any(axis=0)
            far = (frames < low - reach) | (frames > high + reach)
            outliers += far.sum(axis=0)
            outlying[number] += far.any(axis=1).sum()
    return xr.Dataset(
        {
            "constant": ("channel", ~varies),
            "outliers": ("channel", outliers),
            "length": ("sequence", data.lengths),
            "outlying_frames": ("sequence", outlying),
        }
    )


def frame_map(model: ESN, X: Any, y: Any = None, n_frames: int = 2000) -> xr.Dataset:
    """Some frames and all centroids on the first two principal components of the model's input.

    Returns
    -------
    xarray.Dataset
        `position` (frame, axis), `centroid` (cluster, axis), the `explained` share of variance
        (axis), and each frame's `target` if there is one.
    """
    from sklearn.utils.extmath import randomized_svd

    stages = model.task.stages(X, y)
    plan = resolve(model.variant(input_init="kmeans"), stages)
    rows = _spread_rows(stages.data.n_frames, n_frames)
    with engine_threads():
        layer = stages.input_layer(plan)
        u = layer.encoder.encode(stages.data, rows).astype(float)
        center = u.mean(axis=0)
        _, spreads, axes = randomized_svd(u - center, 2, random_state=0)
    missing = 2 - len(axes)  # a single input has no second component
    axes, spreads = np.pad(axes, [(0, missing), (0, 0)]), np.pad(spreads, (0, missing))
    result = xr.Dataset(
        {
            "position": (("frame", "axis"), (u - center) @ axes.T),
            "centroid": (("cluster", "axis"), (np.asarray(layer.centroids) - center) @ axes.T),
            "explained": ("axis", spreads**2 / (np.square(u - center).sum() or 1)),
        }
    )
    targets = targets_at(plan.task, stages, rows)
    return result if targets is None else result.assign(target=("frame", targets))


def order_clusters(clusters: xr.Dataset, by: str = "similarity") -> np.ndarray:
    """The cluster numbers of `describe_clusters` by "size", "class" or "similarity"."""
    from scipy.cluster.hierarchy import leaves_list, linkage

    if by not in ("size", "class", "similarity"):
        raise ValueError(f'by must be "size", "class" or "similarity", not {by!r}.')
    sizes = clusters["size"].values
    if by == "size" or len(sizes) < 3:
        return np.argsort(-sizes, kind="stable")
    if by == "class" and "count" in clusters:
        counts = clusters["count"].values
        return np.lexsort([-counts.max(axis=1) / np.maximum(sizes, 1), counts.argmax(axis=1)])
    shapes = clusters.centroid.values.reshape(len(sizes), -1)
    return leaves_list(linkage(shapes / np.maximum(shapes.std(axis=0), 1e-12), "average"))


def nearest_rows(clusters: xr.Dataset, cluster: int, n: int = 12) -> np.ndarray:
    """The rows of the `n` frames of a cluster that lie closest to its centroid."""
    members = np.flatnonzero(clusters.assigned.values == cluster)
    return members[np.argsort(clusters.distance.values[members], kind="stable")[:n]]


def windows_at(stages: Stages, rows: np.ndarray, lags: np.ndarray) -> np.ndarray:
    """(rows, lags, channels): the frames that the inputs at `rows` are made of."""
    earlier = rows[:, None] - np.minimum(lags, stages.data.step_of[rows, None])
    return frames_at(stages.data, earlier.ravel()).reshape(*earlier.shape, stages.data.n_channels)


def random_input_shapes(plan: Plan, stages: Stages, n: int = 12) -> np.ndarray:
    """(n, lags, channels): the first neurons' weights on the scaled input, in the basic ESN."""
    with engine_threads():
        layer = stages.input_layer(replace(plan, input_init="random", n_clusters=None))
    weights, whitening = layer.weights[:n], layer.encoder.whitening
    weights = weights if whitening is None else weights @ whitening.T
    return weights.reshape(len(weights), len(layer.encoder.lags), -1)


def some_frames(data: Sequences, most: int) -> np.ndarray:
    """(frames, channels): a fixed sample from all over the data."""
    return frames_at(data, _spread_rows(data.n_frames, most))


def _spread_rows(n_rows: int, most: int) -> np.ndarray:
    return np.sort(np.random.default_rng(0).choice(n_rows, min(n_rows, most), replace=False))
