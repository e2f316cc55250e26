"""Compiles kernels with numba, with a disk cache that can be stale, damaged or unwritable without harm."""

import contextlib
import hashlib
import logging
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, event
from numba.extending import intrinsic as numba_intrinsic

Function = TypeVar("Function", bound=Callable[..., Any])
log = logging.getLogger("ggp")


@cache
def _folder_digest(folder: Path) -> str:
    sources = (path.read_bytes() for path in sorted(folder.glob("*.py")))
    return hashlib.sha256(
        b"".join(source for source in sources if b"ggp.jit" in source or b"numba" in source)
    ).hexdigest()


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    def _index_key(self, sig: Any, codegen: Any) -> Any:
        # numba notices a change to a kernel's own file, but not to the files beside it that it calls into.
        folder = Path(self._py_func.__code__.co_filename).parent
        return (
            *super()._index_key(sig, codegen),
            _folder_digest(folder),
            _folder_digest(Path(__file__).parent),
        )

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:
            with contextlib.suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(Exception):
            super().save_overload(sig, data)


class _Announcer(event.Listener):  # type: ignore[misc]
    announced = False

    def on_start(self, compilation: Any) -> None:
        ours = compilation.data["dispatcher"].py_func.__module__.startswith(("ggp.", "agent."))
        if ours and not self.announced:
            self.announced = True
            log.info("compiling kernels for this machine; this is done once and can take half a minute")

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
# Without reference counts a kernel cannot allocate, but passing arrays between kernels is free.
_OPTIONS = {"nogil": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """A compiled function that Python calls. It releases the GIL and must not allocate."""
    compiled = numba.njit(**_OPTIONS)(function)
    with contextlib.suppress(RuntimeError, OSError):  # no folder can be written
        compiled._cache = _Cache(function)
    return cast(Function, compiled)


def helper(function: Function) -> Function:
    """A compiled function that only kernels call. It is inlined, since tuples of arrays are passed by value."""
    return cast(Function, numba.extending.register_jitable(forceinline=True, **_OPTIONS)(function))


def intrinsic(definition: Callable[..., Any]) -> Callable[..., Any]:
    """An operation written in LLVM IR; see numba.extending.intrinsic."""
    return cast(Callable[..., Any], numba_intrinsic(definition))
