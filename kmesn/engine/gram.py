"""Gram matrices ZᵀZ, where a row of Z is [features, 1, targets] of one frame.

That one matrix holds all that ridge regression and its squared error need, and matrices of
different frames simply add up. It is float64: in float32, the readout would be wrong.
"""

from __future__ import annotations

import threading
from collections.abc import Callable
from itertools import pairwise

import numpy as np

from .compiling import compiled
from .states import Block
from .threads import parallel_map


class FoldGrams:
    """Collects one Gram matrix per subset of the frames, with each frame multiplied only once.

    `membership` is (subsets, segments) and `segment_of` is (frames,), with -1 for unused frames.
    Segments that lie in the same subsets form an *atom*, and a subset is a sum of atoms.
    """

    def __init__(self, membership: np.ndarray, segment_of: np.ndarray, width: int) -> None:
        packed = np.ascontiguousarray(np.packbits(membership, axis=0).T)
        signatures = packed.view(f"V{packed.shape[1]}")[:, 0]
        _, firsts, atom_of = np.unique(signatures, return_index=True, return_inverse=True)
        self.subsets = membership[:, firsts]
        atom_of[~membership.any(axis=0)] = -1
        self.atom_of_row = np.append(atom_of, -1)[segment_of]
        # Random splits can make nearly every sequence an atom; then add to the subsets directly.
        self.direct = len(firsts) > len(membership)
        self.sums = np.zeros((min(self.subsets.shape), width, width))

    def add(self, block: Block, other_columns: Callable[[np.ndarray], np.ndarray]) -> None:
        """Add a block's states, followed by ``other_columns(rows)``."""
        atoms = self.atom_of_row[block.rows]
        order = np.argsort(atoms, kind="stable")
        width, ends = block.states.shape[1], np.cumsum(np.bincount(atoms + 1)).tolist()
        most = max(2**18 // width, 1024, 2 * width)
        chunks = [
            chunk
            for start, stop in pairwise(ends)  # the unused frames come first, and are left out
            if stop > start
            for chunk in np.array_split(order[start:stop], -((start - stop) // most))
        ]
        chunks.sort(key=len, reverse=True)  # so that few products wait for an earlier one
        ready: dict[int, np.ndarray] = {}
        turn, lock = 0, threading.Lock()

        def multiply(number: int) -> None:
            nonlocal turn
            z = stack(block.states, chunks[number], other_columns(block.rows[chunks[number]]))
            ready[number] = z.T @ z
            with lock:  # in a fixed order: a closed loop can magnify a sum's last bit
                while turn in ready:
                    product, atom = ready.pop(turn), atoms[chunks[turn][0]]
                    for index in np.flatnonzero(self.subsets[:, atom]) if self.direct else (atom,):
                        self.sums[index] += product
                    turn += 1

        parallel_map(multiply, range(len(chunks)))

    def of_subsets(self, numbers: range) -> np.ndarray:
        """(subsets, width, width), not to be written to."""
        if self.direct:
            return self.sums[numbers[0] : numbers[-1] + 1]
        members = self.subsets[list(numbers)]
        if members.sum() == len(members) == 1:
            return self.sums[members.argmax(), None]
        return np.tensordot(members.astype(float), self.sums, axes=1)


@compiled
def stack(states: np.ndarray, picked: np.ndarray, others: np.ndarray) -> np.ndarray:
    """``[states[picked], others]`` in float64."""
    n_states = states.shape[1]
    z = np.empty((len(picked), n_states + others.shape[1]))
    for n in range(len(picked)):
        state, row = states[picked[n]], z[n]
        for i in range(n_states):
            row[i] = state[i]
        for i in range(others.shape[1]):
            row[n_states + i] = others[n, i]
    return z
