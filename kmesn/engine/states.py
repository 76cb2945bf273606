"""The reservoir pass. States come in blocks, so memory does not grow with frames × neurons."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .equation import Network
from .inputs import Encoder
from .kernels import F32, LANES, lanes_for, run_driven
from .sequences import Sequences
from .threads import engine_threads, parallel_map

BLOCK_VALUES = 2**22


@dataclass(frozen=True, eq=False)
class Reservoir:
    """All that is fixed before the readout is trained."""

    encoder: Encoder
    input_weights: np.ndarray  # (fed neurons, inputs), before scaling
    input_scaling: float
    sources: np.ndarray  # (neurons, FAN_IN)
    strengths: np.ndarray  # (neurons, FAN_IN), at the chosen spectral radius
    bias: np.ndarray  # (neurons,)
    leakage: np.ndarray  # (neurons,)
    bidirectional: bool

    @property
    def n_states(self) -> int:
        return len(self.bias) * (1 + self.bidirectional)

    def network(self, projected: bool = False) -> Network:
        mix = np.ascontiguousarray(
            self.input_scaling * self.input_weights[: 0 if projected else None], F32
        )
        rest = (array.astype(F32) for array in (self.strengths, self.bias, self.leakage))
        return Network(mix, F32(self.input_scaling), self.sources, *rest)


class Drive(NamedTuple):
    """What the kernel reads for each frame: the input u, or its projection Win u."""

    values: np.ndarray  # (frames, inputs or fed neurons), float32
    projected: bool


def project(data: Sequences, encoder: Encoder, input_weights: np.ndarray) -> Drive:
    """Project wide inputs once, with BLAS. The kernel mixes narrow ones faster than it would read
    their projection, and they take less memory."""
    n_fed, n_inputs = input_weights.shape
    projected = n_inputs > n_fed or (n_inputs > 32 and data.n_frames * n_fed <= 8 * BLOCK_VALUES)
    values = np.empty((data.n_frames, n_fed if projected else n_inputs), F32)

    def fill(u: np.ndarray, rows: np.ndarray) -> None:
        values[rows[0] : rows[-1] + 1] = u @ input_weights.T if projected else u

    encoder.map(fill, data, np.arange(data.n_frames))
    return Drive(values, projected)


@dataclass(eq=False)
class Block:
    """The states of some sequences, from step `start` on."""

    sequences: np.ndarray  # (n,)
    start: int
    first_rows: np.ndarray  # (n,): where each stretch begins in the data
    edges: np.ndarray  # (n + 1,): where each stretch begins and ends in `states`
    states: np.ndarray  # (rows, n_states), float32

    @cached_property
    def rows(self) -> np.ndarray:
        """The data row behind each row of `states`."""
        shifts = np.repeat(self.first_rows - self.edges[:-1], np.diff(self.edges))
        return shifts + np.arange(self.edges[-1])


def run(
    reservoir: Reservoir, data: Sequences, drive: Drive, initial: np.ndarray | None = None
) -> Iterator[Block]:
    """Run all sequences from state 0 (or `initial`), those of similar length side by side."""
    net, n_states = reservoir.network(drive.projected), reservoir.n_states
    block_rows = max(BLOCK_VALUES // n_states, 4 * n_states)  # the Gram product needs tall blocks
    with engine_threads() as n_threads:
        fewest = LANES * n_threads // (1 + reservoir.bidirectional)
    order = np.argsort(-data.lengths, kind="stable")

    def advance(group: np.ndarray, start: int, span: int, carries: dict[int, np.ndarray]) -> Block:
        steps = np.clip(data.lengths[group] - start, 0, span)
        edges = np.concatenate([[0], np.cumsum(steps)])
        first_rows = data.offsets[group] + start
        states = np.empty((edges[-1], n_states), F32)
        calls = []
        for direction, carry in carries.items():
            skip = (steps - 1) * (direction < 0)
            jobs = np.column_stack(
                [first_rows + skip, edges[:-1] + skip, steps, np.full(len(group), direction)]
            )
            size = _share(len(group), n_threads)
            calls += [(jobs[a : a + size], carry[a : a + size]) for a in range(0, len(group), size)]
        parallel_map(
            lambda call: run_driven(net, drive.values, *call, states, lanes_for(len(call[0]))),
            calls,
        )
        return Block(group, start, first_rows, edges, states)

    while len(order):
        longest = data.lengths[order[0]]
        group, order = np.split(order, [fewest * max(1, block_rows // longest // fewest)])
        span = max(1, block_rows // len(group))
        starts = range(0, longest, span)
        forward = np.zeros((len(group), len(reservoir.bias)), F32)
        # A backward run enters each block from the next one, so note those states first.
        backward = [forward.copy()]
        for start in starts[:0:-1] if reservoir.bidirectional else ():
            backward.append(backward[-1].copy())
            advance(group, start, span, {-1: backward[-1]})
        if initial is not None:
            forward[:] = initial
        for start in starts:
            carries = {1: forward, -1: backward.pop()} if reservoir.bidirectional else {1: forward}
            yield advance(group, start, span, carries)


def _share(n_sequences: int, n_threads: int) -> int:
    """Sequences per kernel call: whole sets of lanes, in enough calls to balance the threads."""
    if n_sequences <= 3 * n_threads:  # a step of all lanes takes as long as three single ones
        return 1
    if n_sequences <= LANES * n_threads:
        return -(-n_sequences // n_threads)
    return LANES * -(-n_sequences // (LANES * 2 * n_threads))
