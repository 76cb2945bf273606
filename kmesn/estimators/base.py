"""What the classifier, the regressor and the forecaster have in common."""

from __future__ import annotations

from contextlib import AbstractContextManager
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from ..data.dataset import Dataset
from ..engine import states
from ..engine.sequences import Sequences
from ..engine.threads import engine_threads
from ..engine.weights import as_matrix
from .folds import Folds
from .readouts import FoldFits, Run
from .settings import Settings, check_setting
from .stages import InputSpec, Seen, Stages


@dataclass(kw_only=True, eq=False, repr=False)
class ESN(Settings, BaseEstimator):
    """
    Attributes
    ----------
    centroids_ : (K, window × channels) array or None
        In the data's own units. None for the basic ESN.
    input_weights_, recurrent_weights_, bias_ : (N, inputs), (N, N) and (N,) arrays
        As Eq. 1 uses them, with their scalings applied.
    output_weights_ : (features + 1, outputs) array
        The readout, with the intercept in the last row.
    settings_ : dict
        The settings as they were used, with each "auto" replaced by its value.
    channel_names_ : list of str or None
    source_ : dict
        After training on a Dataset: its `target`, `frame_shape` and `class_names`.
    """

    _auto_drive = 1.0

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if not cls.__name__.startswith("_"):  # help() shows all settings in one place
            parts = [c.__doc__ or "" for c in cls.__mro__ if issubclass(c, Settings)]
            cls.__doc__ = "\n".join([parts[0], parts[-1], *parts[1:-1]])

    def transform(self, X: Any) -> list[np.ndarray]:
        """The states r[n]: a (time, n_reservoir) array for each sequence.

        A bidirectional model appends the states of its backward run.
        """
        with engine_threads():
            run = self._run_on(X)
            return run.data.split(run.per_frame(lambda r: r, run.reservoir.n_states))

    @property
    def input_weights_(self) -> np.ndarray:
        fed = self.reservoir_.input_weights.astype(float) * self.reservoir_.input_scaling
        return np.pad(fed, [(0, len(self.bias_) - len(fed)), (0, 0)])

    @property
    def recurrent_weights_(self) -> np.ndarray:
        return as_matrix(self.reservoir_.sources, self.reservoir_.strengths, len(self.bias_))

    @property
    def bias_(self) -> np.ndarray:
        return self.reservoir_.bias

    def variant(self, **changes: Any) -> Self:
        """An unfitted copy with some settings changed."""
        settings = self._params()
        if unknown := changes.keys() - settings.keys():
            raise ValueError(f"{type(self).__name__} has no setting {min(unknown)!r}.")
        return type(self)(**settings | changes)

    # What follows is for kmesn.selection, which fits by way of folds.

    def _params(self) -> dict[str, Any]:
        """`get_params`, without its slow look at the signature."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def _stages(self, X: Any, y: Any = None, **extras: Any) -> Stages:
        return Stages.of(X, y, **extras)

    def _seeded(self) -> Self:
        """A checked copy whose random_state is a number."""
        for name, value in self._params().items():
            check_setting(name, value)
        if isinstance(self.random_state, int | np.integer):
            return self.variant()
        return self.variant(random_state=check_random_state(self.random_state).randint(2**31))

    def _resolved(self, stages: Stages, seen: Seen = None) -> Self:
        """A copy of a seeded model, with the "auto" settings that shape the input decided."""
        model = self.variant()
        if not model._uses_kmeans:
            model.n_clusters = None
        if (model.n_clusters or 0) > model.n_reservoir:
            raise ValueError(
                f"n_clusters={model.n_clusters} is more than n_reservoir={model.n_reservoir}, but "
                "each centroid needs a neuron. Lower n_clusters or raise n_reservoir."
            )
        model._input_spec = model._resolve_inputs(stages, seen)
        model._check_washout(stages)
        return model

    def _check_washout(self, stages: Stages) -> None:
        _check_washout(self.washout, stages.data)

    @property
    def _uses_kmeans(self) -> bool:
        return isinstance(self.input_init, str) and self.input_init == "kmeans"

    def _resolve_inputs(self, stages: Stages, seen: Seen) -> InputSpec:
        raise NotImplementedError

    def _fit_folds(
        self, stages: Stages, folds: Folds, alphas: np.ndarray, keep_outputs: bool = False
    ) -> FoldFits:
        raise NotImplementedError

    def _has_one_channel(self, stages: Stages) -> bool:
        """Single frames of one channel leave nothing to cluster, so "auto" takes a window, unless
        the input is to be taken as it is."""
        return (
            stages.data.n_channels == 1 and isinstance(self.input_init, str) and bool(self.scaling)
        )

    def _window_lags(self) -> range:
        return range((self.window - 1) * self.dilation, -1, -self.dilation)

    def _alphas(self) -> np.ndarray:
        return np.array([np.nan if self.alpha == "auto" else self.alpha], float)

    def _run(self, stages: Stages) -> Run:
        reservoir, layer = stages.reservoir(self)
        return Run(reservoir, stages.data, stages.drive(layer), self.washout)

    def _threads(self, data: Sequences) -> AbstractContextManager[int]:
        """Handing work to a second thread costs more than a small job takes."""
        small = data.n_frames * (self.n_reservoir + data.n_channels) < 400_000
        return engine_threads(1 if small and self.n_reservoir <= 100 else None)

    def _fit(self, stages: Stages) -> Self:
        model = self._seeded()
        with model._threads(stages.data):
            model = model._resolved(stages)
            fits = model._fit_folds(stages, Folds.whole(stages.data), model._alphas())
            return self._adopt(model, stages, fits.weights[0, 0], fits.alphas[0, 0])

    def _adopt(self, model: Self, stages: Stages, weights: np.ndarray, alpha: float) -> Self:
        """Become the resolved `model` with this readout. Nothing changes before this point, so a
        failed fit leaves the last one usable."""
        self.reservoir_, layer = stages.reservoir(model)
        self.centroids_ = None if layer.centroids is None else layer.encoder.decode(layer.centroids)
        self.output_weights_ = weights.copy()
        self.n_features_in_, self.channel_names_ = stages.data.n_channels, stages.channel_names
        self.source_ = _described(stages.dataset)
        self._fitted_params, self.settings_ = self._params(), model._params()
        self.settings_ |= {"alpha": float(alpha), "input_scaling": self.reservoir_.input_scaling}
        for outdated in ("cv_results_", "search_results_"):
            self.__dict__.pop(outdated, None)
        return self

    def _run_on(self, X: Any, washout: int = 0) -> Run:
        check_is_fitted(self)
        data = Stages.like_training_data(X, self.channel_names_, self.n_features_in_)
        _check_washout(washout, data)
        reservoir = self.reservoir_
        drive = states.project(data, reservoir.encoder, reservoir.input_weights)
        return Run(reservoir, data, drive, washout)


def _described(dataset: Dataset | None) -> dict[str, Any]:
    if dataset is None:
        return {}
    return {
        "target": dataset.target_name,
        "frame_shape": dataset.frame_shape and list(dataset.frame_shape),
        "class_names": {str(label): name for label, name in dataset.class_names.items()},
    }


def _check_washout(washout: int, data: Sequences) -> None:
    shortest = data.lengths.argmin()
    if washout >= data.lengths[shortest]:
        raise ValueError(
            f"washout={washout} leaves nothing of sequence {shortest}, which has "
            f"{data.lengths[shortest]} frames. Lower washout."
        )
