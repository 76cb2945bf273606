"""Automatic tuning: improve a small model one aspect at a time, then enlarge the best ones."""

from __future__ import annotations

import time
from dataclasses import KW_ONLY, dataclass, field
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from ..core.plan import Plan
from ..core.seasons import find_seasons
from ..core.splitting import make_folds, plan_validation, reusable
from ..core.stages import Stages
from ..core.tasks import FORECAST, resolve
from ..engine.threads import parallel_map
from ..estimators.base import ESN
from ..estimators.choosing import model_for
from .comparison import auto_input_scaling
from .log import Log, Params
from .search import Design, Search, Try
from .trials import Progress

Aspects = dict[str, list[Params]]

_ROUNDS = 2
_FINALISTS = 3
_RIDGE_PATH = np.logspace(-7, 4, 12).tolist()


def tune(
    X: Any,
    y: Any = None,
    *,
    groups: Any = None,
    unlabelled: Any = None,
    cv: Any = None,
    horizon: int | None = None,
    time_budget: float | None = None,
    random_state: int = 0,
    progress: Progress = True,
    **fixed: Any,
) -> Any:
    """The best model that we know how to find, chosen by validation on this data alone.

    Parameters
    ----------
    X, y : as for `fit`, or a Dataset
        Labels give an ESNClassifier, floats with fractions an ESNRegressor, and a series without
        `y` an ESNForecaster. `AutoSearch` takes the estimator in place of guessing it.
    groups, unlabelled, cv
        As in `cross_validate`.
    horizon : int
        How far ahead a forecast should be good; by default a twentieth of the series.
    time_budget : float
        Seconds to aim for. The result then depends on the machine's speed.
    **fixed
        Settings that are not to be tuned, such as ``bidirectional=False`` for live use.

    Returns
    -------
    A fitted estimator, with all trials in `search_results_`.
    """
    search = AutoSearch(
        model_for(X, y).variant(random_state=random_state, **fixed),
        cv,
        fixed=tuple(fixed),
        horizon=horizon,
        time_budget=time_budget,
        progress=progress,
    ).fit(X, y, groups, unlabelled)
    search.best_estimator_.search_results_ = search.results_
    return search.best_estimator_


@dataclass(eq=False, repr=False)
class AutoSearch(Search):
    """The search behind `tune`, which describes its parameters. See also `Search`.

    `fixed` names the settings that keep the estimator's values.
    """

    _: KW_ONLY
    fixed: tuple[str, ...] = field(default=())
    horizon: int | None = None
    time_budget: float | None = None

    def _design(self, model: ESN, stages: Stages) -> Design:
        if self.time_budget is not None and not self.time_budget > 0:
            raise ValueError(f"time_budget must be a positive number, not {self.time_budget!r}.")
        started = time.monotonic()
        fixed = set(self.fixed) | {_STANDS_FOR[name] for name in self.fixed if name in _STANDS_FOR}
        if "n_clusters" in fixed and "n_reservoir" not in fixed:
            model = model.variant(n_reservoir=max(model.n_reservoir, model.n_clusters or 1))
        plan = resolve(model, stages)
        pooled, sizes = plan.readout != "frames", _sizes(plan, stages)
        if plan.task is FORECAST:
            aspects = _forecast_aspects(
                stages, {k: v for k, v in plan.settings.items() if k in fixed}
            )
            # All candidates share their folds, so the washout covers the oldest lag of any.
            oldest = [c["window"] * plan.dilation for c in aspects["window"]]
            oldest += [(c["season"] or 0) * c["n_seasons"] for c in aspects["season"]]
            washout = max(plan.washout, *oldest, min(50, stages.data.n_frames // 10))
            model = model.variant(washout=washout)
        else:
            aspects = _aspects(stages, pooled)
        if "n_reservoir" in fixed or not isinstance(plan.input_init, str):
            sizes = (plan.n_reservoir,)
        elif "n_clusters" in fixed:
            sizes = tuple(sorted({max(n, model.n_clusters or 1) for n in sizes}))
        if not plan.uses_kmeans:  # given centroids also settle how wide the input is
            fixed |= {"fed"} if isinstance(plan.input_init, str) else {"fed", *_INPUT_WIDTH}
        if plan.remove_level and stages.data.n_channels == 1:
            aspects["window"] = [option for option in aspects["window"] if option["window"] > 1]
        cv = self.cv
        if cv is None:
            few = pooled and stages.groups is None and len(stages.data) > 2
            cv = "loo" if few else plan.task.default_cv(model, stages, self.horizon)
        cv = reusable(cv, model, stages)
        folds = make_folds(cv, plan.task, model.washout, stages)
        if folds.over_time and folds.causal:  # a backward run would look ahead
            fixed.add("bidirectional")
        aspects = {
            name: [{k: v for k, v in option.items() if k not in fixed} for option in options]
            for name, options in aspects.items()
            if options and options[0].keys() - fixed
        }
        names = {key: None for options in aspects.values() for key in options[0]}
        start = {key: plan.settings[key] for key in names if key in plan.settings}
        start |= {relative: 1.0 for relative in _STANDS_FOR.values() if relative not in fixed}
        ridge = [{}] if pooled or "alpha" in fixed else [{"alpha": a} for a in _RIDGE_PATH]
        tuning = _Tuning(start, aspects, sizes, ridge, pooled, started, self.time_budget)
        strategy = partial(_improve_and_enlarge, tuning, partial(_absolute, model, stages, cv))
        return Design(model, cv, tuning.n_trials, strategy)


class _Tuning(NamedTuple):
    """Its options give the input scaling as a `drive`, and K as the share of neurons `fed`."""

    start: Params
    aspects: Aspects
    sizes: tuple[int, ...]  # the one to search at, and those to grow to
    ridge: list[Params]
    pooled: bool
    started: float
    time_budget: float | None

    def ridge_at(self, size: int, best: Params) -> list[Params]:
        """In a large reservoir, four solves near the best cost a tenth of a whole path."""
        if size <= 400 or size == self.sizes[0]:
            return self.ridge
        at = _RIDGE_PATH.index(best["alpha"]) if "alpha" in best else 0
        return self.ridge[max(0, min(at - 1, len(self.ridge) - 4)) :][:4]

    @property
    def n_trials(self) -> int:
        first, *larger = (len(self.ridge_at(size, {})) for size in self.sizes)
        return first * (1 + _ROUNDS * sum(map(len, self.aspects.values()))) + _FINALISTS * sum(
            larger
        )

    def time_left(self) -> float:
        return (self.time_budget or np.inf) - (time.monotonic() - self.started)


def _improve_and_enlarge(tuning: _Tuning, absolute: Any, log: Log, try_out: Try) -> None:
    tried: list[tuple[float, Params]] = []  # the best first

    def step(name: str, options: list[Params]) -> None:
        known = [params for _, params in tried]
        new = [option for i, option in enumerate(options) if option not in known + options[:i]]
        if not new:
            return
        settings, before = parallel_map(absolute, new), len(log.trials)
        ridge = tuning.ridge_at(new[0]["n_reservoir"], log.best_params if before else {})
        try_out(name, [params | alpha for params in settings for alpha in ridge])
        for params, option in zip(settings, new, strict=True):
            own = (trial for trial in log.trials[before:] if params.items() <= trial.params.items())
            tried.append((min(trial.score for trial in own), option))
        tried.sort(key=lambda trial: trial[0])

    step("start", [tuning.start | {"n_reservoir": tuning.sizes[0]}])
    for _, (name, options) in product(range(_ROUNDS), tuning.aspects.items()):
        if tuning.time_left() < 0.5 * (tuning.time_budget or 0):
            break
        step(name, [tried[0][1] | option for option in options])
    per_trial = (time.monotonic() - tuning.started) / len(tried)
    for smaller, size in zip(tuning.sizes, tuning.sizes[1:], strict=False):
        finalists = [p for _, p in tried if p["n_reservoir"] == smaller][:_FINALISTS]
        per_trial *= (size / smaller) ** 1.5
        if tuning.time_left() < per_trial * (len(finalists) + 1):
            break
        if tuning.pooled:  # the best of many small models owes part of its score to luck
            log.reopen()
        step("size", [params | {"n_reservoir": size} for params in finalists])


def _absolute(model: ESN, stages: Stages, cv: Any, option: Params) -> Params:
    """Turn the relative `drive` and `fed` share into input_scaling and n_clusters."""
    params = {key: value for key, value in option.items() if key not in _STANDS_FOR.values()}
    if "fed" in option:
        k = max(1, round(option["fed"] * option["n_reservoir"]))
        plan, _ = plan_validation(model.variant(**params, n_clusters=k), stages, cv)
        params["n_clusters"] = k if option["fed"] < 1 and len(stages.centroids(plan)) == k else None
    if "drive" in option:
        unit = auto_input_scaling(model.variant(**params), stages, cv=cv)
        params["input_scaling"] = float(f"{option['drive'] * unit:.3g}")
    return params


_INPUT_WIDTH = ("window", "season", "n_seasons")
_STANDS_FOR = {"input_scaling": "drive", "n_clusters": "fed"}


def _options(**values: Any) -> list[Params]:
    """``_options(a=[1, 2], b=[3, 4])`` pairs them: a=1 with b=3, and a=2 with b=4."""
    return [dict(zip(values, row, strict=True)) for row in zip(*values.values(), strict=True)]


_MEMORY = {
    "time scales": _options(
        leakage=[1.0, 0.5, 0.2, 0.07, 0.02, 1.0, 0.3], leakage_spread=[1.0] * 5 + [30.0] * 2
    ),
    "radius": _options(spectral_radius=[0.2, 0.6, 0.9, 1.3]),
    "bias": _options(bias_scaling=[0.1, 0.5, 1.5]),
}


def _aspects(stages: Stages, pooled: bool) -> Aspects:
    channels, length = stages.data.n_channels, np.median(stages.data.lengths)
    shapes = [(1, 1), (2, 1), (3, 1), (5, 1), (8, 1), (16, 1), (32, 1), (3, 3), (5, 2), (8, 3)]
    windows = [
        {"window": w, "dilation": d, "whitening": whitening}
        for w, d in shapes
        for whitening in (0.0, 1.0)
        if w == 1 or (w * channels <= 200 and w * d <= length / 2 and (whitening or w == 5))
    ]
    aspects = {
        "direction": _options(bidirectional=[False, True]) if length > 1 else [],
        "level": _options(remove_level=[False, True]) if channels > 3 else [],
        "window": windows,
        "drive": _options(drive=[0.1, 0.25, 0.5, 1.0, 2.0, 4.0, 10.0]),
        **_MEMORY,
        "centroids": _options(fed=[1.0, 0.5, 0.25, 0.1]),
    }
    return aspects | ({"segments": _options(n_segments=[1, 2, 4, 8])} if pooled else {})


def _forecast_aspects(stages: Stages, kept: Params) -> Aspects:
    """Only lags that leave enough of the series, given the settings that are `kept` as they are."""
    (series,) = stages.data.arrays
    periods = [kept["season"]] if "season" in kept else [s.steps for s in find_seasons(series)]
    counts = [kept["n_seasons"]] if "n_seasons" in kept else [1, 2, 3, 4]
    seasons: list[Params] = [{"season": None, "n_seasons": 1}]
    for period, count in product(periods, counts):
        if period and period * count <= len(series) // 4:
            seasons.append({"season": period, "n_seasons": count})
    widest = max(1, len(series) // 20 // kept.get("dilation", 1))
    windows = [w for w in (1, 2, 4, 8, 16, 32) if w <= widest]
    return {
        "season": seasons,
        "drive": _options(drive=[0.03, 0.1, 0.3, 1.0, 3.0, 10.0]),
        **_MEMORY,
        "window": _options(window=windows),
    }


def _sizes(plan: Plan, stages: Stages) -> tuple[int, ...]:
    """The size to search at, and those to grow to while a trial stays within seconds."""
    data, pooled = stages.data, plan.readout != "frames"
    if plan.task is FORECAST:
        return 100, 200, 400
    if pooled:
        largest = min(1500, 4e6 / len(data), 2e9 / data.n_frames)
    else:
        largest = min(1600, np.sqrt(2e11 / data.n_frames), data.n_frames / 4)
    first = 300 if pooled and len(data) <= 1000 else 200
    return (first, int(largest // 100 * 100)) if largest >= 1.5 * first else (first,)
