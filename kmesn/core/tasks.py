"""What a model learns: labels, numbers or a forecast. All that differs between them is here."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any, ClassVar, Protocol, TypeVar

import numpy as np
from scipy import stats
from sklearn.utils import check_random_state

from ..engine.sequences import Sequences
from .checks import as_one_sequence, check_washout
from .closed_loop import block_variance, fit_series
from .folds import Folds
from .plan import Plan, Seen
from .readouts import FoldFits, fit_frames, fit_sequences, nrmse, require_gram_memory, variance_of
from .schemes import Accumulative, KFold, Scheme
from .seasons import find_seasons
from .settings import ForecastSettings, SupervisedSettings, check_setting, settings_of
from .stages import Stages
from .targets import Targets, class_targets, numeric_targets

Values = dict[str, Any]


class Task:
    table: type  # the settings that it takes
    auto_drive = 1.0  # the root mean square of Win·u that input_scaling="auto" stands for
    scoring = "mse"  # the score that choices go by
    lead = 0  # how many steps ahead of its frame a target lies
    baseline_name: str

    def stages(self, X: Any, y: Any = None, **extras: Any) -> Stages:
        """The training data, from whatever `fit` takes."""
        return Stages.of(X, y, **extras)

    def decide(self, values: Values, stages: Stages, seen: Seen) -> None:
        """Replace each "auto" in `values` that shapes the work, and add the input's "lags"."""
        raise NotImplementedError

    def targets(self, stages: Stages) -> Targets:
        raise NotImplementedError

    def default_cv(self, model: Model, stages: Stages, horizon: int | None = None) -> Scheme:
        raise NotImplementedError

    def strata(self, stages: Stages) -> np.ndarray | None:
        """A number for each sequence, of which folds should get even shares."""
        return None

    def fit_folds(
        self, plan: Plan, stages: Stages, folds: Folds, alphas: np.ndarray, keep_outputs: bool
    ) -> FoldFits:
        raise NotImplementedError

    def error_name(self, stages: Stages) -> str:
        return "NRMSE"

    def baseline_errors(self, plan: Plan, stages: Stages, folds: Folds) -> np.ndarray:
        """(folds,): the error of the answer that needs no model."""
        raise NotImplementedError


class _Supervised(Task):
    table = SupervisedSettings
    _encode: Callable[[Any, Sequences], Targets]

    def decide(self, values: Values, stages: Stages, seen: Seen) -> None:
        data, per_frame = stages.data, stages.per_frame
        if values["readout"] == "auto":
            one_each = stages.y is not None and not per_frame and data.lengths.max() > 1
            values["readout"] = "pooled" if one_each else "frames"
        if per_frame and values["readout"] != "frames":
            raise ValueError(
                f'readout="{values["readout"]}" gives one answer for each sequence, but y has a '
                'target for each frame. Use readout="frames".'
            )
        if values["window"] == "auto":
            pooled = values["readout"] == "pooled"
            values["window"] = 8 if pooled and _needs_a_window(values, stages) else 1
        if values["whitening"] == "auto":
            values["whitening"] = float(values["window"] > 1)
        if values["remove_level"] and values["window"] * data.n_channels == 1:
            raise ValueError("remove_level would leave nothing of one channel. Raise window.")
        values["lags"] = tuple(_window_lags(values))

    def targets(self, stages: Stages) -> Targets:
        key = "targets", type(self).__name__
        return stages.remember(key, lambda: self._encode(stages.y, stages.data))

    def default_cv(self, model: Model, stages: Stages, horizon: int | None = None) -> Scheme:
        """Five folds, or as many as there are sequences or groups."""
        if stages.groups is not None:
            return KFold(max(2, min(5, len(set(stages.groups)))))
        if stages.per_frame and len(stages.data) < 5:
            return KFold(5, over="time")
        return KFold(max(2, min(5, len(stages.data))))

    def fit_folds(
        self, plan: Plan, stages: Stages, folds: Folds, alphas: np.ndarray, keep_outputs: bool
    ) -> FoldFits:
        targets = self.targets(stages)
        if folds.over_time and folds.causal and plan.bidirectional:
            raise ValueError(
                "A bidirectional reservoir looks ahead in time, which this validation scheme rules "
                "out. Set bidirectional=False, or use KFold."
            )
        if plan.readout != "frames":
            features = stages.run(plan).sequence_features(plan.readout, plan.n_segments)
            fits = fit_sequences(features, targets, folds, alphas, plan.readout == "pooled")
        elif folds.leave_one_out:
            raise ValueError('cv="loo" needs readout="pooled" or "last".')
        else:
            require_gram_memory(plan.n_states, targets.n_outputs, folds, alphas)
            fits = fit_frames(stages.run(plan), targets, folds, alphas, keep_outputs)
        fits.weights[:, :, -1] += targets.origin
        fits.outputs = [(samples, outputs + targets.origin) for samples, outputs in fits.outputs]
        return fits

    def baseline_errors(self, plan: Plan, stages: Stages, folds: Folds) -> np.ndarray:
        targets = self.targets(stages)
        segments = np.arange(len(stages.data))
        if targets.per_frame:
            segments = folds.segment_of_rows(stages.data, plan.washout)
        train, validation = (np.pad(m, [(0, 0), (0, 1)]) for m in (folds.train, folds.validation))
        pairs = zip(train, validation, strict=True)
        values = targets.values
        return np.array([self._guess(values[a[segments]], values[b[segments]]) for a, b in pairs])

    def _guess(self, known: np.ndarray, true: np.ndarray) -> float:
        """The error on `true` of the best constant for `known`."""
        raise NotImplementedError


class Labels(_Supervised):
    baseline_name = "the largest class"
    _encode = staticmethod(class_targets)

    def strata(self, stages: Stages) -> np.ndarray | None:
        return None if stages.per_frame else self.targets(stages).values

    def error_name(self, stages: Stages) -> str:
        return "frame error rate" if stages.per_frame else "classification error rate"

    def _guess(self, known: np.ndarray, true: np.ndarray) -> float:
        return float(np.mean(true != np.bincount(known).argmax()))


class Numbers(_Supervised):
    baseline_name = "the mean"
    _encode = staticmethod(numeric_targets)

    def strata(self, stages: Stages) -> np.ndarray | None:
        """Bands of the target, if the sequences are sorted by it. Adjacent blocks would then have
        to extrapolate. Any other order is kept, since it may be that of time."""
        n = len(stages.data)
        for column in () if stages.per_frame or n < 10 else self.targets(stages).values.T:
            if np.ptp(column):
                test = stats.kruskal(*np.array_split(column, 5))
                if test.pvalue < 0.01 and test.statistic > 0.2 * (n - 1):
                    return (stats.rankdata(column, "ordinal") - 1) * min(20, n // 5) // n
        return None

    def _guess(self, known: np.ndarray, true: np.ndarray) -> float:
        return float(nrmse(np.square(true - known.mean(axis=0)).mean(axis=0), variance_of(true)))


class Forecast(Task):
    table = ForecastSettings
    auto_drive = 0.1  # a nearly linear reservoir stays stable in the closed loop
    scoring = "error"
    lead = 1
    baseline_name = "the last value"

    def stages(self, X: Any, y: Any = None, **extras: Any) -> Stages:
        if y is not None:
            raise ValueError("A forecaster learns from the series alone, so leave y out.")
        if isinstance(X, Stages):
            as_one_sequence(X.data.arrays)
            return Stages.of(X, **extras)
        sequences, timeline = as_one_sequence(X)
        return Stages(sequences, timeline=timeline, **extras)

    def decide(self, values: Values, stages: Stages, seen: Seen) -> None:
        (series,), n_seasons = stages.data.arrays, values["n_seasons"]
        if values["season"] == "auto":
            # Only an unbroken stretch shows a season, so take the longest that may be seen.
            start, stop = max(seen or [(0, len(series))], key=lambda span: span[1] - span[0])
            seasons = stages.remember(
                ("seasons", start, stop), lambda: find_seasons(series[start:stop])
            )
            fitting = (s for s, steady in seasons if steady and 2 * s * n_seasons < stop - start)
            values["season"] = next(fitting, None)
        if values["window"] == "auto":
            values["window"] = 4 if _needs_a_window(values, stages) and len(series) > 20 else 1
        lags, season = set(_window_lags(values)), values["season"]
        for past in range(1, n_seasons + 1) if season else ():
            lags |= {past * season - 1, past * season}  # level with the next step, and with now
        values["lags"] = tuple(sorted(lags, reverse=True))
        values["washout"] = max(values["washout"], *lags)
        if values["washout"] + 2 > len(series):
            raise ValueError(
                f"The series has {len(series)} steps, but washout, window and season need "
                f"{values['washout'] + 2}. Lower them."
            )

    def targets(self, stages: Stages) -> Targets:
        return Targets(stages.data.arrays[0], per_frame=True)

    def default_cv(self, model: Model, stages: Stages, horizon: int | None = None) -> Scheme:
        """Up to twenty forecasts in the second half of the series."""
        n = stages.data.n_frames
        horizon = horizon or max(3, n // 20)
        room = (n - 1 - resolve(model, stages).washout) // 2 - horizon
        if room < 3:
            raise ValueError(
                f"A series of {n} steps is too short to validate {horizon} steps ahead. Lower "
                "horizon."
            )
        return Accumulative(min(20, room), validation_size=horizon)

    def fit_folds(
        self, plan: Plan, stages: Stages, folds: Folds, alphas: np.ndarray, keep_outputs: bool
    ) -> FoldFits:
        n_channels = stages.data.n_channels
        require_gram_memory(plan.n_states + len(plan.lags) * n_channels, n_channels, folds, alphas)
        return fit_series(stages.run(plan), folds, alphas)

    def baseline_errors(self, plan: Plan, stages: Stages, folds: Folds) -> np.ndarray:
        (series,), errors = stages.data.arrays, []
        for start, stop in np.concatenate([folds.spans(members) for members in folds.validation]):
            squared = np.square(series[start + 1 : stop + 1] - series[start].astype(float))
            errors.append(nrmse(squared.mean(axis=0), block_variance(series, start + 1, stop + 1)))
        return np.array(errors)


LABELS, NUMBERS, FORECAST = Labels(), Numbers(), Forecast()


class Model(Protocol):
    """An estimator, as far as the core knows it: a task, and the settings in its table."""

    task: ClassVar[Task]


M = TypeVar("M", bound=Model)


def seeded(model: M) -> M:
    """A checked copy whose random_state is a number, so that all its plans share one seed."""
    values = _checked(model)
    return replace(model, random_state=values["random_state"])  # type: ignore[type-var]


def resolve(model: Model, stages: Stages, seen: Seen = None) -> Plan:
    """The plan for a model on some data, of which its "auto" settings may look at `seen`."""
    values = _checked(model)
    if not (isinstance(values["input_init"], str) and values["input_init"] == "kmeans"):
        values["n_clusters"] = None
    if (values["n_clusters"] or 0) > values["n_reservoir"]:
        raise ValueError(
            f"n_clusters={values['n_clusters']} is more than n_reservoir={values['n_reservoir']}, "
            "but each centroid needs a neuron. Lower n_clusters or raise n_reservoir."
        )
    model.task.decide(values, stages, seen)
    check_washout(values["washout"], stages.data)
    return Plan(task=model.task, seen=seen, **values)


def _checked(model: Any) -> Values:
    values = settings_of(model)
    for name, value in values.items():
        check_setting(name, value)
    if not isinstance(values["random_state"], int | np.integer):
        values["random_state"] = check_random_state(values["random_state"]).randint(2**31)
    return values


def _needs_a_window(values: Values, stages: Stages) -> bool:
    """Single frames of one channel leave nothing to cluster, unless they are taken as they are."""
    learns = isinstance(values["input_init"], str) and bool(values["scaling"])
    return stages.data.n_channels == 1 and learns


def _window_lags(values: Values) -> range:
    return range((values["window"] - 1) * values["dilation"], -1, -values["dilation"])
