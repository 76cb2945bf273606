"""ESNClassifier and ESNRegressor: a target for each frame, or for each sequence."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ..core.readouts import prediction_nrmse
from ..core.settings import SupervisedSettings
from ..core.stages import Stages
from ..core.targets import flattened, refuse_missing
from ..core.tasks import LABELS, NUMBERS
from ..core.validation import Readout
from ..data.dataset import Dataset
from ..engine import ridge
from ..engine.sequences import Sequences
from ..engine.threads import engine_threads
from .base import ESN


@dataclass(kw_only=True, eq=False, repr=False)
class _Supervised(ESN, SupervisedSettings):
    def adopt(self, readout: Readout, stages: Stages) -> Self:
        targets = self.task.targets(stages)
        self.per_frame_, self.flat_ = targets.per_frame, targets.flat
        if targets.classes is not None:
            self.classes_ = targets.classes
        return super().adopt(readout, stages)

    def predict(self, X: Any) -> Any:
        """Answers shaped like the training targets: an array, or an array for each sequence."""
        return self._shaped(*self._answers(X))

    def _outputs(self, X: Any, best_only: bool = False) -> tuple[np.ndarray, Sequences]:
        """(samples, outputs), or (samples, 1) with the number of the highest, which takes far less
        memory. The frame readout's outputs are averaged over a sequence."""
        check_is_fitted(self)
        weights, settings = self.output_weights_[None], self.settings_

        def read_out(features: np.ndarray) -> np.ndarray:
            outputs = ridge.apply(features, weights)[:, 0]
            return outputs.argmax(axis=1, keepdims=True) if best_only else outputs

        with engine_threads():
            run, n = (
                self._run_on(X, 0 if self.per_frame_ else settings["washout"]),
                weights.shape[2],
            )
            if self.per_frame_:
                return run.per_frame(read_out, 1 if best_only else n, n), run.data
            features = run.sequence_features(settings["readout"], settings["n_segments"])
            return read_out(features), run.data

    def _answers(self, X: Any) -> tuple[np.ndarray, Sequences]:
        raise NotImplementedError

    def _shaped(self, per_sample: np.ndarray, data: Sequences) -> Any:
        return data.split(per_sample) if self.per_frame_ else per_sample

    def _scored(self, X: Any, y: Any, weights: Any = None) -> tuple[np.ndarray, np.ndarray, Any]:
        """The true values, the answers, and their weights if each sequence has one."""
        predicted, data = self._answers(X)
        if y is None and isinstance(X, Dataset | Stages):
            y = X.y
        true, per_frame = flattened(y, data)
        refuse_missing(true, data, per_frame)
        if true.size != predicted.size:
            unit = "frame" if self.per_frame_ else "sequence"
            raise ValueError(f"y must be shaped as in training, with a target for each {unit}.")
        scored = data.step_of >= self.settings_["washout"] if per_frame else slice(None)
        true = true.reshape(predicted.shape)[scored]
        if not len(true):
            raise ValueError(f"washout={self.settings_['washout']} leaves no frame to score.")
        if weights is not None:
            if np.shape(weights) != (len(data),):
                raise ValueError(
                    f"sample_weight needs one number for each of {len(data)} sequences."
                )
            weights = np.asarray(weights, float)[data.sequence_of[scored] if per_frame else scored]
        return true, predicted[scored], weights


@dataclass(kw_only=True, eq=False, repr=False)
class ESNClassifier(ClassifierMixin, _Supervised):
    """An Echo State Network that labels sequences, or each of their frames.

    r[n] = (1 - λ) r[n-1] + λ tanh(Win u[n] + Wres r[n-1] + b), where the rows of Win are K-Means
    centroids of the input. A ridge readout maps the states to one-hot labels.
    """

    task = LABELS

    def decision_function(self, X: Any) -> Any:
        """Class scores: (sequences, classes), or a (time, classes) array for each sequence.

        As everywhere in scikit-learn, two classes give one score, positive for ``classes_[1]``.
        """
        outputs, data = self._outputs(X)
        if self.settings_["readout"] == "frames" and not self.per_frame_:
            outputs *= (data.lengths - self.settings_["washout"])[:, None]
        binary = len(self.classes_) == 2
        return self._shaped(outputs[:, 1] - outputs[:, 0] if binary else outputs, data)

    def predict_proba(self, X: Any) -> Any:
        """The scores, cut at 0 and scaled to sum to 1. They are not calibrated."""
        outputs, data = self._outputs(X)
        shares = np.maximum(outputs, 1e-12)
        return self._shaped(shares / shares.sum(axis=1, keepdims=True), data)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """The share of sequences, or of frames after the washout, that are labelled correctly."""
        true, predicted, weights = self._scored(X, y, sample_weight)
        if isinstance(true[0], str) != isinstance(predicted[0], str):  # "1" never equals 1
            raise ValueError(
                f"y has labels such as {true[:1].tolist()}, but the model learnt "
                f"{self.classes_[:5].tolist()}. Give both as text, or both as numbers."
            )
        return float(np.average(true == predicted, weights=weights))

    def error(self, X: Any, y: Any = None) -> float:
        """The classification or frame error rate, from 0 to 1."""
        return 1 - self.score(X, y)

    def _answers(self, X: Any) -> tuple[np.ndarray, Sequences]:
        best, data = self._outputs(X, best_only=True)
        return self.classes_[best[:, 0].astype(int)], data


@dataclass(kw_only=True, eq=False, repr=False)
class ESNRegressor(RegressorMixin, _Supervised):
    """An Echo State Network that predicts numbers, for each sequence or for each frame.

    `y` is (sequences,), a (sequences, outputs) array, or a (time,) or (time, outputs) array for
    each sequence. Rows that are exactly as long as their sequences count as one target a frame.
    """

    task = NUMBERS

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """R², over sequences or over frames after the washout."""
        from sklearn.metrics import r2_score  # slow to import

        true, predicted, weights = self._scored(X, y, sample_weight)
        return float(r2_score(true, predicted, sample_weight=weights))

    def error(self, X: Any, y: Any = None) -> float:
        """NRMSE: the root mean squared error over the standard deviation of `y`."""
        return prediction_nrmse(*self._scored(X, y)[:2])

    def _answers(self, X: Any) -> tuple[np.ndarray, Sequences]:
        outputs, data = self._outputs(X)
        return outputs[:, 0] if self.flat_ else outputs, data

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags
