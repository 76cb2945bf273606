"""ESNClassifier and ESNRegressor: a target for each frame, or for each sequence."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from ..data.dataset import Dataset
from ..engine import ridge
from ..engine.sequences import Sequences
from ..engine.threads import engine_threads
from .base import ESN
from .folds import Folds
from .readouts import FoldFits, fit_frames, fit_sequences, prediction_nrmse
from .stages import InputSpec, Seen, Stages
from .targets import Targets, class_targets, flattened, numeric_targets, refuse_missing


@dataclass(kw_only=True, eq=False, repr=False)
class _Supervised(ESN):
    """
    Other Parameters
    ----------------
    readout : "auto", "frames", "pooled" or "last"
        "frames" is the paper's: it is trained on every frame, and sums its scores over a sequence.
        "pooled" sees standardised statistics of each sequence's states. "last" sees the last state
        and input. "auto" pools where sequences have one target and more than one frame.
    n_segments : int
        The pooled readout sees the mean state in this many parts of each sequence.
    bidirectional : bool
        Also run backwards, so that each frame's features depend on later frames too.
    whitening : float or "auto"
        From 0 (off) to 1 (full): evens out the 64 leading principal components of the input.
        "auto" is 1 with a window of several frames, and otherwise 0.
    remove_level : bool
        Subtract each input's own mean, such as the brightness of a picture.
    """

    readout: str = "auto"
    n_segments: int = 4
    bidirectional: bool = False
    whitening: Any = "auto"
    remove_level: bool = False

    def fit(self, X: Any, y: Any = None, unlabelled: Any = None) -> Self:
        """Learn the scaler, the centroids and the readout.

        Parameters
        ----------
        X : list of (time, channels) arrays, (sequences, time, channels) array, Dataset or Stages
        y : one target for each sequence, or one array of targets for each sequence
        unlabelled : more sequences, from which only K-Means learns
        """
        return self._fit(self._stages(X, y, unlabelled=unlabelled))

    def _encode_targets(self, y: Any, data: Sequences) -> Targets:
        raise NotImplementedError

    def _targets(self, stages: Stages) -> Targets:
        key = ("targets", isinstance(self, ClassifierMixin))
        return stages.remember(key, lambda: self._encode_targets(stages.y, stages.data))

    def _resolve_inputs(self, stages: Stages, seen: Seen) -> InputSpec:
        data, per_frame = stages.data, stages.per_frame
        if self.readout == "auto":
            one_each = stages.y is not None and not per_frame and data.lengths.max() > 1
            self.readout = "pooled" if one_each else "frames"
        if per_frame and self.readout != "frames":
            raise ValueError(
                f'readout="{self.readout}" gives one answer for each sequence, but y has a target '
                'for each frame. Use readout="frames".'
            )
        if self.window == "auto":
            self.window = 8 if self.readout == "pooled" and self._has_one_channel(stages) else 1
        if self.whitening == "auto":
            self.whitening = float(self.window > 1)
        if self.remove_level and self.window * data.n_channels == 1:
            raise ValueError("remove_level would leave nothing of one channel. Raise window.")
        lags = tuple(self._window_lags())
        return InputSpec(self.scaling, lags, bool(self.remove_level), self.whitening, seen)

    def _fit_folds(
        self, stages: Stages, folds: Folds, alphas: np.ndarray, keep_outputs: bool = False
    ) -> FoldFits:
        targets = self._targets(stages)
        if folds.over_time and folds.causal and self.bidirectional:
            raise ValueError(
                "A bidirectional reservoir looks ahead in time, which this validation scheme rules "
                "out. Set bidirectional=False, or use KFold."
            )
        if folds.leave_one_out and self.readout == "frames":
            raise ValueError('cv="loo" needs readout="pooled" or "last".')
        run = self._run(stages)
        if self.readout == "frames":
            fits = fit_frames(run, targets, folds, alphas, keep_outputs)
        else:
            features = run.sequence_features(self.readout, self.n_segments)
            fits = fit_sequences(features, targets, folds, alphas, self.readout == "pooled")
        fits.weights[:, :, -1] += targets.origin
        fits.outputs = [(samples, outputs + targets.origin) for samples, outputs in fits.outputs]
        return fits

    def _adopt(self, model: Self, stages: Stages, weights: np.ndarray, alpha: float) -> Self:
        targets = self._targets(stages)
        self.per_frame_, self._flat = targets.per_frame, targets.flat
        if targets.classes is not None:
            self.classes_ = targets.classes
        return super()._adopt(model, stages, weights, alpha)

    def _outputs(self, X: Any) -> tuple[np.ndarray, Sequences]:
        """(samples, outputs). The frame readout's outputs are averaged over a sequence."""
        check_is_fitted(self)
        weights, settings = self.output_weights_[None], self.settings_
        with engine_threads():
            run = self._run_on(X, 0 if self.per_frame_ else settings["washout"])
            if self.per_frame_:
                outputs = run.per_frame(lambda r: ridge.apply(r, weights)[:, 0], weights.shape[2])
            else:
                features = run.sequence_features(settings["readout"], settings["n_segments"])
                outputs = ridge.apply(features, weights)[:, 0]
        return outputs, run.data

    def _answers(self, outputs: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _shaped(self, per_sample: np.ndarray, data: Sequences) -> Any:
        return data.split(per_sample) if self.per_frame_ else per_sample

    def predict(self, X: Any) -> Any:
        """Answers shaped like the training targets: an array, or an array for each sequence."""
        outputs, data = self._outputs(X)
        return self._shaped(self._answers(outputs), data)

    def _true_and_predicted(self, X: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
        outputs, data = self._outputs(X)
        if y is None and isinstance(X, Dataset | Stages):
            y = X.y
        true, per_frame = flattened(y, data)
        refuse_missing(true, data, per_frame)
        predicted = self._answers(outputs)
        if true.size != predicted.size:
            unit = "frame" if self.per_frame_ else "sequence"
            raise ValueError(f"y must be shaped as in training, with a target for each {unit}.")
        scored = data.step_of >= self.settings_["washout"] if per_frame else slice(None)
        true = true.reshape(predicted.shape)[scored]
        if not len(true):
            raise ValueError(f"washout={self.settings_['washout']} leaves no frame to score.")
        return true, predicted[scored]


@dataclass(kw_only=True, eq=False, repr=False)
class ESNClassifier(ClassifierMixin, _Supervised):
    """An Echo State Network that labels sequences, or each of their frames.

    r[n] = (1 - λ) r[n-1] + λ tanh(Win u[n] + Wres r[n-1] + b), where the rows of Win are K-Means
    centroids of the input. A ridge readout maps the states to one-hot labels.
    """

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

    def score(self, X: Any, y: Any = None) -> float:
        """The share of sequences, or of frames after the washout, that are labelled correctly."""
        true, predicted = self._true_and_predicted(X, y)
        if isinstance(true[0], str) != isinstance(predicted[0], str):  # "1" never equals 1
            raise ValueError(
                f"y has labels such as {true[:1].tolist()}, but the model learnt "
                f"{self.classes_[:5].tolist()}. Give both as text, or both as numbers."
            )
        return float(np.mean(true == predicted))

    def error(self, X: Any, y: Any = None) -> float:
        """The classification or frame error rate, from 0 to 1."""
        return 1 - self.score(X, y)

    def _encode_targets(self, y: Any, data: Sequences) -> Targets:
        return class_targets(y, data)

    def _answers(self, outputs: np.ndarray) -> np.ndarray:
        return self.classes_[outputs.argmax(axis=1)]


@dataclass(kw_only=True, eq=False, repr=False)
class ESNRegressor(RegressorMixin, _Supervised):
    """An Echo State Network that predicts numbers, for each sequence or for each frame.

    `y` is (sequences,), a (sequences, outputs) array, or a (time,) or (time, outputs) array for
    each sequence. Rows that are exactly as long as their sequences count as one target a frame.
    """

    def score(self, X: Any, y: Any = None) -> float:
        """R², over sequences or over frames after the washout."""
        from sklearn.metrics import r2_score  # slow to import

        return float(r2_score(*self._true_and_predicted(X, y)))

    def error(self, X: Any, y: Any = None) -> float:
        """NRMSE: the root mean squared error over the standard deviation of `y`."""
        return prediction_nrmse(*self._true_and_predicted(X, y))

    def _encode_targets(self, y: Any, data: Sequences) -> Targets:
        return numeric_targets(y, data)

    def _answers(self, outputs: np.ndarray) -> np.ndarray:
        return outputs[:, 0] if self._flat else outputs
