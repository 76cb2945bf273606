"""Other ESN libraries on kmesn's weights, each in the settings that might be its fastest.

A peer takes (weights, scaled sequences, targets, train rows, predicted rows), trains from scratch
as these libraries do for each fold, and returns its outputs. A library that is missing is skipped.
"""

from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec

import numpy as np
from scipy import linalg, sparse
from sklearn.linear_model import Ridge


@dataclass
class Weights:
    input: np.ndarray
    recurrent: np.ndarray
    bias: np.ndarray
    leakage: float
    alpha: float

    @classmethod
    def of(cls, model):
        weights = model.input_weights_, model.recurrent_weights_, model.bias_
        return cls(*weights, model.leakage, model.alpha)


def reservoirpy_node(w, layout):
    from reservoirpy.nodes import Reservoir

    return Reservoir(W=layout(w.recurrent), Win=w.input, bias=w.bias, lr=w.leakage)


def reservoirpy(w, X, Y, train, predicted, layout, workers):
    from reservoirpy.nodes import Ridge as Readout

    states = np.concatenate(reservoirpy_node(w, layout).run(X, workers=workers))
    return Readout(ridge=w.alpha).fit(states[train], Y[train]).run(states[predicted])


def pyrcn_blocks(w, layout):
    from pyrcn.base.blocks import InputToNode, NodeToNode

    into = InputToNode(
        hidden_layer_size=len(w.bias),
        input_activation="identity",
        input_scaling=1.0,
        bias_scaling=1.0,
        predefined_input_weights=w.input.T,
        predefined_bias_weights=w.bias[:, None],
    )
    within = NodeToNode(
        hidden_layer_size=len(w.bias),
        spectral_radius=1.0,
        leakage=w.leakage,
        predefined_recurrent_weights=layout(w.recurrent.T),
    )
    return into, within


def pyrcn(w, X, Y, train, predicted, layout):
    from pyrcn.linear_model import IncrementalRegression

    into, within = pyrcn_blocks(w, layout)
    within.fit(into.fit(X[0]).transform(X[0]))
    states = np.concatenate([within.transform(into.transform(x)) for x in X])
    readout = IncrementalRegression(alpha=w.alpha).fit(states[train], Y[train])
    return readout.predict(states[predicted])


def pyrcn_torch(w, X, Y, train, predicted):
    """PyRCN's own estimator, which runs on PyTorch. It needs folds of whole sequences."""
    from pyrcn.echo_state_network import ESNRegressor

    starts = np.cumsum([0, *map(len, X)])

    def boxed(arrays, rows):
        chosen = [a for a, start in zip(arrays, starts, strict=False) if rows[start]]
        box = np.empty(len(chosen), object)
        for number, array in enumerate(chosen):
            box[number] = array
        return box

    into, within = pyrcn_blocks(w, np.ascontiguousarray)
    model = ESNRegressor(input_to_node=into, node_to_node=within, alpha=w.alpha, verbose=False)
    model.fit(boxed(X, train), boxed(np.split(Y, starts[1:-1]), train))
    return np.concatenate(model.predict(boxed(X, predicted)))


def padded(X):
    lengths = np.array([len(x) for x in X])
    real = np.arange(lengths.max()) < lengths[:, None]
    batch = np.zeros((*real.shape, X[0].shape[1]))
    batch[real] = np.concatenate(X)
    return batch, real


def reservoir_computing(w, X, Y, train, predicted, layout):
    """Its update lacks the bias and the factor λ: a constant channel and a rescaling add them."""
    from reservoir_computing.reservoir import Reservoir

    reservoir = Reservoir(n_internal_units=3, leak=w.leakage, circle=True)
    reservoir._n_internal_units = len(w.bias)
    reservoir._internal_weights = layout(w.leakage * w.recurrent)
    reservoir._input_weights = np.column_stack([w.input, w.bias])
    batch, real = padded([np.column_stack([x, np.ones(len(x))]) for x in X])
    states = w.leakage * reservoir.get_states(batch, bidir=False)[real]
    return Ridge(w.alpha, copy_X=False).fit(states[train], Y[train]).predict(states[predicted])


def variants(n_neurons, n_sequences):
    """(library, setting, function) for each installed peer. Dense matrices lose above N = 400."""
    layouts = {"sparse": sparse.csr_array} | (
        {"dense": np.ascontiguousarray} if n_neurons <= 400 else {}
    )
    found = []
    for name, layout in layouts.items():
        for workers in (1, 2) if n_sequences > 1 else (1,):
            run = partial(reservoirpy, layout=layout, workers=workers)
            found.append(("reservoirpy", f"{name}, {workers} workers", run))
        found.append(("pyrcn", name, partial(pyrcn, layout=layout)))
        found.append(("reservoir_computing", name, partial(reservoir_computing, layout=layout)))
    if n_sequences > 1 and n_neurons <= 400:
        found.append(("pyrcn", "torch", pyrcn_torch))
    return [variant for variant in found if find_spec(variant[0])]


def numpy_baseline(w, projected, real, Y, fold_of):
    """Each fold's MSE by batched NumPy with shared Gram matrices, from a finished projection."""
    recurrent = w.recurrent.astype(np.float32)
    recurrent = sparse.csr_array(recurrent) if len(recurrent) > 200 else recurrent
    bias = w.bias.astype(np.float32)[:, None]
    states, r = np.empty_like(projected), np.zeros_like(projected[0])
    for t, drive in enumerate(projected):  # (neurons, sequences)
        r += w.leakage * (np.tanh(drive + recurrent @ r + bias) - r)
        states[t] = r
    rows = np.column_stack([states.transpose(2, 0, 1)[real], np.ones(len(Y)), Y])
    grams = [(z := rows[fold_of == fold]).T @ z for fold in range(fold_of.max() + 1)]
    total, f = sum(grams), len(bias) + 1
    penalty, scores = np.diag([w.alpha] * (f - 1) + [0]), []
    for gram in grams:
        train = total - gram
        out = linalg.solve(train[:f, :f] + penalty, train[:f, f:], assume_a="pos")
        residual = np.vstack([out, -np.eye(Y.shape[1])])
        scores.append(np.trace(residual.T @ gram @ residual) / gram[f - 1, f - 1] / Y.shape[1])
    return np.array(scores)
