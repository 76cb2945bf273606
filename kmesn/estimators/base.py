"""What all estimators have in common. They store settings, and keep what a plan has learnt."""

from __future__ import annotations

import textwrap
from dataclasses import dataclass
from inspect import cleandoc
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, TransformerTags
from sklearn.utils.validation import check_is_fitted

from ..core.checks import check_washout
from ..core.plan import Plan
from ..core.readouts import Run
from ..core.settings import SETTINGS, Settings, names_in, settings_of
from ..core.stages import Stages
from ..core.tasks import Task, resolve
from ..core.validation import Readout, train
from ..data.dataset import Dataset
from ..engine import states
from ..engine.threads import engine_threads
from ..engine.weights import as_matrix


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

    task: ClassVar[Task]

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if "task" in vars(cls):  # help() shows all settings in one place
            lines = ["Parameters", "----------"]
            for name in names_in(cls.task.table):
                lines.append(f"{name} : {SETTINGS[name].bound}")
                lines.append(textwrap.indent(textwrap.fill(SETTINGS[name].help, 90), "    "))
            parts = cls.__doc__ or "", "\n".join(["", *lines]), ESN.__doc__ or ""
            cls.__doc__ = "\n\n".join(map(cleandoc, parts))

    def transform(self, X: Any) -> Any:
        """The states r[n]: a (time, n_reservoir) array for each sequence.

        A bidirectional model appends the states of its backward run. `ESNFeatures` gives one row
        for each sequence instead.
        """
        with engine_threads():
            run = self._run_on(X)
            found = run.data.split(run.per_frame(lambda r: r, run.reservoir.n_states))
        if getattr(self, "_sklearn_output_config", {}).get("transform") == "pandas":
            return [pd.DataFrame(r, columns=self.get_feature_names_out()) for r in found]
        return found

    def fit_transform(self, X: Any, y: Any = None, **fit_params: Any) -> Any:
        return self.fit(X, y, **fit_params).transform(X)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The names of the columns that `transform` gives."""
        check_is_fitted(self)
        ways = ("", "_backward")[: 1 + self.reservoir_.bidirectional]
        return np.array([f"neuron{n}{way}" for way in ways for n in range(len(self.bias_))], object)

    def set_output(self, *, transform: str | None = None) -> Self:
        """With "pandas", `transform` gives a DataFrame for each sequence."""
        if transform not in (None, "default", "pandas"):
            raise ValueError(f'transform must be "default" or "pandas", not {transform!r}.')
        if transform:
            self._sklearn_output_config = {"transform": transform}  # the name that `clone` keeps
        return self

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
        settings = settings_of(self)
        if unknown := changes.keys() - settings.keys():
            raise ValueError(f"{type(self).__name__} has no setting {min(unknown)!r}.")
        return type(self)(**settings | changes)

    def fit(self, X: Any, y: Any = None, unlabelled: Any = None) -> Self:
        """Learn the scaler, the centroids and the readout.

        Parameters
        ----------
        X : list of (time, channels) arrays, (sequences, time, channels) array, Dataset or Stages
        y : one target for each sequence, or one array of targets for each sequence
        unlabelled : more sequences, from which only K-Means learns
        """
        stages = self.task.stages(X, y, unlabelled=unlabelled)
        return self.adopt(train(resolve(self, stages), stages), stages)

    def adopt(self, readout: Readout, stages: Stages) -> Self:
        """Become the fitted model with this readout. Nothing changes before this point, so a
        failed fit leaves the last one usable."""
        self._take_reservoir(readout.plan, stages)
        self.output_weights_, self.settings_["alpha"] = readout.weights, readout.alpha
        for outdated in ("cv_results_", "search_results_"):
            self.__dict__.pop(outdated, None)
        return self

    def _take_reservoir(self, plan: Plan, stages: Stages) -> None:
        with engine_threads():
            self.reservoir_, layer = stages.reservoir(plan), stages.input_layer(plan)
            centroids = layer.centroids
            self.centroids_ = None if centroids is None else layer.encoder.decode(centroids)
        self.n_features_in_, self.channel_names_ = stages.data.n_channels, stages.channel_names
        self.source_, self.given_settings_ = _described(stages.dataset), settings_of(self)
        self.settings_: dict[str, Any] = plan.settings | {
            "input_scaling": self.reservoir_.input_scaling
        }

    def _run_on(self, X: Any, washout: int = 0) -> Run:
        check_is_fitted(self)
        data = Stages.like_training_data(X, self.channel_names_, self.n_features_in_)
        check_washout(washout, data)
        reservoir = self.reservoir_
        drive = states.project(data, reservoir.encoder, reservoir.input_weights)
        return Run(reservoir, data, drive, washout)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        tags.transformer_tags = TransformerTags(preserves_dtype=[])
        return tags


def _described(dataset: Dataset | None) -> dict[str, Any]:
    if dataset is None:
        return {}
    return {
        "target": dataset.target_name,
        "frame_shape": dataset.frame_shape and list(dataset.frame_shape),
        "class_names": {str(label): name for label, name in dataset.class_names.items()},
    }
