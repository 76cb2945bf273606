"""How well K centroids describe the data, and what each of them stands for."""

from __future__ import annotations

from typing import Any

import numpy as np
import xarray as xr

from ..core.plan import Plan
from ..core.settings import check_setting
from ..core.splitting import plan_validation
from ..core.stages import Stages
from ..core.tasks import LABELS, resolve, seeded
from ..engine.centroids import assign
from ..engine.threads import engine_threads, parallel_map
from ..estimators.base import ESN
from ..estimators.supervised import ESNClassifier


def elbow(X: Any, n_clusters: Any, model: ESN | None = None, **settings: Any) -> xr.DataArray:
    """The within-cluster sum of squares (Eq. 4) over K, on the scaled input.

    Parameters
    ----------
    X : sequences, a Dataset or Stages
    n_clusters : list of int
    model, **settings
        Say how the input is prepared and seeded, as in ``elbow(X, [10, 20], scaling=None)``.

    Returns
    -------
    xarray.DataArray
        SSE over `n_clusters`, with the K at its bend in ``attrs["suggested"]``.
    """
    model = (model or ESNClassifier()).variant(**settings | {"input_init": "kmeans"})
    stages = model.task.stages(X)
    if np.ndim(n_clusters) != 1 or not len(n_clusters) or None in list(n_clusters):
        raise ValueError("n_clusters must be a list of whole numbers, such as [10, 20, 50].")
    for k in n_clusters:
        check_setting("n_clusters", k)
    model = seeded(model.variant(n_clusters=None))

    def sse(k: int) -> float:
        plan = resolve(model.variant(n_clusters=k, n_reservoir=k), stages)
        return float(_assignments(plan, stages)[1].sum(dtype=float))

    largest_first = sorted(set(n_clusters), reverse=True)
    found = dict(zip(largest_first, parallel_map(sse, largest_first), strict=True))
    curve = xr.DataArray(
        [found[k] for k in n_clusters], {"n_clusters": list(n_clusters)}, ["n_clusters"], "sse"
    )
    return curve.assign_attrs(long_name="SSE", suggested=_bend(curve))


def _bend(sse: xr.DataArray) -> int:
    """The K at the elbow: furthest below the straight line from the first point to the last."""
    sse = sse.sortby("n_clusters")
    k, values = sse.n_clusters.values, sse.values
    return int(k[np.argmax(np.interp(k, k[[0, -1]], values[[0, -1]]) - values)])


def describe_clusters(model: ESN, X: Any, y: Any = None) -> xr.Dataset:
    """The centroids that `model` learns from the data, and the frames that belong to them.

    Returns
    -------
    xarray.Dataset
        Over `cluster`: `centroid` (in the data's units, also over `lag` and `channel`), `size`,
        `duplicate_of` (an almost equal earlier centroid, or -1) and, for a classifier, `count`
        over `label`. Over `frame`: `assigned` and its squared `distance`. ``attrs["sse"]`` is
        the sum of those distances.
    """
    stages = model.task.stages(X, y)
    plan = resolve(model, stages)
    with engine_threads():
        layer = stages.input_layer(plan)
    if layer.centroids is None:
        raise ValueError('The basic ESN (input_init="random") has no centroids.')
    assigned, distances = _assignments(plan, stages)
    k, lags = len(layer.centroids), layer.encoder.lags
    shapes = layer.encoder.decode(layer.centroids).reshape(k, len(lags), -1)
    result = xr.Dataset(
        {
            "centroid": (("cluster", "lag", "channel"), shapes),
            "size": ("cluster", np.bincount(assigned, minlength=k)),
            "duplicate_of": ("cluster", _duplicates(layer.centroids, distances.mean())),
            "assigned": ("frame", assigned),
            "distance": ("frame", distances),
        },
        {"cluster": range(k), "lag": lags},
        {"sse": float(distances.sum(dtype=float))},
    )
    if plan.task is LABELS and stages.y is not None:
        targets = plan.task.targets(stages)
        labels = targets.values if targets.per_frame else targets.values[stages.data.sequence_of]
        c = targets.n_outputs
        counts = np.bincount(assigned.astype(int) * c + labels, minlength=k * c).reshape(k, c)
        result["count"] = xr.DataArray(counts, {"cluster": range(k), "label": targets.classes})
    return result


def usable_clusters(model: ESN, stages: Stages, cv: Any = False, strict: bool = False) -> int:
    """The model's K, or as many distinct frames as a fit, or the poorest fold of `cv`, sees."""
    if cv is False:
        plans = [resolve(model, stages)]
    else:
        shared, folds = plan_validation(model, stages, cv)
        plans = [shared, *(shared.seeing(folds.seen_by(k)) for k in range(len(folds) * strict))]
    with engine_threads():
        return min(len(stages.centroids(plan)) for plan in plans)


def _assignments(plan: Plan, stages: Stages) -> tuple[np.ndarray, np.ndarray]:
    """Each frame's cluster and squared distance."""
    layer = stages.input_layer(plan)
    centroids = np.asarray(layer.centroids)

    def compute() -> tuple[np.ndarray, np.ndarray]:
        rows = stages.rows(None)
        parts = layer.encoder.map(
            lambda u, _: assign(u, centroids), stages.data, rows, len(centroids)
        )
        clusters, distances = map(np.concatenate, zip(*parts, strict=True))
        return clusters.astype(np.int16), distances

    return stages.remember(("assignments", plan.key("input weights")), compute)


def _duplicates(centroids: np.ndarray, typical_distance: float) -> np.ndarray:
    """Two centroids count as one if they are ten times closer than a frame is to its own."""
    c = centroids - centroids.mean(axis=0, dtype=float)
    norms = np.square(c).sum(axis=1)
    close = np.tril(norms[:, None] + norms - 2 * c @ c.T <= 0.01 * typical_distance, -1)
    return np.where(close.any(axis=1), close.argmax(axis=1), -1)
