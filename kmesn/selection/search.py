"""The hyper-parameter searches of Steiner et al., Table IV."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
import xarray as xr
from scipy import stats
from sklearn.base import BaseEstimator
from sklearn.model_selection import ParameterGrid
from sklearn.utils.validation import check_is_fitted

from ..engine.threads import engine_threads
from ..estimators.base import ESN
from ..estimators.forecaster import ESNForecaster
from ..estimators.stages import Stages
from .splitting import plan, reusable
from .trials import Progress, Trials, after
from .validation import check_final, checked_scoring, error_name, fit_cv, fold_mean, validate

Params = dict[str, Any]

PAPER_SPACE = {
    "input_scaling": stats.uniform(1e-3, 1 - 1e-3),
    "spectral_radius": stats.uniform(0, 2),
    "leakage": stats.loguniform(1e-5, 1),
    "bias_scaling": stats.uniform(0, 2),
    "alpha": stats.loguniform(1e-5, 10),
}


def space_around(input_scaling: float) -> dict[str, Any]:
    """The paper's space, whose input scaling suits pixels from 0 to 1, moved to other data."""
    return PAPER_SPACE | {"input_scaling": stats.loguniform(input_scaling / 30, input_scaling * 30)}


@dataclass(eq=False, repr=False)
class Search(BaseEstimator):
    """
    Parameters
    ----------
    estimator : ESNClassifier, ESNRegressor or ESNForecaster
        Gives the settings that are not searched.
    cv, scoring, final, alpha_per_fold, strict
        As in `fit_cv`. With `alpha_per_fold`, a setting scores what each fold's best ridge does.
    refit : bool
        Whether to fit `best_estimator_`.
    random_state : int
        The seed of the draws.
    progress : bool or callable
        Draw a progress bar, or call ``progress(done, total)``.

    Attributes
    ----------
    best_params_, best_score_, best_estimator_
    base_estimator_
        The estimator that the trials varied: seeded, and with the washout that they shared.
    results_ : xarray.Dataset
        Each setting, `step` and `score` over `trial`; `mse` and `error` over `trial` and `fold`.
        It can be read while the search runs. Among numbers, a setting of None shows as NaN.
    interrupted_ : bool
        Ctrl-C ends a search early, and the attributes then describe the finished trials.
    """

    estimator: Any
    cv: Any = None
    _: KW_ONLY
    scoring: str | None = None
    final: str = "retrain"
    alpha_per_fold: bool = False
    strict: bool = False
    refit: bool = True
    random_state: int | None = 0
    progress: Progress = True

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """Run the trials. `X` and `y` are as for the estimator's `fit`."""
        check_final(self.final, self.strict)  # now, rather than after all trials
        model = self.estimator._seeded()
        stages = model._stages(X, y, groups=groups)
        self._scoring, self._error_name = (
            checked_scoring(self.scoring, model),
            error_name(model, stages),
        )
        self._trials: list[tuple[str, Params, dict[str, np.ndarray]]] = []
        self._paths: list[list[Params]] = []
        self._best, self._score_to_beat = (np.inf, 0), np.inf
        model, cv = self._prepare(model, stages)
        self.base_estimator_, rng = model, np.random.default_rng(self.random_state)

        def collect(job: _Job, scores: dict[str, np.ndarray]) -> None:
            self._record(step, job.path, scores)
            trials.advance(len(job.path))

        with Trials(stages, self._n_trials(stages), type(self).__name__, self.progress) as trials:
            for step, candidates in self._steps(model, stages, rng):  # noqa: B007
                jobs = [_Job(model, cv, self.strict, path) for path in _ridge_paths(candidates)]
                if not self._trials:  # so that K-Means and the projection travel with the data
                    _warm_up(jobs[0], stages)
                trials.run(_score, jobs, collect)
        self.interrupted_ = trials.interrupted
        if self.refit:
            with after(trials):
                self.best_estimator_ = self._final_model(model, stages, cv)
        return self

    def predict(self, X: Any) -> Any:
        check_is_fitted(self, "best_estimator_")
        return self.best_estimator_.predict(X)

    def score(self, X: Any, y: Any = None) -> float:
        check_is_fitted(self, "best_estimator_")
        return self.best_estimator_.score(X, y)

    def params_of(self, trial: int) -> Params:
        """The settings of one trial in `results_`, exactly as they were tried."""
        return dict(self._trials[trial][1])

    @property
    def best_params_(self) -> Params:
        path = self._paths[self._best[1]]
        return dict(path[self._best_in_path])

    @property
    def best_score_(self) -> float:
        return self._best[0]

    @property
    def results_(self) -> xr.Dataset:
        steps, settings, scores = zip(*list(self._trials), strict=True)
        table = pd.DataFrame(settings, dtype=object).infer_objects()
        results = xr.Dataset({name: ("trial", table[name].to_numpy()) for name in table})
        results["step"] = "trial", np.array(steps)
        for key, name in (("mse", "mean squared error"), ("error", self._error_name)):
            results[key] = (
                ("trial", "fold"),
                np.array([s[key] for s in scores]),
                {"long_name": name},
            )
        results["score"] = "trial", fold_mean(results[self._scoring].values)
        results["score"].attrs = results[self._scoring].attrs
        return results.assign_coords(trial=range(len(steps)), fold=range(results.sizes["fold"]))

    def _prepare(self, model: ESN, stages: Stages) -> tuple[ESN, Any]:
        return model, reusable(self.cv, model, stages)

    def _n_trials(self, stages: Stages) -> int:
        raise NotImplementedError

    def _steps(
        self, model: ESN, stages: Stages, rng: np.random.Generator
    ) -> Iterator[tuple[str, list[Params]]]:
        """Yield (name, candidates). Each step is scored before the next is asked for."""
        raise NotImplementedError

    def _record(self, step: str, path: list[Params], scores: dict[str, np.ndarray]) -> None:
        per_fold = scores[self._scoring]
        means = fold_mean(per_fold.T)
        score = float(fold_mean(per_fold.min(axis=1)) if self.alpha_per_fold else means.min())
        if score < self._score_to_beat or not self._paths:
            self._score_to_beat = score
            self._best, self._best_in_path = (score, len(self._paths)), int(means.argmin())
        self._paths.append(path)
        for a, params in enumerate(path):
            self._trials.append((step, params, {key: value[:, a] for key, value in scores.items()}))

    def _final_model(self, model: ESN, stages: Stages, cv: Any) -> ESN:
        best, path = model.variant(**self.best_params_), self._paths[self._best[1]]
        if self.final == "retrain" and not self.alpha_per_fold:
            return best._fit(stages)
        return fit_cv(
            best,
            stages,
            cv=cv,
            alphas=[params.get("alpha", best.alpha) for params in path],
            final=self.final,
            alpha_per_fold=self.alpha_per_fold,
            scoring=self.scoring,
            strict=self.strict,
        )


@dataclass(eq=False, repr=False)
class SequentialSearch(Search):
    """The paper's search, one step after another, in 321 trials. See `Search` for the rest.

    From a reservoir without memory or bias, it tunes input scaling with spectral radius, then
    leakage, then bias, then the ridge. `n_iter` is the number of trials in each of these steps.
    The paper searches with 50 neurons, and then enlarges the reservoir. `space` replaces the
    paper's distributions for some of the settings that are drawn.
    """

    _: KW_ONLY
    n_iter: tuple[int, int, int, int] = (200, 50, 21, 50)
    space: dict[str, Any] | None = None

    def _n_trials(self, stages: Stages) -> int:
        if np.shape(self.n_iter) != (4,) or min(self.n_iter) < 1:
            raise ValueError("n_iter must hold four numbers of trials, each at least 1.")
        return sum(self.n_iter)

    def _steps(
        self, model: ESN, stages: Stages, rng: np.random.Generator
    ) -> Iterator[tuple[str, list[Params]]]:
        changing = (
            stages.per_frame or isinstance(model, ESNForecaster) or stages.data.lengths.max() == 1
        )
        start = {"leakage": 1.0 if changing else 0.1, "bias_scaling": 0.0, "alpha": model.alpha}
        space = PAPER_SPACE | (self.space or {})

        def drawn(base: Params, n: int, *names: str) -> list[Params]:
            return [base | draw for draw in draws({k: space[k] for k in names}, n, rng)]

        yield "scaling and radius", drawn(start, self.n_iter[0], "input_scaling", "spectral_radius")
        yield "leakage", drawn(self.best_params_, self.n_iter[1], "leakage")
        biases = np.linspace(0, 2, self.n_iter[2]).tolist()
        yield "bias", [self.best_params_ | {"bias_scaling": bias} for bias in biases]
        yield "ridge", drawn(self.best_params_, self.n_iter[3], "alpha")


@dataclass(eq=False, repr=False)
class JointSearch(Search):
    """Search all settings at once, by random draws or on a grid. See `Search` for the rest.

    Parameters
    ----------
    space : dict
        A SciPy distribution or a list of values for each setting. The default is the paper's.
    n_iter : int
        The number of draws from `space`.
    grid : dict
        Lists of values, all of whose combinations are tried in place of the draws.
    """

    _: KW_ONLY
    space: dict[str, Any] | None = None
    n_iter: int = 2000
    grid: dict[str, Any] | None = None

    def _prepare(self, model: ESN, stages: Stages) -> tuple[ESN, Any]:
        if self.grid is not None and self.space is not None:
            raise ValueError("Give either space or grid, not both.")
        if self.grid is None and self.n_iter < 1:
            raise ValueError("n_iter must be at least 1.")
        rng = np.random.default_rng(self.random_state)
        self._candidates = (
            draws(self.space or PAPER_SPACE, self.n_iter, rng)
            if self.grid is None
            else list(ParameterGrid(self.grid))
        )
        lag_settings = {"window", "dilation", "season", "n_seasons"} & set().union(
            *self._candidates
        )
        if isinstance(model, ESNForecaster) and lag_settings:  # all must share their folds
            model.washout = max(
                model.variant(**c)._seeded()._resolved(stages).washout for c in self._candidates
            )
        return super()._prepare(model, stages)

    def _n_trials(self, stages: Stages) -> int:
        return len(self._candidates)

    def _steps(
        self, model: ESN, stages: Stages, rng: np.random.Generator
    ) -> Iterator[tuple[str, list[Params]]]:
        yield "joint", self._candidates


def draws(space: dict[str, Any], n: int, rng: np.random.Generator) -> list[Params]:
    columns = [
        values.rvs(size=n, random_state=rng).tolist()
        if hasattr(values, "rvs")
        else [values[i] for i in rng.integers(len(values), size=n)]
        for values in space.values()
    ]
    return [dict(zip(space, row, strict=True)) for row in zip(*columns, strict=True)]


@dataclass
class _Job:
    model: ESN
    cv: Any
    strict: bool
    path: list[Params]  # settings that differ in alpha alone


def _ridge_paths(candidates: list[Params]) -> list[list[Params]]:
    paths: dict[Any, list[Params]] = {}
    for params in candidates:
        key = tuple((k, v if np.isscalar(v) else id(v)) for k, v in params.items() if k != "alpha")
        paths.setdefault(key, []).append(params)
    return list(paths.values())


def _score(stages: Stages, job: _Job) -> dict[str, np.ndarray]:
    model = job.model.variant(**job.path[0])
    alphas = [params.get("alpha", model.alpha) for params in job.path]
    return validate(model, stages, job.cv, alphas, job.strict).fits.scores


def _warm_up(job: _Job, stages: Stages) -> None:
    with engine_threads():
        model, _ = plan(job.model.variant(**job.path[0]), stages, job.cv)
        model._run(stages)
