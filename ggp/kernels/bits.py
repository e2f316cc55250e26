"""Single-word operations that kernels need and numba lacks. Words are signed 64-bit integers."""

from typing import Any

from llvmlite import ir
from numba import types

from ggp.kernels.jit import helper, intrinsic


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


@intrinsic
def acquire(_typing: Any) -> Any:
    """The reader's half of `publish`: after seeing a flag, it also sees what was written before that flag."""

    def generate(context: Any, builder: Any, _signature: Any, _args: Any) -> Any:
        builder.fence("acquire")
        return context.get_dummy_value()

    return types.none(), generate


def _lock_address(builder: Any, record_type: Any, record: Any) -> Any:
    data = builder.bitcast(record, ir.IntType(8).as_pointer())
    return builder.gep(data, [ir.IntType(64)(record_type.offset("lock"))])


@intrinsic
def try_lock(_typing: Any, record: Any) -> Any:
    """Takes the one-byte field `lock` of a record, unless another thread holds it."""

    def generate(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        before = builder.atomic_rmw("xchg", _lock_address(builder, record, args[0]), ir.IntType(8)(1), "acquire")
        return builder.icmp_unsigned("==", before, ir.IntType(8)(0))

    return types.boolean(record), generate


@intrinsic
def unlock(_typing: Any, record: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        builder.store_atomic(ir.IntType(8)(0), _lock_address(builder, record, args[0]), "release", 1)
        return context.get_dummy_value()

    return types.none(record), generate


@intrinsic
def store_flags(_typing: Any, flags: Any, index: Any, word: Any) -> Any:
    """Writes the lowest 16 bits of a word to 16 places of a flat bool array."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        bits = builder.bitcast(builder.trunc(args[2], ir.IntType(16)), ir.VectorType(ir.IntType(1), 16))
        spread = builder.zext(bits, ir.VectorType(ir.IntType(8), 16))
        builder.store(spread, builder.bitcast(builder.gep(data, [args[1]]), spread.type.as_pointer()), align=1)
        return context.get_dummy_value()

    return types.none(flags, types.int64, types.int64), generate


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
