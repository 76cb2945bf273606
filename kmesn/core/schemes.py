"""The validation schemes of Lukoševičius and Uselis, which are also scikit-learn splitters.

A scheme divides *units*: the sequences of a set, their groups, or the steps of one long series.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, replace
from itertools import pairwise
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy.ndimage import maximum_filter1d
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold, StratifiedKFold
from sklearn.utils.metadata_routing import MetadataRequest

Span = tuple[int, int]
Split = tuple[list[Span], list[Span]]


@dataclass(frozen=True)
class Scheme:
    """
    Parameters
    ----------
    n_splits : int
    validation_size : int, float or None
        None gives the k-fold form, with adjacent blocks. A length, or a share of the data, gives
        the k-step form: blocks whose starts are spread evenly, and which may overlap.
    gap : int
        Units between training and validation that neither uses.
    stratify : bool or None
        Spread each class evenly, if each sequence has one label. None does so in KFold and
        SingleSplit. Unless they are shuffled, a gap then lies around each validated sequence.
    shuffle, random_state
        Put the sequences in a seeded random order first.
    over : "auto", "sequences" or "time"
        "auto" divides the time of a single sequence, and otherwise keeps sequences whole.
    """

    n_splits: int = 5
    _: KW_ONLY
    validation_size: float | None = None
    gap: int = 0
    stratify: bool | None = None
    shuffle: bool = False
    random_state: int = 0
    over: str = "auto"

    causal: ClassVar[bool] = True
    _stratifies: ClassVar[bool] = False
    _fewest_splits: ClassVar[int] = 1

    def __post_init__(self) -> None:
        if not isinstance(self.n_splits, Integral) or self.n_splits < self._fewest_splits:
            raise ValueError(
                f"The number of folds (cv, n_splits) must be a whole number of at least "
                f"{self._fewest_splits}, not {self.n_splits!r}."
            )
        if not isinstance(self.gap, Integral) or self.gap < 0:
            raise ValueError(f"gap must be a whole number of at least 0, not {self.gap!r}.")
        if self.over not in ("auto", "sequences", "time"):
            raise ValueError(f'over must be "auto", "sequences" or "time", not {self.over!r}.')

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.n_splits

    def get_metadata_routing(self) -> MetadataRequest:
        """So that scikit-learn routes `groups` here."""
        request: Any = MetadataRequest(owner=type(self).__name__)
        request.split.add_request(param="groups", alias=True)
        return request

    def split(
        self, X: Any, y: Any = None, groups: Any = None
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield each fold's (train, validation) indices into `X`."""
        # The rows of a 2-D X are time steps, which keep their order unless told otherwise.
        steps = self.over == "time" or (self.over == "auto" and _is_one_series(X))
        wanted = self._stratifies and not steps
        classes = (
            _class_numbers(y) if (wanted if self.stratify is None else self.stratify) else None
        )
        if groups is not None and len(groups) != len(X):
            raise ValueError(f"There are {len(X)} sequences, but {len(groups)} groups.")
        unit_of = np.arange(len(X)) if groups is None else pd.factorize(np.asarray(groups))[0]
        if unit_of.min() < 0:
            raise ValueError(f"The group of sequence {unit_of.argmin()} is missing.")
        noun = "groups" if groups is not None else "steps" if steps else "sequences"
        if classes is None or not self.gap or self.shuffle:
            yield from self._split_units(unit_of, classes, noun)
            return
        for train, validation in replace(self, gap=0).split(X, y, groups):
            validated = np.bincount(unit_of[validation], minlength=unit_of.max() + 1) > 0
            near = maximum_filter1d(validated, 2 * min(self.gap, len(validated)) + 1)
            if near[unit_of[train]].all():
                raise self._nothing_to_train_on(len(validated), noun)
            yield train[~near[unit_of[train]]], validation

    def spans(self, n: int, noun: str = "steps") -> list[Split]:
        """Each fold's training and validation (start, stop) ranges among `n` ordered units."""
        first = self._first_validated(n)
        if self.validation_size is None:
            edges = first + np.arange(self.n_splits + 1) * (n - first) // self.n_splits
            blocks, room = list(pairwise(edges.tolist())), n - first
        else:
            size = _length(self.validation_size, n, "validation_size")
            starts = np.linspace(n - size, first, self.n_splits).round().astype(int)[::-1]
            blocks, room = [(a, a + size) for a in starts.tolist()], n - size - first + 1
        if room < self.n_splits:
            raise ValueError(
                f"cv={self!r} does not fit into {n} {noun}. Use fewer folds (cv, n_splits) or "
                "shorter blocks."
            )
        splits = [([s for s in self._train(block, n) if s[0] < s[1]], [block]) for block in blocks]
        if not all(train for train, _ in splits):
            raise self._nothing_to_train_on(n, noun)
        return splits

    def _nothing_to_train_on(self, n: int, noun: str) -> ValueError:
        return ValueError(
            f"cv={self!r} leaves a fold none of the {n} {noun} to train on. Use a smaller gap or "
            "shorter blocks."
        )

    def _split_units(
        self, unit_of: np.ndarray, classes: np.ndarray | None, noun: str
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        n = unit_of.max() + 1
        order = np.arange(n)
        if self.shuffle:
            order = np.random.default_rng(self.random_state).permutation(n)
        if classes is not None:  # by how far through its own class each unit is
            labels = pd.Series(classes[np.unique(unit_of, return_index=True)[1]][order])
            progress = (labels.groupby(labels).cumcount() + 0.5) / labels.map(labels.value_counts())
            order = order[np.argsort(progress.to_numpy(), kind="stable")]
        place = np.argsort(order)[unit_of]
        for train, validation in self.spans(n, noun):
            yield np.flatnonzero(within(place, train)), np.flatnonzero(within(place, validation))

    def _first_validated(self, n: int) -> int:
        return 0

    def _train(self, block: Span, n: int) -> list[Span]:
        return [(0, block[0] - self.gap)]

    def __repr__(self) -> str:
        changed = [f"{k}={v!r}" for k, v in vars(self).items() if v != getattr(type(self), k)]
        if not isinstance(self, SingleSplit):
            changed = [str(self.n_splits), *(c for c in changed if not c.startswith("n_splits"))]
        return f"{type(self).__name__}({', '.join(changed)})"


@dataclass(frozen=True, repr=False)
class KFold(Scheme):
    """Validate on each block, and train on all that lies before and after it. See `Scheme`."""

    causal = False
    _stratifies = True
    _fewest_splits = 2

    def _train(self, block: Span, n: int) -> list[Span]:
        return [(0, block[0] - self.gap), (block[1] + self.gap, n)]

    def _split_units(
        self, unit_of: np.ndarray, classes: np.ndarray | None, noun: str
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Plain folds are scikit-learn's own, so that both libraries report the same scores."""
        plain = self.validation_size is None and not self.gap and unit_of.max() + 1 >= self.n_splits
        stratified = classes is not None and np.bincount(classes).min() >= self.n_splits
        if not plain or not (stratified or noun == "groups"):
            return super()._split_units(unit_of, classes, noun)
        by_class = StratifiedGroupKFold if noun == "groups" else StratifiedKFold
        seed = self.random_state if self.shuffle else None
        splitter = (by_class if stratified else GroupKFold)(
            self.n_splits, shuffle=self.shuffle, random_state=seed
        )
        return splitter.split(unit_of, classes, unit_of if noun == "groups" else None)


@dataclass(frozen=True, repr=False)
class Accumulative(Scheme):
    """Train on all that came before each block, and at least on `min_train`. See `Scheme`."""

    _: KW_ONLY
    min_train: float = 0.5

    def _first_validated(self, n: int) -> int:
        return _length(self.min_train, n, "min_train") + self.gap


@dataclass(frozen=True, repr=False)
class WalkForward(Scheme):
    """Train on a window of `train_size` just before each block. See `Scheme`."""

    _: KW_ONLY
    train_size: float = 0.5

    def _first_validated(self, n: int) -> int:
        return _length(self.train_size, n, "train_size") + self.gap

    def _train(self, block: Span, n: int) -> list[Span]:
        return [(block[0] - self._first_validated(n), block[0] - self.gap)]


@dataclass(frozen=True, repr=False, kw_only=True)
class SingleSplit(Scheme):
    """Validate once, on the last `validation_size` of the data. See `Scheme`."""

    n_splits: int = 1
    validation_size: float | None = 0.2

    _stratifies = True


def within(positions: np.ndarray, spans: list[Span] | np.ndarray) -> np.ndarray:
    """Which positions lie in one of the ascending, disjoint (start, stop) ranges."""
    return np.searchsorted(np.ravel(spans), positions, side="right") % 2 == 1


def _length(size: float, n: int, name: str) -> int:
    if isinstance(size, Integral) and size >= 1:
        return int(size)
    if isinstance(size, Real) and 0 < size < 1:
        return max(1, round(size * n))
    raise ValueError(f"{name} must be a whole number, or a share between 0 and 1, not {size!r}.")


def _is_one_series(X: Any) -> bool:
    return getattr(X, "ndim", 3) <= 2 and np.asarray(X[:1]).dtype != object


def _class_numbers(y: Any) -> np.ndarray | None:
    """None unless `y` holds one class label for each sequence."""
    if y is None or np.ndim(next(iter(y))):
        return None
    labels = np.asarray(y)
    if labels.dtype.kind == "f" and (labels != labels.round()).any():
        return None
    return np.unique(labels, return_inverse=True)[1]
