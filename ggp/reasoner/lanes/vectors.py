"""A numba type for one wire on all lanes, with its operators, and its loads from the slots of a memory."""

import operator
from typing import Any

from llvmlite import ir
from numba import types

from ggp.kernels.jit import intrinsic
from ggp.kernels.simd import vector_kind
from ggp.reasoner.circuit.layout import LANES, WORDS

VECTOR = ir.VectorType(ir.IntType(64), WORDS)
_INSTRUCTIONS = {
    operator.and_: "and_",
    operator.or_: "or_",
    operator.xor: "xor",
    operator.add: "add",
    operator.lshift: "shl",
    operator.rshift: "lshr",
}
vector, load, store, splat = vector_kind("ggp.vector", VECTOR, types.int64, _INSTRUCTIONS)


@intrinsic
def without(_typing: Any, kept: Any, removed: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.and_(args[0], builder.not_(args[1]))

    return vector(vector, vector), generate


@intrinsic
def count(_typing: Any, lanes: Any) -> Any:
    """The number of lanes in which the wire is true."""

    def generate(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        def call(name: str, result: Any, value: Any) -> Any:
            kind = ir.FunctionType(result, [VECTOR])
            return builder.call(builder.module.declare_intrinsic(f"{name}.v{WORDS}i64", (), kind), [value])

        return call("llvm.vector.reduce.add", ir.IntType(64), call("llvm.ctpop", VECTOR, args[0]))

    return types.int64(vector), generate


@intrinsic
def has_any(_typing: Any, lanes: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.icmp_unsigned("!=", builder.bitcast(args[0], ir.IntType(LANES)), ir.IntType(LANES)(0))

    return types.boolean(vector), generate


@intrinsic
def call_program(_typing: Any, address: Any, memory: Any, tape: Any, first: Any, last: Any) -> Any:
    """Calls `void program(int64 *memory, int32 *tape, int64 first, int64 last)` at an address."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = [context.make_array(signature.args[n])(context, builder, args[n]).data for n in (1, 2)]
        passed = [*data, *args[3:]]
        kind = ir.FunctionType(ir.VoidType(), [value.type for value in passed])
        builder.call(builder.inttoptr(args[0], kind.as_pointer()), passed)
        return context.get_dummy_value()

    return types.none(types.int64, memory, tape, types.int64, types.int64), generate
