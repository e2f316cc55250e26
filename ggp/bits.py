"""Single-word operations that kernels need and numba lacks. Words are signed 64-bit integers."""

from typing import Any

from llvmlite import ir
from numba import types

from ggp.jit import helper, intrinsic


@intrinsic
def lowest_bit(_typing: Any, word: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], ir.Constant(ir.IntType(1), 0))

    return types.int64(types.int64), generate


@intrinsic
def count_bits(_typing: Any, word: Any) -> Any:
    return types.int64(types.int64), lambda _context, builder, _signature, args: builder.ctpop(args[0])


@intrinsic
def shift_down(_typing: Any, word: Any, places: Any) -> Any:
    """A right shift that fills with zeros."""
    return types.int64(types.int64, types.int64), lambda _context, builder, _signature, args: builder.lshr(*args)


@intrinsic
def times(_typing: Any, left: Any, right: Any) -> Any:
    """A product that wraps around; numba's own leaves overflow undefined."""
    return types.int64(types.int64, types.int64), lambda _context, builder, _signature, args: builder.mul(*args)


@intrinsic
def fetch_add(_typing: Any, array: Any, index: Any, amount: Any) -> Any:
    """Adds to an element of a flat int64 array atomically, and returns what it held."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        return builder.atomic_rmw("add", builder.gep(data, [args[1]]), args[2], "seq_cst")

    return types.int64(array, types.int64, types.int64), generate


@intrinsic
def publish(_typing: Any) -> Any:
    """Makes this thread's earlier writes visible before its later ones."""

    def generate(context: Any, builder: Any, _signature: Any, _args: Any) -> Any:
        builder.fence("release")
        return context.get_dummy_value()

    return types.none(), generate


@helper
def mix(key: int, value: Any) -> int:
    """Folds a value into a hash (the finaliser of splitmix64)."""
    word: int = times(key, -0x61C8864680B583EB) ^ value
    word = times(word ^ shift_down(word, 30), -0x40A7B892E31B1A47)
    word = times(word ^ shift_down(word, 27), -0x6B2FB644ECCEEE15)
    return int(word ^ shift_down(word, 31))


@helper
def uniform(seed: Any) -> float:
    """The next number in [0, 1) from a one-element array, which it advances."""
    seed[0] = mix(seed[0], 1)
    return float(shift_down(seed[0], 11) / 9007199254740992.0)
