"""How numba is asked to compile a kernel: with which options, and for which types."""

import inspect
import typing
from collections.abc import Callable
from typing import Annotated, Any

import numba
import numpy as np
from numba import types

# Without reference counts a kernel cannot allocate, but passing arrays between kernels is free.
OPTIONS = {"nogil": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def _numba_type(annotation: Any) -> Any:
    origin, parts = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is Annotated:
        return types.Array(numba.from_dtype(np.dtype(parts[1])), parts[2], "C")
    if origin is tuple:
        return types.Tuple(list(map(_numba_type, parts)))
    if hasattr(annotation, "_fields"):
        return types.BaseTuple.from_types(list(map(_numba_type, annotation.__annotations__.values())), annotation)
    return {int: types.int64, float: types.float64, bool: types.boolean}[annotation]


def declared_types(function: Callable[..., Any]) -> tuple[Any, ...]:
    return tuple(_numba_type(each.annotation) for each in inspect.signature(function).parameters.values())
