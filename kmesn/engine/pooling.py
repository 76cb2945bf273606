"""One feature vector for each sequence, collected block by block."""

from __future__ import annotations

import numpy as np

from .compiling import compiled
from .sequences import Sequences
from .states import Block
from .threads import parallel_map

STATISTICS = ("last", "spread", "maximum", "minimum", "positive")
LAST, SPREAD, MAXIMUM, MINIMUM, POSITIVE, MEANS = range(6)


class Pool:
    """Each neuron's last state, standard deviation, maximum, minimum, share of positive states,
    and its mean in each of `n_segments` equal parts of the sequence, after the washout.

    `statistics` is (sequences, MEANS + n_segments, states). With ``only=LAST`` or ``only=MEANS``
    it holds just that one, as (sequences, states).
    """

    def __init__(
        self,
        data: Sequences,
        shape: tuple[int, int],
        washout: int,
        n_segments: int = 1,
        only: int | None = None,
    ) -> None:
        self.n_neurons, n_states = shape
        self.lengths, self.washout, self.only = data.lengths, washout, only
        self.shape = (MEANS + n_segments, n_states)
        self.statistics: np.ndarray
        if only is None:
            self.statistics = np.empty((len(data), *self.shape), np.float32)
        else:
            self.statistics = np.empty((len(data), n_states))
        self.running = np.empty((0, *self.shape))

    def add(self, block: Block) -> None:
        n, lengths = len(block.sequences), self.lengths[block.sequences]
        cut = block.start > 0 or block.edges[-1] < lengths.sum()
        if block.start == 0:  # whole sequences need no memory of their own
            self.running = np.empty((n if cut else 0, *self.shape))
        out = self.statistics.reshape(len(self.lengths), -1, self.shape[1])
        work = np.column_stack([block.sequences, lengths, block.edges[:-1], block.edges[1:]])
        settings = (block.start, self.washout, self.n_neurons, self.only or 0, self.only != MEANS)
        size = -(-n // max(1, min(8, block.states.size >> 18)))
        parallel_map(
            lambda a: _pool(
                block.states, work[a : a + size], self.running[a : a + size], out, *settings
            ),
            range(0, n, size),
        )


@compiled
def _pool(
    states: np.ndarray,
    work: np.ndarray,
    running: np.ndarray,
    out: np.ndarray,
    start: int,
    washout: int,
    n_neurons: int,
    first_kept: int,
    all_statistics: bool,
) -> None:
    n_segments, n_states = running.shape[1] - MEANS, states.shape[1]
    scratch = np.empty(running.shape[1:])
    for n, (sequence, length, first, stop) in enumerate(work):
        sums, used = running[n] if len(running) else scratch, length - washout
        squares, high, low, positive = sums[SPREAD], sums[MAXIMUM], sums[MINIMUM], sums[POSITIVE]
        if start == 0:
            sums[:], high[:], low[:] = 0, -1, 1
        for row in range(first, stop):
            t, r = start + row - first, states[row]
            if t == 0:  # a backward run ends here
                sums[LAST, n_neurons:] = r[n_neurons:]
            if t < washout:
                continue
            total = sums[MEANS + (t - washout) * n_segments // used]
            for i in range(n_states):
                total[i] += r[i]
            for i in range(n_states if all_statistics else 0):
                value = np.float64(r[i])
                squares[i] += value * value
                high[i], low[i] = max(high[i], value), min(low[i], value)
                positive[i] += value > 0
            if t == length - 1:
                sums[LAST, :n_neurons] = r[:n_neurons]
                _finish(sums, used)
                for k in range(out.shape[1]):
                    for i in range(n_states):
                        out[sequence, k, i] = sums[first_kept + k, i]


@compiled
def _finish(sums: np.ndarray, n_frames: int) -> None:
    n_segments, n_states = len(sums) - MEANS, sums.shape[1]
    total = np.zeros(n_states)
    for s in range(n_segments):
        count = -(s * n_frames // -n_segments)
        count = -((s + 1) * n_frames // -n_segments) - count
        for i in range(n_states):
            total[i] += sums[MEANS + s, i]
            # A sequence with fewer frames than segments repeats the segment before.
            sums[MEANS + s, i] = sums[MEANS + s, i] / count if count else sums[MEANS + s - 1, i]
    for i in range(n_states):
        sums[SPREAD, i] = np.sqrt(max(sums[SPREAD, i] / n_frames - (total[i] / n_frames) ** 2, 0))
        sums[POSITIVE, i] /= n_frames
