"""A numba type for a whole hidden layer, which then stays in vector registers. LLVM splits it to fit any processor."""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable

from ggp.jit import intrinsic

UNITS = 64
_FLOAT = ir.FloatType()
_LAYER = ir.VectorType(_FLOAT, UNITS)
_ZEROS = ir.Constant(_LAYER, None)
_FAST = ("fast",)


class LayerType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("agent.layer")


layer = LayerType()
register_model(LayerType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _LAYER))


def _define(operation: Any, instruction: str) -> None:
    type_callable(operation)(lambda _context: lambda a, b: layer if a == layer and b == layer else None)
    lower_builtin(operation, layer, layer)(
        lambda _context, builder, _signature, args: getattr(builder, instruction)(*args, flags=_FAST)
    )


for _pair in ((operator.add, "fadd"), (operator.sub, "fsub"), (operator.mul, "fmul"), (operator.truediv, "fdiv")):
    _define(*_pair)


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.gep(builder.bitcast(data, _LAYER.as_pointer()), [args[1]])


def _call(builder: Any, name: str, result: Any, *args: Any) -> Any:
    kind = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(builder.module.declare_intrinsic(f"{name}.v{UNITS}f32", (), kind), args, fastmath=_FAST)


@intrinsic
def get(_typing: Any, array: Any, row: Any) -> Any:
    """A row of a float32 array with UNITS columns."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=4)

    return layer(array, types.int64), generate


@intrinsic
def put(_typing: Any, array: Any, row: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _address(context, builder, signature, args), align=4)
        return context.get_dummy_value()

    return types.none(array, types.int64, layer), generate


@intrinsic
def all_at(_typing: Any, number: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        first = builder.insert_element(_ZEROS, args[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(ir.IntType(32), UNITS), None))

    return layer(types.float32), generate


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
