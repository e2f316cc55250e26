"""A numba type for a whole hidden layer, which then stays in vector registers."""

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
_INSTRUCTIONS = {operator.add: "fadd", operator.sub: "fsub", operator.mul: "fmul", operator.truediv: "fdiv"}
layer, get, put, all_at = vector_kind("ggp.layer", _LAYER, types.float32, _INSTRUCTIONS, flags=_FAST)


def _call(builder: Any, name: str, result: Any, *args: Any) -> Any:
    kind = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(builder.module.declare_intrinsic(f"{name}.v{UNITS}f32", (), kind), args, fastmath=_FAST)


@intrinsic
def with_first(_typing: Any, value: Any, number: Any) -> Any:
    return layer(layer, types.float32), lambda _c, builder, _s, args: builder.insert_element(*args, ir.IntType(32)(0))


@intrinsic
def where_positive(_typing: Any, test: Any, value: Any) -> Any:
    """Zero elsewhere."""

    def generate(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", args[0], _ZEROS), args[1], _ZEROS)

    return layer(layer, layer), generate


@intrinsic
def roots(_typing: Any, value: Any) -> Any:
    return layer(layer), lambda _context, builder, _signature, args: _call(builder, "llvm.sqrt", _LAYER, *args)


@intrinsic
def total(_typing: Any, value: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return _call(builder, "llvm.vector.reduce.fadd", _FLOAT, _FLOAT(0), *args)

    return types.float32(layer), generate
