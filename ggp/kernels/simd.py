"""Gives numba vector types, which it lacks. LLVM splits a vector to fit any processor's registers."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable

from ggp.kernels.jit import intrinsic


class VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, name: str, layout: Any) -> None:
        self.layout = layout
        super().__init__(name)


register_model(VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.layout))


class VectorKind(NamedTuple):
    """`load(array, n)` and `store(array, n, vector)` reach the nth vector of an array. `splat` repeats a number."""

    type: Any
    load: Callable[..., Any]
    store: Callable[..., Any]
    splat: Callable[..., Any]


def vector_kind(name: str, layout: Any, element: Any, instructions: Mapping[Any, str], **options: Any) -> VectorKind:
    """`instructions` names the LLVM instruction for each of Python's operators."""
    vector, alignment = VectorType(name, layout), element.bitwidth // 8

    def define(operation: Any, instruction: str) -> None:
        type_callable(operation)(lambda _context: lambda a, b: vector if a == vector and b == vector else None)
        lower_builtin(operation, vector, vector)(
            lambda _context, builder, _signature, args: getattr(builder, instruction)(*args, **options)
        )

    for pair in instructions.items():
        define(*pair)

    def address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        return builder.gep(builder.bitcast(data, layout.as_pointer()), [args[1]])

    def load(_typing: Any, array: Any, place: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return builder.load(address(context, builder, signature, args), align=alignment)

        return vector(array, types.int64), generate

    def store(_typing: Any, array: Any, place: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            builder.store(args[2], address(context, builder, signature, args), align=alignment)
            return context.get_dummy_value()

        return types.none(array, types.int64, vector), generate

    def splat(_typing: Any, number: Any) -> Any:
        def generate(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
            first = builder.insert_element(ir.Constant(layout, None), args[0], ir.IntType(32)(0))
            return builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(ir.IntType(32), layout.count), None))

        return vector(element), generate

    return VectorKind(vector, intrinsic(load), intrinsic(store), intrinsic(splat))
