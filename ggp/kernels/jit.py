"""Compiles kernels with numba, and keeps their machine code in our cache.

It uses numba's internals, which is why `pyproject.toml` caps numba's version.
"""

import logging
import pickle
from collections.abc import Callable
from typing import Any, TypeVar, cast

import llvmlite
import numba
from numba.core import caching, compiler, event, serialize
from numba.extending import intrinsic as numba_intrinsic

from ggp.errors import CircuitError
from ggp.system.cache import CacheEntry, source_digest

Function = TypeVar("Function", bound=Callable[..., Any])
log = logging.getLogger("ggp")
if numba.config.DISABLE_JIT:
    raise CircuitError("NUMBA_DISABLE_JIT is set, but the kernels run only compiled; unset it")


class _KernelCache(caching.NullCache):  # type: ignore[misc]
    """numba's own cache misses changes to the files that a kernel calls into, and runs damaged code unchecked."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._module, self._name = function.__module__, function.__qualname__
        source_digest(self._module)  # taken now, while the files still hold the code that was imported

    def _entry(self, signature: Any, codegen: Any) -> CacheEntry[bytes]:
        versions = numba.__version__, llvmlite.__version__
        target = codegen.magic_tuple(), numba.config.BOUNDSCHECK
        return CacheEntry(self._module, self._name, tuple(map(str, signature)), versions, target, with_install=True)

    def load_overload(self, signature: Any, context: Any) -> Any:
        """It does not refresh the context as numba's does, since that takes long and only compiling needs it."""
        stored = self._entry(signature, context.codegen()).read()
        return stored and compiler.CompileResult._rebuild(context, *pickle.loads(stored))

    def save_overload(self, signature: Any, result: Any) -> None:
        self._entry(signature, result.codegen).write(serialize.dumps(result._reduce()))


class _Announcer(event.Listener):  # type: ignore[misc]
    announced = False

    def on_start(self, compilation: Any) -> None:
        ours = compilation.data["dispatcher"].py_func.__module__.startswith(("ggp.", "agent."))
        if ours and not self.announced:
            self.announced = True
            log.info("compiling kernels for this machine; this is done once and can take a minute")

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
# Without reference counts a kernel cannot allocate, but passing arrays between kernels is free.
_OPTIONS = {"nogil": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """A compiled function that Python calls. It releases the GIL and must not allocate."""
    compiled = numba.njit(**_OPTIONS)(function)
    compiled._cache = _KernelCache(function)
    return cast(Function, compiled)


def helper(function: Function) -> Function:
    """A compiled function that only kernels call. It is inlined, since tuples of arrays are passed by value."""
    return cast(Function, numba.extending.register_jitable(forceinline=True, **_OPTIONS)(function))


def intrinsic(definition: Callable[..., Any]) -> Callable[..., Any]:
    """An operation written in LLVM IR; see numba.extending.intrinsic."""
    return cast(Callable[..., Any], numba_intrinsic(definition))
