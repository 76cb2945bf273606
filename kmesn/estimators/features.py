"""ESNFeatures: the reservoir as a step before any other model."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.base import TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ..core.settings import SupervisedSettings
from ..core.tasks import NUMBERS, resolve
from ..data.dataset import Dataset
from ..engine.pooling import STATISTICS
from ..engine.threads import engine_threads
from .base import ESN


@dataclass(kw_only=True, eq=False, repr=False)
class ESNFeatures(TransformerMixin, ESN, SupervisedSettings):
    """One row of features for each sequence: what a classifier's readout would see.

    `readout` chooses pooled statistics of the states ("auto" too), the last state and input, or
    with "frames" the mean state. The features are not standardised, and `alpha` plays no part.
    """

    task = NUMBERS

    def fit(self, X: Any, y: Any = None, unlabelled: Any = None) -> Self:
        """Learn the scaler and the centroids. Targets are not used."""
        X = replace(X, y=None) if isinstance(X, Dataset) else X
        stages = self.task.stages(X, unlabelled=unlabelled)
        readout = "pooled" if self.readout == "auto" else self.readout
        self._take_reservoir(resolve(self.variant(readout=readout), stages), stages)
        return self

    def transform(self, X: Any) -> np.ndarray:
        """(sequences, features)."""
        check_is_fitted(self)
        with engine_threads():
            run = self._run_on(X, self.settings_["washout"])
            return run.sequence_features(self.settings_["readout"], self.settings_["n_segments"])

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The names of the columns that `transform` gives."""
        neurons, readout = ESN.get_feature_names_out(self), self.settings_["readout"]
        means = [f"mean{segment}" for segment in range(self.settings_["n_segments"])]
        kinds = {"pooled": [*STATISTICS, *means], "last": ["last"], "frames": ["mean"]}[readout]
        inputs = range(self.reservoir_.encoder.n_inputs if readout == "last" else 0)
        names = [f"{kind}_{neuron}" for kind in kinds for neuron in neurons]
        return np.array([*names, *(f"last_input{n}" for n in inputs)], object)

    def __sklearn_tags__(self) -> Tags:
        return ESN.__sklearn_tags__(self)  # the mixin would promise that float64 stays float64
