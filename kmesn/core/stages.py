"""The chain data → scaler → centroids → projection → reservoir, for fits, searches and sliders."""

from __future__ import annotations

import copy
import uuid
from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from ..data.dataset import Dataset
from ..engine import centroids, inputs, states, weights
from ..engine.sequences import Sequences
from .checks import channel_names_of, checked_sequences
from .memory import StageCache, require_memory
from .plan import Plan, Seen
from .readouts import Run
from .targets import flattened
from .timeline import Timeline

T = TypeVar("T")

_SAMPLE_SIZE = 4096


class Stages:
    """Training data, with a memory of what has been computed from it.

    Pass it in place of `X` and `y` to `fit`, `cross_validate`, `elbow` or a search. Each stage is
    kept under the settings that it depends on, so a changed setting recomputes only later stages.
    Don't change the arrays while it is in use.

    Parameters
    ----------
    X : list of (time, channels) arrays, or a Dataset
    y : one target, or one array of targets, for each sequence
    groups : (sequences,) array or False
        Sequences of one group, such as a person, are validated together. A Dataset brings its
        own, unless this is False.
    unlabelled : list of (time, channels) arrays
        More data for K-Means alone.
    cache : StageCache
        Shares one memory bound between several data sets.
    timeline
        How the index of a series goes on. A forecaster gives it.
    """

    def __init__(
        self,
        X: Any,
        y: Any = None,
        *,
        groups: Any = None,
        unlabelled: Any = None,
        cache: StageCache | None = None,
        timeline: Timeline | None = None,
    ) -> None:
        self.dataset = X if isinstance(X, Dataset) else None
        if self.dataset:
            groups = X.validation_groups if groups is None else groups
            X, y = X.X, X.y if y is None else y
        self.channel_names = channel_names_of(self.dataset or X)
        self.data = checked_sequences(X, self.channel_names)
        self.y, self.groups = y, None if groups is False else groups
        self.timeline = timeline
        self.with_unlabelled = self.data
        if unlabelled is not None:
            extra = self.like_training_data(unlabelled, self.channel_names, self.data.n_channels)
            self.with_unlabelled = Sequences(self.data.arrays + extra.arrays)
        self._cache, self._name = cache or StageCache(2**32), uuid.uuid4().int

    @classmethod
    def of(cls, X: Any, y: Any = None, **extras: Any) -> Stages:
        if not isinstance(X, Stages):
            return cls(X, y, **extras)
        if y is not None or any(extra is not None for extra in extras.values()):
            raise ValueError("X is a Stages object, so give y, groups and unlabelled to Stages().")
        return X

    @staticmethod
    def like_training_data(X: Any, names: list[str] | None, n_channels: int) -> Sequences:
        """Further data, with its channels matched by name where it has names."""
        if isinstance(X, Stages) and names and X.channel_names not in (None, names):
            X = [pd.DataFrame(array, columns=X.channel_names) for array in X.data.arrays]
        data = X.data if isinstance(X, Stages) else checked_sequences(X, names)
        if data.n_channels != n_channels:
            raise ValueError(
                f"The training data has {n_channels} channels, but this has {data.n_channels}."
            )
        return data

    def grouped(self, groups: Any) -> Stages:
        """The same data and memory, with other groups or with None."""
        other = copy.copy(self)
        other.groups = groups
        vars(other).pop("groups_key", None)
        return other

    def remember(self, key: Hashable, compute: Callable[[], T]) -> T:
        return self._cache.get((self._name, key), compute)

    @cached_property
    def per_frame(self) -> bool:
        """Whether each frame has a target of its own."""
        return self.y is not None and flattened(self.y, self.data)[1]

    @cached_property
    def groups_key(self) -> bytes | None:
        return None if self.groups is None else pd.factorize(np.ravel(self.groups))[0].tobytes()

    def rows(self, seen: Seen) -> np.ndarray:
        return np.concatenate([np.arange(*span) for span in seen or [(0, self.data.n_frames)]])

    def sample(self, encoder: inputs.Encoder, seen: Seen) -> np.ndarray:
        """A fixed random sample of the inputs, for estimates of their spread."""
        rows = self.rows(seen)
        size = min(_SAMPLE_SIZE, max(512, 2**19 // encoder.window_size))
        if len(rows) > size:
            rows = np.sort(weights.stream(0, "sample").choice(rows, size, replace=False))
        return encoder.encode(self.data, rows)

    def encoder(self, plan: Plan) -> inputs.Encoder:
        def fit_scaler() -> tuple[np.ndarray, np.ndarray]:
            center, scale = inputs.fit_scaler(self.data, self.rows(plan.seen), plan.scaling)
            if not np.isfinite(scale).all():
                raise ValueError("X holds values that are too large to scale. Use smaller units.")
            return center, scale

        def compute() -> inputs.Encoder:
            center, scale = self.remember(("scaler", plan.scaling, plan.seen), fit_scaler)
            encoder = inputs.Encoder(center, scale, np.array(plan.lags), bool(plan.remove_level))
            if not plan.whitening:
                return encoder
            require_memory(32 * encoder.window_size**2, "window, or set whitening=0")
            return inputs.whitened(encoder, self.sample(encoder, plan.seen), plan.whitening)

        return self.remember(plan.key("encoder"), compute)

    def centroids(self, plan: Plan) -> np.ndarray:
        """(K, inputs), or fewer if there are not that many distinct frames."""

        def compute() -> np.ndarray:
            encoder, data = self.encoder(plan), self.with_unlabelled
            rows = np.append(self.rows(plan.seen), np.arange(self.data.n_frames, data.n_frames))
            pool = min(3 * plan.n_fed, len(rows))
            require_memory(4 * pool * (2 * pool + 4 * encoder.window_size), "n_clusters or window")
            return centroids.fit_centroids(
                lambda picked: encoder.encode(data, picked),
                rows,
                plan.n_fed,
                weights.stream(plan.random_state, "centroids"),
            )

        return self.remember(plan.key("centroids"), compute)

    def input_layer(self, plan: Plan) -> InputLayer:
        """The input weights, before they are scaled."""

        def compute() -> InputLayer:
            encoder = self.encoder(plan)
            if plan.uses_kmeans:
                means = self.centroids(plan)
            elif isinstance(plan.input_init, str):
                random = weights.random_input_weights(
                    plan.n_fed, encoder.n_inputs, plan.random_state
                )
                return InputLayer(encoder, None, random)
            else:
                means = _given_centroids(np.asarray(plan.input_init, float), encoder, plan.n_fed)
            lengths = np.sqrt(centroids.squared_norms(means))[:, None]
            rows = means / np.maximum(lengths, 1e-30) if plan.normalize_centroids else means
            return InputLayer(encoder, means, rows)

        layer = self.remember(plan.key("input weights"), compute)
        if len(layer.weights) < (plan.n_clusters or 0):
            raise ValueError(
                f"n_clusters={plan.n_clusters} is more than the {len(layer.weights)} distinct "
                "frames in the training data. Lower n_clusters."
            )
        return layer

    def auto_input_scaling(self, plan: Plan) -> float:
        """The input scaling that gives the drive Win·u the task's root mean square."""
        layer = self.input_layer(plan)

        def compute() -> float:
            drive = self.sample(layer.encoder, plan.seen) @ layer.weights.T
            return 1 / (float(np.sqrt(np.mean(np.square(drive, dtype=float)))) or 1)

        return plan.task.auto_drive * self.remember(("unit", plan.key("input weights")), compute)

    def reservoir(self, plan: Plan) -> states.Reservoir:
        n, seed, layer = plan.n_reservoir, plan.random_state, self.input_layer(plan)
        (sources, strengths), bias, slowness = self.remember(
            plan.key("neurons"),
            lambda: (
                weights.recurrent_weights(n, seed),
                weights.random_bias(n, seed),
                weights.stream(seed, "leakage").random(n),
            ),
        )
        scaling = plan.input_scaling
        return states.Reservoir(
            layer.encoder,
            layer.weights,
            self.auto_input_scaling(plan) if scaling == "auto" else float(scaling),
            sources,
            strengths * plan.spectral_radius,
            bias * plan.bias_scaling,
            plan.leakage / plan.leakage_spread**slowness,
            bool(plan.bidirectional),
        )

    def run(self, plan: Plan) -> Run:
        """The reservoir on this data, ready to give its states."""
        reservoir = self.reservoir(plan)

        def project() -> states.Drive:
            n_bytes = 4 * self.data.n_frames * min(reservoir.input_weights.shape)
            require_memory(n_bytes, "n_clusters, window or the number of frames")
            return states.project(self.data, reservoir.encoder, reservoir.input_weights)

        drive = self.remember(("drive", plan.key("input weights")), project)
        return Run(reservoir, self.data, drive, plan.washout)


class InputLayer(NamedTuple):
    encoder: inputs.Encoder
    centroids: np.ndarray | None  # (K, inputs), as the encoder sees them
    weights: np.ndarray  # (fed neurons, inputs)


def _given_centroids(given: np.ndarray, encoder: inputs.Encoder, n_reservoir: int) -> np.ndarray:
    if not (0 < len(given) <= n_reservoir and given.shape[1] == encoder.window_size):
        raise ValueError(
            f"input_init has shape {given.shape}, but needs from 1 to n_reservoir={n_reservoir} "
            f"rows and {encoder.window_size} columns (window × channels)."
        )
    if not np.isfinite(given).all():
        raise ValueError("input_init holds NaN or inf.")
    return encoder.encode_windows(given)
