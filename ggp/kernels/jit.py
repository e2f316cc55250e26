"""The decorators for compiled code. It uses numba's internals, which is why `pyproject.toml` caps numba's version."""

import pickle
import warnings
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, compiler
from numba.extending import intrinsic as numba_intrinsic

from ggp.errors import CircuitError
from ggp.kernels.catalogue import Kernel
from ggp.kernels.compiling import machine_code
from ggp.kernels.signatures import OPTIONS, declared_types
from ggp.system.cache import source_digest

Function = TypeVar("Function", bound=Callable[..., Any])
if numba.config.DISABLE_JIT:
    raise CircuitError("NUMBA_DISABLE_JIT is set, but the kernels run only compiled; unset it")


class _KernelCache(caching.NullCache):  # type: ignore[misc]
    """numba's own cache misses changes to the files that a kernel calls into, and runs damaged code unchecked."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function, self._kernel = function, Kernel(function.__module__, function.__name__)
        source_digest(function.__module__)  # taken now, while the files still hold the code that was imported

    def load_overload(self, signature: Any, context: Any) -> Any:
        """On None numba compiles it here, which is slow and is not kept."""
        if tuple(signature) != declared_types(self._function):
            warnings.warn(f"undeclared types for {self._kernel}: {signature}", RuntimeWarning, stacklevel=1)
            return None
        code = machine_code(self._kernel)
        return code and compiler.CompileResult._rebuild(context, *pickle.loads(code))


def kernel(function: Function) -> Function:
    """A compiled function that only Python calls, with the types of its annotations.

    It releases the GIL and must not allocate. The catalogue finds it by this decorator's name.
    """
    compiled = numba.njit(**OPTIONS)(function)
    compiled._cache = _KernelCache(function)
    return cast(Function, compiled)


def helper(function: Function) -> Function:
    """A compiled function that only kernels call. It is inlined, since tuples of arrays are passed by value."""
    return cast(Function, numba.extending.register_jitable(forceinline=True, **OPTIONS)(function))


def intrinsic(definition: Callable[..., Any]) -> Callable[..., Any]:
    """An operation written in LLVM IR; see numba.extending.intrinsic."""
    return cast(Callable[..., Any], numba_intrinsic(definition))
