"""How the kernels are compiled, and the one vector operation that Numba needs spelled out."""

from __future__ import annotations

from typing import Any

from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic

FAN_IN = 10

# Fused multiply-adds only: without reordered sums, a state does not depend on its lane.
compiled = njit(nogil=True, cache=True, error_model="numpy", fastmath={"contract"})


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
