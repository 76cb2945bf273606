"""`equation.step` for compiled kernels, so that one vector instruction serves all lanes."""

from __future__ import annotations

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, overload

from .compiling import OPTIONS, compiled
from .equation import FAN_IN, Lanes, Network, step

F32 = np.float32


def _step_in_lanes(net: Network, u: np.ndarray, r: np.ndarray, z: np.ndarray, lanes: Lanes) -> None:
    mix, input_scaling, sources, strengths, bias, leakage = net
    if len(mix):
        np.dot(mix, u, z[: len(mix)])
    else:
        for i in range(len(u)):
            for lane in range(len(lanes)):
                z[i, lane] = input_scaling * u[i, lane]
    for i in range(len(r)):
        add_recurrence(z, i, strengths, sources, r, lanes)  # type: ignore[call-arg]
    for i in range(len(r)):
        b, leak = bias[i], leakage[i]
        for lane in range(len(lanes)):
            r[i, lane] += leak * (tanh(z[i, lane] + b) - r[i, lane])
            z[i, lane] = 0


overload(step, jit_options=OPTIONS, strict=False)(lambda *types: _step_in_lanes)


@compiled
def tanh(x: np.float32) -> np.float32:
    """Lambert's continued fraction, within 4e-6 of tanh. Unlike the C library's, it vectorises."""
    x = min(max(x, F32(-6.9)), F32(6.9))
    s = x * x
    above = F32(91891800) + s * (F32(2837835) + s * (F32(25740) + s * F32(55)))
    below = F32(310134825) + s * (F32(18918900) + s * (F32(315315) + s * (F32(1485) + s)))
    return x * (F32(654729075) + s * above) / (F32(654729075) + s * below)


@intrinsic
def add_recurrence(_: Any, z: Any, i: Any, strengths: Any, sources: Any, r: Any, lanes: Any) -> Any:
    """``z[i] += sum(strengths[i, k] * r[sources[i, k]] for k in range(FAN_IN))``.

    All arrays are C-contiguous, and `z` and `r` are float32 (neurons, lanes). Numba leaves the
    plain loop scalar, since `z` and `r` might overlap, and it then takes ten times as long.
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        row = ir.VectorType(ir.FloatType(), len(lanes))

        def item(argument: int, index: Any, kind: Any) -> Any:
            array = context.make_array(signature.args[argument])(context, builder, args[argument])
            return builder.gep(builder.bitcast(array.data, kind.as_pointer()), [index])

        def load(argument: int, index: Any, kind: Any) -> Any:
            return builder.load(item(argument, index, kind), align=4)

        neuron = args[1]
        total = load(0, neuron, row)
        for k in range(FAN_IN):
            entry = builder.add(builder.mul(neuron, neuron.type(FAN_IN)), neuron.type(k))
            source = builder.zext(load(3, entry, ir.IntType(32)), neuron.type)
            strength, spread = load(2, entry, ir.FloatType()), row(None)
            for lane in range(len(lanes)):
                spread = builder.insert_element(spread, strength, ir.IntType(32)(lane))
            product = builder.fmul(spread, load(4, source, row), flags=["contract"])
            total = builder.fadd(total, product, flags=["contract"])
        builder.store(total, item(0, neuron, row), align=4)

    return types.void(z, types.intp, strengths, sources, r, lanes), emit
