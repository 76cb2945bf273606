"""Fair comparisons: the same input drive, the same folds and paired seeds."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
import xarray as xr
from scipy import stats

from ..core.splitting import plan_validation, reusable
from ..core.stages import Stages
from ..core.tasks import resolve, seeded
from ..core.validation import fold_mean, validate
from ..engine.threads import engine_threads
from ..estimators.base import ESN
from .trials import Progress, Trials
from .validation import Model

KINDS = ("basic", "dense", "sparse")


def auto_input_scaling(model: ESN, X: Any, y: Any = None, cv: Any = False) -> float:
    """The number that ``input_scaling="auto"`` stands for: in a plain fit, or under a `cv` as
    `cross_validate` takes it."""
    stages = model.task.stages(X, y)
    with engine_threads():
        plan = resolve(model, stages) if cv is False else plan_validation(model, stages, cv)[0]
        return stages.auto_input_scaling(plan)


def matched(model: Model, X: Any, y: Any = None, cv: Any = False, **changes: Any) -> Model:
    """A copy of `model` with other settings, whose input drives the neurons just as hard.

    ``matched(model, X, y, input_init="random")`` is the basic ESN that is fair to compare with.
    `cv` is as in `auto_input_scaling`.
    """
    stages = model.task.stages(X, y)
    other = model.variant(**changes)
    if model.input_scaling != "auto" and "input_scaling" not in changes:
        before, now = (auto_input_scaling(m, stages, cv=cv) for m in (model, other))
        other.input_scaling = model.input_scaling * now / before
    return other


def compare(
    model: ESN,
    X: Any,
    y: Any = None,
    cv: Any = None,
    *,
    sizes: Sequence[int] = (50, 100, 200, 400),
    seeds: int | Sequence[int] = 5,
    n_clusters: int | None = None,
    kinds: Sequence[str] = KINDS,
    settings: dict[str, dict[str, Any]] | None = None,
    test: Any = None,
    groups: Any = None,
    strict: bool = False,
    progress: Progress = True,
) -> xr.Dataset:
    """The basic ESN, the dense KM-ESN and the sparse KM-ESN over sizes and paired seeds.

    Parameters
    ----------
    n_clusters : int
        The sparse KM-ESN's K: by default the model's, or else the smallest size.
    settings : dict
        Settings of each kind's own, as after a search for each. Without an `input_scaling` of its
        own, a kind is `matched` to `model`.
    test : (X_test, y_test), or the rest of a series
        Score on this in place of cross-validation.
    cv, groups, strict
        As in `cross_validate`.

    Returns
    -------
    xarray.Dataset
        `error` over (kind, n_reservoir, seed), with its `mean`, `min` and `max`. `difference` is
        the mean error less the basic ESN's, and `low` and `high` bound its 95% paired t-interval,
        which covers the choice of seed, not of data. After Ctrl-C, unfinished trials are NaN.
    """
    if unknown := (set(kinds) | set(settings or {})) - set(KINDS):
        raise ValueError(f"The kinds are {KINDS}, not {min(unknown)!r}.")
    if test is not None and model.task.lead:  # a series is its own target
        test = test, None
    if not (test is None or (isinstance(test, tuple | list) and len(test) == 2)):
        raise ValueError("test must be a pair (X_test, y_test).")
    k = n_clusters or model.n_clusters or min(sizes)

    def changes(kind: str, size: int) -> dict[str, Any]:
        init = "random" if kind == "basic" else "kmeans"
        shape = {"input_init": init, "n_clusters": min(k, size) if kind == "sparse" else None}
        return shape | (settings or {}).get(kind, {}) | {"n_reservoir": size}

    stages = model.task.stages(X, y, groups=groups)
    axes: dict[str, list[Any]] = {"kind": list(kinds), "n_reservoir": list(sizes)}
    errors = _paired(model, stages, cv, strict, axes, changes, seeds, "error", test, progress)
    result = errors.to_dataset(name="error").assign_attrs(errors.attrs, n_clusters=k)
    for name in ("mean", "min", "max"):
        result[name] = getattr(errors, name)("seed")
    if "basic" in kinds:
        result["difference"], margin = mean_and_margin(
            errors - errors.sel(kind="basic", drop=True), "seed"
        )
        result["low"], result["high"] = result.difference - margin, result.difference + margin
    return result


def grow_clusters(
    model: ESN,
    X: Any,
    y: Any = None,
    cv: Any = None,
    *,
    n_clusters: Sequence[int] | None = None,
    seeds: int | Sequence[int] = 3,
    groups: Any = None,
    strict: bool = False,
    progress: Progress = True,
) -> xr.DataArray:
    """Where more centroids stop paying, so that only the reservoir should grow.

    Returns the validation score over (n_clusters, seed) at the model's reservoir size.
    ``attrs["enough"]`` is the smallest K whose mean is within 2% of the best.
    """
    n = model.n_reservoir
    halvings = {max(1, n >> shift) for shift in range(5)}
    axes = {"n_clusters": sorted(halvings if n_clusters is None else n_clusters)}
    stages, scoring = model.task.stages(X, y, groups=groups), model.task.scoring
    scores = _paired(
        model, stages, cv, strict, axes, lambda k: {"n_clusters": k}, seeds, scoring, None, progress
    )
    mean = scores.mean("seed")
    return scores.assign_attrs(enough=int(mean.n_clusters[mean <= 1.02 * mean.min()][0]))


def _paired(
    model: ESN,
    stages: Stages,
    cv: Any,
    strict: bool,
    axes: dict[str, list[Any]],
    changes: Any,
    seeds: int | Sequence[int],
    scoring: str,
    test: Any,
    progress: Progress,
) -> xr.DataArray:
    """A score for each combination on `axes` and each seed, one whole seed after another."""
    axes = {"seed": list(range(seeds) if isinstance(seeds, int) else seeds)} | axes
    if not all(axes.values()):
        raise ValueError(f"Each of {', '.join(axes)} needs at least one value.")
    model = seeded(model)
    cv = reusable(cv, model, stages) if test is None else False
    jobs = [
        (model, changes(*rest) | {"random_state": seed}, cv, strict, scoring)
        for seed, *rest in product(*axes.values())
    ]
    scores = np.full(len(jobs), np.nan)

    def collect(_: Any, score: float) -> None:
        scores[trials.done] = score
        trials.advance()

    with Trials((stages, test), len(jobs), "Comparison", progress) as trials:
        trials.run(_score, jobs, collect)
    name = model.task.error_name(stages) if scoring == "error" else "mean squared error"
    attrs = {
        "long_name": name,
        "scored_on": "validation" if test is None else "test",
        "interrupted": int(trials.interrupted),
    }
    shape = [len(values) for values in axes.values()]
    return xr.DataArray(scores.reshape(shape), axes, list(axes), attrs=attrs).transpose(..., "seed")


def _score(data: tuple[Stages, Any], job: tuple[Any, ...]) -> float:
    (stages, test), (base, changes, cv, strict, scoring) = data, job
    model = matched(base, stages, cv=cv, **changes)
    if test is None:
        fits = validate(*plan_validation(model, stages, cv), stages, strict=strict).fits
        return float(fold_mean(fits.scores[scoring][:, 0]))
    return model.fit(stages).error(*test)


def mean_and_margin(values: xr.DataArray, over: str) -> tuple[xr.DataArray, xr.DataArray]:
    """The mean over a dimension, and half the width of its 95% t-interval."""
    n, mean = values.count(over), values.mean(over)
    freedom = (n - 1).where(n > 1)
    variance = ((values - mean) ** 2).sum(over) / freedom
    return mean, freedom.copy(data=stats.t.ppf(0.975, freedom)) * np.sqrt(variance / n)
