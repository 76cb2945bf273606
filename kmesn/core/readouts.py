"""Train and validate the readouts of all folds from one reservoir pass."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np

from ..engine import ridge, states
from ..engine.gram import FoldGrams
from ..engine.pooling import LAST, MEANS, Pool
from ..engine.sequences import Sequences
from ..engine.threads import engine_threads, parallel_map
from .folds import Folds
from .memory import require_memory
from .targets import Targets

# Up to here, states are kept for scoring frames. Beyond, running again is cheaper than the memory.
_KEPT_STATE_VALUES = 2**25


@dataclass(frozen=True, eq=False)
class Run:
    """A reservoir on some data, ready to give its states."""

    reservoir: states.Reservoir
    data: Sequences
    drive: states.Drive
    washout: int

    def blocks(self) -> Iterable[states.Block]:
        return states.run(self.reservoir, self.data, self.drive)

    def pool(self, n_segments: int = 1, only: int | None = None) -> Pool:
        shape = len(self.reservoir.bias), self.reservoir.n_states
        n_bytes = len(self.data) * shape[1] * (4 * (MEANS + n_segments) if only is None else 8)
        require_memory(n_bytes, "n_reservoir or the number of sequences")
        return Pool(self.data, shape, self.washout, n_segments, only)

    def sequence_features(self, readout: str, n_segments: int) -> np.ndarray:
        """(sequences, features): pooled states, [last state; last input], or mean states."""
        only = {"pooled": None, "last": LAST, "frames": MEANS}[readout]
        pool = self.pool(n_segments if only is None else 1, only)
        for block in self.blocks():
            pool.add(block)
        features = pool.statistics.reshape(len(self.data), -1)
        if readout != "last":
            return features
        last_inputs = self.reservoir.encoder.encode(self.data, self.data.offsets[1:] - 1)
        return np.hstack([features, last_inputs])

    def per_frame(
        self, function: Callable[[np.ndarray], np.ndarray], width: int, scratch: int = 0
    ) -> np.ndarray:
        """(frames, width): `function` of the states, which needs `scratch` values a frame."""
        require_memory(8 * self.data.n_frames * width, "the number of frames in one call")
        result = np.empty((self.data.n_frames, width))

        def fill(item: tuple[states.Block, slice]) -> None:
            block, chunk = item
            result[block.rows[chunk]] = function(block.states[chunk])

        for block in self.blocks():
            parallel_map(fill, ((block, chunk) for chunk in _chunks(block, scratch)))
        return result


@dataclass(eq=False)
class FoldFits:
    """What each fold learnt at each ridge value, and how well it validated."""

    weights: np.ndarray  # (folds, alphas, features + 1, outputs)
    alphas: np.ndarray  # (folds, alphas)
    scores: dict[str, np.ndarray] = field(default_factory=dict)  # each (folds, alphas)
    # For each fold, the validated samples and their (samples, alphas, outputs) outputs.
    outputs: list[tuple[np.ndarray, np.ndarray]] = field(default_factory=list)
    last_states: list[np.ndarray] = field(default_factory=list)  # a forecaster's, for each fold

    @classmethod
    def joined(cls, parts: list[FoldFits]) -> FoldFits:
        return cls(
            np.concatenate([part.weights for part in parts]),
            np.concatenate([part.alphas for part in parts]),
            {key: np.concatenate([part.scores[key] for part in parts]) for key in parts[0].scores},
            [outputs for part in parts for outputs in part.outputs],
            [state for part in parts for state in part.last_states],
        )


def require_gram_memory(n_features: int, n_outputs: int, folds: Folds, alphas: np.ndarray) -> None:
    """To be called before any stage is computed, so that a refusal comes at once."""
    width, n_subsets = n_features + 1 + n_outputs, len(folds) * (1 + folds.validation.any())
    with engine_threads() as n_threads:
        n_matrices = 2 * min(int(n_subsets), folds.train.shape[1]) + 5 * n_threads
    n_bytes = 8 * width * (n_matrices * width + 2 * len(folds) * len(alphas) * n_outputs)
    require_memory(n_bytes, "n_reservoir or the number of folds")


def solve_grams(
    run: Run,
    folds: Folds,
    alphas: np.ndarray,
    relative_alpha: float,
    other_columns: Callable[[np.ndarray], np.ndarray],
    shape: tuple[int, int],
    watch: Callable[[states.Block], None],
    score: bool,
) -> tuple[FoldFits, np.ndarray, np.ndarray]:
    """Ridge regression from each frame's [states, other columns] with `shape` (features, outputs).

    With `score`, also each output's validation MSE (folds, alphas, outputs) and variance.
    """
    (n_features, n_outputs), k = shape, len(folds)
    width, subsets = n_features + 1 + n_outputs, folds.train
    if score:
        subsets = np.vstack([folds.train, folds.validation])
    grams = FoldGrams(subsets, folds.segment_of_rows(run.data, run.washout), width)
    for block in run.blocks():
        grams.add(block, other_columns)
        watch(block)
    training = grams.of_subsets(range(k))
    mse, variance = np.zeros((k, len(alphas), n_outputs)), np.zeros((k, n_outputs))

    def solve(fold: int) -> ridge.Ridge:
        solution = ridge.solve_gram(training[fold], n_features, alphas, relative_alpha)
        if score:
            (gram,) = grams.of_subsets(range(k + fold, k + fold + 1))
            mse[fold] = ridge.mean_squared_error(gram, solution.weights)
            moments = gram[n_features:, n_features:] / gram[n_features, n_features]
            squares = np.diag(moments)[1:]
            variance[fold] = squares - moments[0, 1:] ** 2
            variance[fold, variance[fold] < 1e-12 * squares] = 0  # only rounding is left
        return solution

    return _collected(parallel_map(solve, range(k))), mse, variance


def fit_frames(
    run: Run, targets: Targets, folds: Folds, alphas: np.ndarray, keep_outputs: bool
) -> FoldFits:
    """The paper's readout: every frame learns its own target, or that of its sequence."""
    data, validating = run.data, bool(folds.validation.any())
    need_outputs = validating and (keep_outputs or targets.classes is not None)
    pool = run.pool(only=MEANS) if validating and not targets.per_frame else None
    keep = need_outputs and data.n_frames * run.reservoir.n_states <= _KEPT_STATE_VALUES
    kept: list[states.Block] = []

    def other_columns(rows: np.ndarray) -> np.ndarray:
        columns = np.ones((len(rows), 1 + targets.n_outputs))
        columns[:, 1:] = targets.desired(rows if targets.per_frame else data.sequence_of[rows])
        return columns

    def watch(block: states.Block) -> None:
        if pool:
            pool.add(block)
        elif keep:
            kept.append(block)

    shape = run.reservoir.n_states, targets.n_outputs
    relative_alpha = 1e-5 if targets.classes is None else 1e-3
    fits, mse, variance = solve_grams(
        run, folds, alphas, relative_alpha, other_columns, shape, watch, validating
    )
    if pool:
        _score_sequences(fits, pool.statistics, targets, folds)
    elif need_outputs:
        _score_frames(fits, kept or run.blocks(), run, targets, folds, keep_outputs)
    if targets.per_frame and targets.classes is None:
        fits.scores["error"] = nrmse(mse, variance[:, None])
    fits.scores["mse"] = mse.mean(axis=2)
    return fits


def fit_sequences(
    features: np.ndarray, targets: Targets, folds: Folds, alphas: np.ndarray, standardise: bool
) -> FoldFits:
    """A readout that sees one feature vector for each sequence."""
    with engine_threads() as n_threads:
        n_bytes = min(n_threads, len(folds)) * (20 * features.size + 32 * min(features.shape) ** 2)
    require_memory(n_bytes, "n_reservoir, n_segments or the number of sequences")

    def solve(train: np.ndarray) -> ridge.Ridge:
        samples = np.flatnonzero(train)
        picked = features if train.all() else features[samples]
        return ridge.solve_samples(picked, targets.desired(samples), alphas, standardise)

    solutions = parallel_map(solve, folds.train)
    fits = _collected(solutions)
    if folds.validation.any():
        left_out = solutions[0].left_out if folds.leave_one_out else None
        _score_sequences(fits, features, targets, folds, left_out)
    return fits


def nrmse(mse: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """RMSE over the standard deviation of the true values, averaged over the last axis.

    Outputs whose true values don't vary are left out, and it is NaN if none does.
    """
    n_varying = (variance > 0).sum(axis=-1)
    total = np.sqrt(mse / np.where(variance > 0, variance, np.inf)).sum(axis=-1)
    return total / np.where(n_varying, n_varying, np.nan)


def variance_of(true: np.ndarray) -> np.ndarray:
    """Over the first axis, and exactly 0 for equal values, whose mean may be rounded."""
    return (true - true[0].astype(float)).var(axis=0)


def prediction_nrmse(true: np.ndarray, predicted: np.ndarray) -> float:
    true = np.asarray(true, float).reshape(len(true), -1)
    squared = np.square(np.reshape(predicted, true.shape) - true)
    return float(nrmse(squared.mean(axis=0), variance_of(true)))


def _collected(solutions: list[ridge.Ridge]) -> FoldFits:
    return FoldFits(
        np.array([s.weights for s in solutions]), np.array([s.alphas for s in solutions])
    )


def _score_sequences(
    fits: FoldFits,
    features: np.ndarray,
    targets: Targets,
    folds: Folds,
    left_out: np.ndarray | None = None,
) -> None:
    mse, error = np.empty((2, *fits.alphas.shape))
    for fold, weights in enumerate(fits.weights):
        samples = np.flatnonzero(folds.validation[fold])
        outputs = ridge.apply(features[samples], weights) if left_out is None else left_out
        desired = targets.desired(samples)
        squared = np.square(outputs - desired[:, None]).mean(axis=0)
        mse[fold] = squared.mean(axis=1)
        if targets.classes is None:
            error[fold] = nrmse(squared, variance_of(desired))
        else:
            error[fold] = targets.n_wrong(outputs, samples) / len(samples)
        fits.outputs.append((samples, outputs))
    fits.scores |= {"mse": mse, "error": error}


def _score_frames(
    fits: FoldFits,
    blocks: Iterable[states.Block],
    run: Run,
    targets: Targets,
    folds: Folds,
    keep_outputs: bool,
) -> None:
    segment_of = folds.segment_of_rows(run.data, run.washout)
    validated = np.pad(folds.validation, [(0, 0), (0, 1)])  # segment -1 is in no fold
    wrong, counts = np.zeros(fits.alphas.shape), np.zeros((len(folds), 1))
    pieces: list[list[tuple[np.ndarray, np.ndarray]]] = [[] for _ in range(len(folds))]

    def score(item: tuple[states.Block, slice]) -> list[tuple[int, np.ndarray, np.ndarray]]:
        block, chunk = item
        rows, found = block.rows[chunk], []
        members = validated[:, segment_of[rows]]
        for fold in np.flatnonzero(members.any(axis=1)).tolist():
            picked = members[fold]
            outputs = ridge.apply(block.states[chunk][picked], fits.weights[fold])
            found.append((fold, rows[picked], outputs))
        return found

    for block in blocks:
        for found in parallel_map(score, ((block, chunk) for chunk in _chunks(block))):
            for fold, rows, outputs in found:
                counts[fold] += len(rows)
                if targets.classes is not None:
                    wrong[fold] += targets.n_wrong(outputs, rows)
                if keep_outputs:
                    pieces[fold].append((rows, outputs))
    fits.scores["error"] = wrong / counts
    for fold_pieces in pieces if keep_outputs else ():
        rows, outputs = map(np.concatenate, zip(*fold_pieces, strict=True))
        order = np.argsort(rows)
        fits.outputs.append((rows[order], outputs[order]))


def _chunks(block: states.Block, scratch: int = 0) -> list[slice]:
    size = max(256, 2**18 // max(block.states.shape[1], scratch))
    return [slice(start, start + size) for start in range(0, len(block.states), size)]
