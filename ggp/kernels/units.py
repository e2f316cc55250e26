"""numba types for a block of hidden units, which then stays in vector registers."""

import operator
from typing import Any

from llvmlite import ir
from numba import types

from ggp.kernels.jit import intrinsic
from ggp.kernels.simd import vector_kind

UNITS = 64
_FLOAT = ir.FloatType()
_LAYER = ir.VectorType(_FLOAT, UNITS)
_ZEROS = ir.Constant(_LAYER, None)
_FAST = ("fast",)
_INSTRUCTIONS = {operator.add: "fadd", operator.sub: "fsub", operator.mul: "fmul"}
layer, get, put, all_at = vector_kind("ggp.layer", _LAYER, types.float32, _INSTRUCTIONS, flags=_FAST)
# Whole numbers of 16 bits take half the room, and so add up twice as fast.
_SHORT_LAYER = ir.VectorType(ir.IntType(16), UNITS)
short_layer, get_short, put_short, all_short = vector_kind(
    "ggp.short_layer", _SHORT_LAYER, types.int16, {operator.add: "add", operator.mul: "mul"}
)


def _call(builder: Any, name: str, result: Any, *args: Any) -> Any:
    kind = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(builder.module.declare_intrinsic(f"{name}.v{UNITS}f32", (), kind), args, fastmath=_FAST)


@intrinsic
def shortened(_typing: Any, value: Any) -> Any:
    """Rounded to the nearest. What is too large for 16 bits wraps around."""

    def generate(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        whole = builder.fptosi(_call(builder, "llvm.rint", _LAYER, *args), ir.VectorType(ir.IntType(32), UNITS))
        return builder.trunc(whole, _SHORT_LAYER)

    return short_layer(layer), generate


@intrinsic
def rectified(_typing: Any, value: Any) -> Any:
    """Short units as floats, with zero for those below it."""

    def generate(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        zeros = ir.Constant(_SHORT_LAYER, None)
        return builder.sitofp(builder.select(builder.icmp_signed(">", args[0], zeros), args[0], zeros), _LAYER)

    return layer(short_layer), generate


@intrinsic
def where_positive(_typing: Any, test: Any, value: Any) -> Any:
    """Zero elsewhere."""

    def generate(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", args[0], _ZEROS), args[1], _ZEROS)

    return layer(layer, layer), generate


@intrinsic
def total(_typing: Any, value: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return _call(builder, "llvm.vector.reduce.fadd", _FLOAT, _FLOAT(0), *args)

    return types.float32(layer), generate
