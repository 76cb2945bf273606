"""ESNForecaster: trained one step ahead, then fed its own predictions."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ..core.checks import as_one_sequence
from ..core.closed_loop import closed_loop
from ..core.memory import require_memory
from ..core.readouts import Run, prediction_nrmse
from ..core.settings import ForecastSettings
from ..core.stages import Stages
from ..core.tasks import FORECAST
from ..core.validation import Readout
from ..engine.threads import engine_threads
from .base import ESN

MAX_HORIZON = 1_000_000


@dataclass(kw_only=True, eq=False, repr=False)
class ESNForecaster(ESN, ForecastSettings):
    """An Echo State Network that continues a series.

    The readout maps [state; input; 1] to the next value. A series is a (time,) or
    (time, channels) array, a pandas Series or DataFrame, or a Dataset.
    """

    task = FORECAST
    spectral_radius: float = 0.6  # a short memory stays stable in the closed loop

    def fit(self, series: Any, y: None = None, unlabelled: Any = None) -> Self:
        """Learn to predict each value of `series` from those before it."""
        return super().fit(series, y, unlabelled)

    def predict(self, horizon: int, history: Any = None) -> Any:
        """The `horizon` values after the training series, or after another series `history`.

        The result is shaped like that series; a pandas one comes back with its index continued.
        """
        check_is_fitted(self)
        if not isinstance(horizon, Integral) or not 1 <= horizon <= MAX_HORIZON:
            raise ValueError(f"horizon must be a whole number from 1 to {MAX_HORIZON:,}.")
        with engine_threads():
            state, recent, timeline = self.last_state_, self.recent_, self.timeline_
            if history is not None:
                sequences, timeline = as_one_sequence(history)
                run = self._run_on(sequences)
                if run.data.n_frames < len(recent):
                    raise ValueError(f"history needs at least {len(recent)} steps for this model.")
                state, recent = _ending(run)
                timeline = timeline.with_columns(self.channel_names_)
            require_memory(24 * horizon * self.n_features_in_, "horizon")
            readout = self.output_weights_[None]
            values = closed_loop(self.reservoir_, readout, state[None], recent[None], horizon)
        return timeline.continued(values[0])

    def error(self, future: Any, y: None = None) -> float:
        """NRMSE against the values that really followed the training series."""
        true = self.like_training_series(future)
        return prediction_nrmse(true, np.asarray(self.predict(len(true))))

    def score(self, future: Any, y: None = None, sample_weight: None = None) -> float:
        """Minus the NRMSE, so that higher is better."""
        if sample_weight is not None:
            raise ValueError("A forecast is scored without sample_weight.")
        return -self.error(future)

    def transform(self, series: Any) -> Any:
        """The states while the true series is fed in, as a list of one (time, N) array."""
        return super().transform(as_one_sequence(series)[0])

    def like_training_series(self, series: Any) -> np.ndarray:
        """(time, channels): another series, checked and with its channels in the model's order."""
        check_is_fitted(self)
        sequences, names = as_one_sequence(series)[0], self.channel_names_
        return Stages.like_training_data(sequences, names, self.n_features_in_).arrays[0]

    def adopt(self, readout: Readout, stages: Stages) -> Self:
        (series,) = stages.data.arrays
        self.last_state_: Any = readout.last_state
        self.recent_ = series[-1 - readout.plan.lags[0] :].astype(float)
        self.timeline_ = stages.timeline or as_one_sequence(stages.dataset or [series])[1]
        return super().adopt(readout, stages)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.one_d_array, tags.input_tags.three_d_array = True, False
        return tags


def _ending(run: Run) -> tuple[np.ndarray, np.ndarray]:
    for block in run.blocks():
        state = block.states[-1].copy()
    return state, run.data.arrays[0][-1 - run.reservoir.encoder.lags[0] :].astype(float)
