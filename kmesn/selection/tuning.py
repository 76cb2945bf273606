"""Automatic tuning: improve a small model one aspect at a time, then enlarge the best ones."""

from __future__ import annotations

import time
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, field
from itertools import product
from typing import Any

import numpy as np

from ..engine.threads import parallel_map
from ..estimators.base import ESN
from ..estimators.forecaster import ESNForecaster
from ..estimators.seasons import find_seasons
from ..estimators.stages import Stages
from .comparison import auto_input_scaling
from .search import Params, Search
from .splitting import default_cv, make_folds, plan, reusable
from .tasks import model_for
from .trials import Progress
from .validation import fold_mean

Aspects = dict[str, list[Params]]

_ROUNDS = 2
_FINALISTS = 3
_RIDGE_PATH = np.logspace(-7, 4, 12).tolist()


def tune(
    X: Any,
    y: Any = None,
    *,
    groups: Any = None,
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
    ).fit(X, y, groups)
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

    def _prepare(self, model: ESN, stages: Stages) -> tuple[ESN, Any]:
        if self.time_budget is not None and not self.time_budget > 0:
            raise ValueError(f"time_budget must be a positive number, not {self.time_budget!r}.")
        self._started = time.monotonic()
        if "n_clusters" in self.fixed and "n_reservoir" not in self.fixed:
            model.n_reservoir = max(model.n_reservoir, model.n_clusters or 1)
        resolved = model._resolved(stages)
        kept = {name: value for name, value in resolved._params().items() if name in self.fixed}
        self._pooled = getattr(resolved, "readout", "frames") != "frames"
        self._sizes: tuple[int, ...]
        if isinstance(model, ESNForecaster):
            aspects, self._sizes = _forecast_aspects(stages, kept), (100, 200, 400)
            # All candidates share their folds, so the washout covers the oldest lag of any.
            oldest = [c["window"] * model.dilation for c in aspects["window"]]
            oldest += [(c["season"] or 0) * c["n_seasons"] for c in aspects["season"]]
            model.washout = max(resolved.washout, *oldest, min(50, stages.data.n_frames // 10))
        else:
            aspects, self._sizes = _aspects(stages, self._pooled), _sizes(stages, self._pooled)
        fixed = set(self.fixed) | {_STANDS_FOR[name] for name in self.fixed if name in _STANDS_FOR}
        if "n_reservoir" in fixed or not isinstance(model.input_init, str):
            self._sizes = (model.n_reservoir,)
        elif "n_clusters" in fixed:
            self._sizes = tuple(sorted({max(n, model.n_clusters or 1) for n in self._sizes}))
        if not model._uses_kmeans:  # given centroids also settle how wide the input is
            fixed |= {"fed"} if isinstance(model.input_init, str) else {"fed", *_INPUT_WIDTH}
        if model._params().get("remove_level") and stages.data.n_channels == 1:
            aspects["window"] = [option for option in aspects["window"] if option["window"] > 1]
        cv = self.cv
        if cv is None:
            few = self._pooled and stages.groups is None and len(stages.data) > 2
            cv = "loo" if few else default_cv(model, stages, self.horizon)
        self._cv = reusable(cv, model, stages)
        folds = make_folds(self._cv, model, stages)
        if folds.over_time and folds.causal:  # a backward run would look ahead
            fixed.add("bidirectional")
        self._aspects = {
            name: [{k: v for k, v in option.items() if k not in fixed} for option in options]
            for name, options in aspects.items()
            if options and options[0].keys() - fixed
        }
        return model, self._cv

    def _alphas(self, size: int) -> list[Params]:
        if self._pooled or "alpha" in self.fixed:
            return [{}]
        path = _RIDGE_PATH
        if size > 400 and size != self._sizes[0]:  # four solves cost a tenth of a whole path
            best = path.index(self.best_params_["alpha"]) if self._trials else 0
            path = path[max(0, min(best - 1, len(path) - 4)) :][:4]
        return [{"alpha": alpha} for alpha in path]

    def _n_trials(self, stages: Stages) -> int:
        first, *larger = (len(self._alphas(size)) for size in self._sizes)
        return first * (1 + _ROUNDS * sum(map(len, self._aspects.values()))) + _FINALISTS * sum(
            larger
        )

    def _steps(
        self, model: ESN, stages: Stages, rng: np.random.Generator
    ) -> Iterator[tuple[str, list[Params]]]:
        start = {key: getattr(model._resolved(stages), key) for key in self._searched(model)}
        tried: list[tuple[float, Params]] = []

        def step(name: str, options: list[Params]) -> Iterator[tuple[str, list[Params]]]:
            known = [params for _, params in tried]
            new = [o for i, o in enumerate(options) if o not in known + options[:i]]
            if new:
                settings = parallel_map(lambda o: self._settings(o, model, stages), new)
                before = len(self._trials)
                alphas = self._alphas(new[0]["n_reservoir"])
                yield name, [params | alpha for params in settings for alpha in alphas]
                scores = {_without_alpha(p): np.inf for p in settings}
                for _, params, result in self._trials[before:]:
                    key = _without_alpha(params)
                    scores[key] = min(scores[key], float(fold_mean(result[self._scoring])))
                tried.extend(
                    (scores[_without_alpha(p)], o) for p, o in zip(settings, new, strict=True)
                )
                tried.sort(key=lambda trial: trial[0])

        if "input_scaling" not in self.fixed:
            start["drive"] = 1.0
        if "n_clusters" not in self.fixed and model._uses_kmeans:
            start["fed"] = 1.0
        yield from step("start", [start | {"n_reservoir": self._sizes[0]}])
        for _, (name, options) in product(range(_ROUNDS), self._aspects.items()):
            if self._time_left() < 0.5 * (self.time_budget or 0):
                break
            yield from step(name, [tried[0][1] | option for option in options])
        per_trial = (time.monotonic() - self._started) / len(tried)
        for smaller, size in zip(self._sizes, self._sizes[1:], strict=False):
            finalists = [p for _, p in tried if p["n_reservoir"] == smaller][:_FINALISTS]
            per_trial *= (size / smaller) ** 1.5
            if self._time_left() < per_trial * (len(finalists) + 1):
                break
            if self._pooled:  # the best of many small models owes part of its score to luck
                self._score_to_beat = np.inf
            yield from step("size", [params | {"n_reservoir": size} for params in finalists])

    def _searched(self, model: ESN) -> list[str]:
        keys = {key: None for options in self._aspects.values() for key in options[0]}
        return [key for key in keys if key not in _STANDS_FOR.values()]

    def _settings(self, option: Params, model: ESN, stages: Stages) -> Params:
        """Turn the relative `drive` and `fed` share into input_scaling and n_clusters."""
        params = {key: value for key, value in option.items() if key not in _STANDS_FOR.values()}
        if "fed" in option:
            dense, _ = plan(model.variant(**params, n_clusters=None), stages, self._cv)
            k = max(1, round(option["fed"] * dense.n_reservoir))
            found = len(stages.centroids(dense._input_spec, k, dense.random_state))
            params["n_clusters"] = k if option["fed"] < 1 and found == k else None
        if "drive" in option:
            unit = auto_input_scaling(model.variant(**params), stages, cv=self._cv)
            params["input_scaling"] = float(f"{option['drive'] * unit:.3g}")
        return params

    def _time_left(self) -> float:
        return (self.time_budget or np.inf) - (time.monotonic() - self._started)


_INPUT_WIDTH = ("window", "season", "n_seasons")
_STANDS_FOR = {"input_scaling": "drive", "n_clusters": "fed"}


def _without_alpha(params: Params) -> tuple[Any, ...]:
    return tuple(value for key, value in params.items() if key != "alpha")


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


def _sizes(stages: Stages, pooled: bool) -> tuple[int, ...]:
    """The size to search at, and those to grow to while a trial stays within seconds."""
    data = stages.data
    if pooled:
        largest = min(1500, 4e6 / len(data), 2e9 / data.n_frames)
    else:
        largest = min(1600, np.sqrt(2e11 / data.n_frames), data.n_frames / 4)
    first = 300 if pooled and len(data) <= 1000 else 200
    return (first, int(largest // 100 * 100)) if largest >= 1.5 * first else (first,)
