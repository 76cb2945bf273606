"""The chain data → scaler → centroids → projection → reservoir, for fits, searches and sliders."""

from __future__ import annotations

import copy
import hashlib
import uuid
from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from ..data.dataset import Dataset
from ..engine import centroids, inputs, states, weights
from ..engine.sequences import Sequences
from .memory import StageCache, require_memory
from .targets import flattened
from .timeline import Timeline

T = TypeVar("T")
Seen = tuple[tuple[int, int], ...] | None
"""The ranges of rows that scaler and centroids may learn from; None for all."""

_SAMPLE_SIZE = 4096


class InputSpec(NamedTuple):
    """The settings that the encoder depends on."""

    scaling: str | None
    lags: tuple[int, ...]
    remove_level: bool
    whitening: float
    seen: Seen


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
    """

    def __init__(
        self,
        X: Any,
        y: Any = None,
        *,
        groups: Any = None,
        unlabelled: Any = None,
        cache: StageCache | None = None,
    ) -> None:
        self.dataset = X if isinstance(X, Dataset) else None
        if self.dataset:
            groups = X.validation_groups if groups is None else groups
            X, y = X.X, X.y if y is None else y
        self.channel_names = channel_names_of(self.dataset or X)
        self.data = Sequences(in_channel_order(X, self.channel_names))
        self.y, self.groups = y, None if groups is False else groups
        self.timeline: Timeline | None = None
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
        data = X.data if isinstance(X, Stages) else Sequences(in_channel_order(X, names))
        if data.n_channels != n_channels:
            raise ValueError(
                f"The training data has {n_channels} channels, but this has {data.n_channels}."
            )
        return data

    def grouped(self, groups: Any) -> Stages:
        """The same data and memory, with other groups or with None."""
        other = copy.copy(self)
        other.groups = groups
        return other

    def remember(self, key: Hashable, compute: Callable[[], T]) -> T:
        return self._cache.get((self._name, key), compute)

    @cached_property
    def per_frame(self) -> bool:
        """Whether each frame has a target of its own."""
        return self.y is not None and flattened(self.y, self.data)[1]

    def rows(self, seen: Seen) -> np.ndarray:
        return np.concatenate([np.arange(*span) for span in seen or [(0, self.data.n_frames)]])

    def sample(self, encoder: inputs.Encoder, seen: Seen) -> np.ndarray:
        """A fixed random sample of the inputs, for estimates of their spread."""
        rows = self.rows(seen)
        size = min(_SAMPLE_SIZE, max(512, 2**19 // encoder.window_size))
        if len(rows) > size:
            rows = np.sort(weights.stream(0, "sample").choice(rows, size, replace=False))
        return encoder.encode(self.data, rows)

    def encoder(self, spec: InputSpec) -> inputs.Encoder:
        def compute() -> inputs.Encoder:
            center, scale = self.remember(
                ("scaler", spec.scaling, spec.seen),
                lambda: inputs.fit_scaler(self.data, self.rows(spec.seen), spec.scaling),
            )
            encoder = inputs.Encoder(center, scale, np.array(spec.lags), spec.remove_level)
            if not spec.whitening:
                return encoder
            require_memory(32 * encoder.window_size**2, "window, or set whitening=0")
            return inputs.whitened(encoder, self.sample(encoder, spec.seen), spec.whitening)

        return self.remember(("encoder", spec), compute)

    def centroids(self, spec: InputSpec, n_clusters: int, seed: int) -> np.ndarray:
        """(K, inputs), or fewer if there are not that many distinct frames."""

        def compute() -> np.ndarray:
            encoder, data = self.encoder(spec), self.with_unlabelled
            rows = np.append(self.rows(spec.seen), np.arange(self.data.n_frames, data.n_frames))
            pool = min(3 * n_clusters, len(rows))
            require_memory(4 * pool * (2 * pool + 4 * encoder.window_size), "n_clusters or window")
            return centroids.fit_centroids(
                lambda picked: encoder.encode(data, picked),
                rows,
                n_clusters,
                weights.stream(seed, "centroids"),
            )

        return self.remember(("centroids", spec, n_clusters, seed), compute)

    def input_layer(self, model: Any) -> InputLayer:
        """The input weights before scaling, for a model whose "auto" settings are resolved."""
        spec, init, seed = model._input_spec, model.input_init, model.random_state
        encoder, n_clusters = self.encoder(spec), model.n_clusters or model.n_reservoir
        if not isinstance(init, str):
            init = np.asarray(init, float)
            source: Hashable = (init.shape, hashlib.sha256(init.tobytes()).digest())
        else:
            source = (init, n_clusters if init == "kmeans" else model.n_reservoir, seed)
        key = (spec, source, model.normalize_centroids)

        def compute() -> InputLayer:
            if not isinstance(init, str):
                means = _given_centroids(init, encoder, model.n_reservoir)
            elif init == "kmeans":
                means = self.centroids(spec, n_clusters, seed)
            else:
                random = weights.random_input_weights(model.n_reservoir, encoder.n_inputs, seed)
                return InputLayer(key, encoder, None, random)
            lengths = np.sqrt(centroids.squared_norms(means))[:, None]
            rows = means / np.maximum(lengths, 1e-30) if model.normalize_centroids else means
            return InputLayer(key, encoder, means, rows)

        layer = self.remember(("input layer", key), compute)
        if isinstance(init, str) and len(layer.weights) < (model.n_clusters or 0):
            raise ValueError(
                f"n_clusters={model.n_clusters} is more than the {len(layer.weights)} distinct "
                "frames in the training data. Lower n_clusters."
            )
        return layer

    def auto_input_scaling(self, model: Any) -> float:
        """The input scaling that gives the drive Win·u a set root mean square."""
        layer = self.input_layer(model)

        def compute() -> float:
            drive = self.sample(layer.encoder, layer.key[0].seen) @ layer.weights.T
            return 1 / (float(np.sqrt(np.mean(np.square(drive, dtype=float)))) or 1)

        return model._auto_drive * self.remember(("auto scaling", layer.key), compute)

    def drive(self, layer: InputLayer) -> states.Drive:
        def compute() -> states.Drive:
            n_bytes = 4 * self.data.n_frames * min(layer.weights.shape)
            require_memory(n_bytes, "n_clusters, window or the number of frames")
            return states.project(self.data, layer.encoder, layer.weights)

        return self.remember(("drive", layer.key), compute)

    def reservoir(self, model: Any) -> tuple[states.Reservoir, InputLayer]:
        n, seed = model.n_reservoir, model.random_state
        layer = self.input_layer(model)
        (sources, strengths), bias, slowness = self.remember(
            ("neurons", n, seed),
            lambda: (
                weights.recurrent_weights(n, seed),
                weights.random_bias(n, seed),
                weights.stream(seed, "leakage").random(n),
            ),
        )
        auto = model.input_scaling == "auto"
        reservoir = states.Reservoir(
            layer.encoder,
            layer.weights,
            self.auto_input_scaling(model) if auto else float(model.input_scaling),
            sources,
            strengths * model.spectral_radius,
            bias * model.bias_scaling,
            model.leakage / model.leakage_spread**slowness,
            bool(getattr(model, "bidirectional", False)),
        )
        return reservoir, layer


class InputLayer(NamedTuple):
    key: tuple[Any, ...]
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


def channel_names_of(X: Any) -> list[str] | None:
    if isinstance(X, Dataset):
        return X.channel_names
    first = X[0] if isinstance(X, list | tuple) and X else None
    if isinstance(first, pd.DataFrame) and all(isinstance(name, str) for name in first.columns):
        return list(first.columns)
    return None


def in_channel_order(X: Any, names: list[str] | None) -> Any:
    """The sequences of `X`, with the columns called `names` where `X` names its columns."""
    sequences = X.X if isinstance(X, Dataset) else X
    if names is None or channel_names_of(X) is None:
        return sequences

    def ordered(sequence: Any) -> Any:
        own = X.channel_names if isinstance(X, Dataset) else channel_names_of([sequence])
        if own is None or own == names:
            return sequence
        if missing := [name for name in names if name not in own]:
            raise ValueError(f"The data lacks the channels {missing}. It has {own}.")
        columns = [own.index(name) for name in names]
        return getattr(sequence, "iloc", sequence)[:, columns]

    return [ordered(sequence) for sequence in sequences]
