"""The searches of Steiner et al., Table IV. Each is a log, and a strategy that fills it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import xarray as xr
from sklearn.base import BaseEstimator
from sklearn.model_selection import ParameterGrid
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from ..core.splitting import plan_validation, reusable
from ..core.stages import Stages
from ..core.tasks import resolve, seeded
from ..core.validation import validate
from ..engine.threads import engine_threads
from ..estimators.base import ESN
from .log import Log, Params
from .spaces import PAPER_SPACE, Space, chosen_space, draws
from .trials import Progress, Trials, after
from .validation import check_final, checked_scoring, fit_cv

Try = Callable[[str, list[Params]], None]
"""Scores the candidates of a named step, and adds them to the log."""


class Design(NamedTuple):
    """What a search is about to do."""

    model: ESN  # that the trials vary
    cv: Any
    n_trials: int
    strategy: Callable[[Log, Try], None]


def _estimator_has(method: str) -> Any:
    return available_if(lambda search: hasattr(search.estimator, method))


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
    best_params_, best_score_, best_index_, best_estimator_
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

    __metadata_request__fit: ClassVar = {"groups": True}

    def fit(self, X: Any, y: Any = None, groups: Any = None, unlabelled: Any = None) -> Self:
        """Run the trials. The arguments are those of `cross_validate`."""
        check_final(self.final, self.strict)  # now, rather than after all trials
        task = self.estimator.task
        stages = task.stages(X, y, groups=groups, unlabelled=unlabelled)
        log = Log(checked_scoring(self.scoring, task), task.error_name(stages), self.alpha_per_fold)
        model, cv, n_trials, strategy = self._design(seeded(self.estimator), stages)
        self.base_estimator_, self._log = model, log

        def try_out(step: str, candidates: list[Params]) -> None:
            def collect(job: _Job, scores: dict[str, np.ndarray]) -> None:
                log.add(step, job.path, scores)
                trials.advance(len(job.path))

            jobs = [_Job(model, cv, self.strict, path) for path in _ridge_paths(candidates)]
            if not log.trials:  # so that K-Means and the projection travel with the data
                with engine_threads():
                    stages.run(plan_validation(model.variant(**candidates[0]), stages, cv)[0])
            trials.run(_score, jobs, collect)

        with Trials(stages, n_trials, type(self).__name__, self.progress) as trials:
            strategy(log, try_out)
        self.interrupted_ = trials.interrupted
        if self.refit:
            with after(trials):
                self.best_estimator_ = self._final_model(stages, cv)
        return self

    def predict(self, X: Any) -> Any:
        return self._best_model().predict(X)

    @_estimator_has("decision_function")
    def decision_function(self, X: Any) -> Any:
        return self._best_model().decision_function(X)

    @_estimator_has("predict_proba")
    def predict_proba(self, X: Any) -> Any:
        return self._best_model().predict_proba(X)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        return self._best_model().score(X, y, sample_weight)

    def params_of(self, trial: int) -> Params:
        """The settings of one trial in `results_`, exactly as they were tried."""
        return dict(self._log.trials[trial].params)

    @property
    def classes_(self) -> np.ndarray:
        return self._best_model().classes_

    @property
    def best_params_(self) -> Params:
        return self._log.best_params

    @property
    def best_score_(self) -> float:
        return self._log.best.score

    @property
    def best_index_(self) -> int:
        return self._log.best.trial

    @property
    def results_(self) -> xr.Dataset:
        return self._log.results()

    def __sklearn_tags__(self) -> Tags:
        tags = get_tags(self.estimator)
        tags.transformer_tags = None
        return tags

    def _design(self, model: ESN, stages: Stages) -> Design:
        raise NotImplementedError

    def _best_model(self) -> Any:
        check_is_fitted(self, "best_estimator_")
        return self.best_estimator_

    def _final_model(self, stages: Stages, cv: Any) -> ESN:
        best = self.base_estimator_.variant(**self.best_params_)
        if self.final == "retrain" and not self.alpha_per_fold:
            return best.fit(stages)
        return fit_cv(
            best,
            stages,
            cv=cv,
            alphas=[params.get("alpha", best.alpha) for params in self._log.best.path],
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
    paper's distributions for some of the settings that are drawn, and "auto" fits them to the data.
    """

    _: KW_ONLY
    n_iter: tuple[int, int, int, int] = (200, 50, 21, 50)
    space: Space | str | None = None

    def _design(self, model: ESN, stages: Stages) -> Design:
        if np.shape(self.n_iter) != (4,) or min(self.n_iter) < 1:
            raise ValueError("n_iter must hold four numbers of trials, each at least 1.")
        changing = model.task.targets(stages).per_frame or stages.data.lengths.max() == 1
        start = {"leakage": 1.0 if changing else 0.1, "bias_scaling": 0.0, "alpha": model.alpha}
        space = PAPER_SPACE | chosen_space(self.space, model, stages)
        strategy = partial(step_by_step, start, space, self.n_iter, self.random_state)
        return Design(model, reusable(self.cv, model, stages), sum(self.n_iter), strategy)


def step_by_step(
    start: Params, space: Space, n_iter: tuple[int, ...], seed: int | None, log: Log, try_out: Try
) -> None:
    rng = np.random.default_rng(seed)

    def drawn(base: Params, n: int, *names: str) -> list[Params]:
        return [base | draw for draw in draws({k: space[k] for k in names}, n, rng)]

    try_out("scaling and radius", drawn(start, n_iter[0], "input_scaling", "spectral_radius"))
    try_out("leakage", drawn(log.best_params, n_iter[1], "leakage"))
    biases = np.linspace(0, 2, n_iter[2]).tolist()
    try_out("bias", [log.best_params | {"bias_scaling": bias} for bias in biases])
    try_out("ridge", drawn(log.best_params, n_iter[3], "alpha"))


@dataclass(eq=False, repr=False)
class JointSearch(Search):
    """Search all settings at once, by random draws or on a grid. See `Search` for the rest.

    Parameters
    ----------
    space : dict or "auto"
        A SciPy distribution or a list of values for each setting. The default is the paper's, and
        "auto" fits that to the data.
    n_iter : int
        The number of draws from `space`.
    grid : dict
        Lists of values, all of whose combinations are tried in place of the draws.
    """

    _: KW_ONLY
    space: Space | str | None = None
    n_iter: int = 2000
    grid: dict[str, Any] | None = None

    def _design(self, model: ESN, stages: Stages) -> Design:
        if self.grid is not None and self.space is not None:
            raise ValueError("Give either space or grid, not both.")
        if self.grid is None and self.n_iter < 1:
            raise ValueError("n_iter must be at least 1.")
        if self.grid is None:
            rng = np.random.default_rng(self.random_state)
            candidates = draws(chosen_space(self.space, model, stages), self.n_iter, rng)
        else:
            candidates = list(ParameterGrid(self.grid))
        if {"window", "dilation", "season", "n_seasons"} & set().union(*candidates):
            # A forecaster's washout covers its oldest lag, and all trials must share their folds.
            variants = (model.variant(**c | {"washout": model.washout}) for c in candidates)
            model = model.variant(washout=max(resolve(m, stages).washout for m in variants))
        cv = reusable(self.cv, model, stages)
        return Design(model, cv, len(candidates), lambda _, try_out: try_out("joint", candidates))


class _Job(NamedTuple):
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
    return validate(*plan_validation(model, stages, job.cv), stages, alphas, job.strict).fits.scores
