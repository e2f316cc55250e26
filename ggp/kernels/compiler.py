"""The child process that compiles kernels. It alters numba, which so stays as it is in the user's own process."""

import contextlib
import gc
import os
from typing import Any, NamedTuple

from ggp.kernels.catalogue import Kernel
from ggp.kernels.processor import processor
from ggp.system.children import Parent
from ggp.system.locks import InUseError, locked


class KernelJob(NamedTuple):
    kernel: Kernel
    patience: float  # seconds to wait for another process that is compiling it; with 0 the job is then handed back


class KernelReply(NamedTuple):
    entry: str = ""  # its name in the cache, which differs from the parent's if the source has changed since
    code: bytes | None = None  # None for a job that is handed back


def serve(parent: Parent[KernelJob, KernelReply]) -> None:
    gc.disable()  # collection would take a tenth of the time
    _, os.environ["NUMBA_CPU_NAME"], os.environ["NUMBA_CPU_FEATURES"] = processor()
    while True:
        job = parent.receive()
        with contextlib.suppress(Exception):  # the parent then compiles it, and so gets the error itself
            parent.send(_reply_to(job))
            continue
        return


def _reply_to(job: KernelJob) -> KernelReply:
    entry = job.kernel.entry()
    with contextlib.ExitStack() as held:
        for path in entry.places():
            try:
                held.enter_context(locked(path, job.patience))
                break
            except InUseError:
                if not job.patience:
                    return KernelReply()
                break
            except OSError:
                continue
        if (code := entry.read()) is None:
            entry.write(code := _compiled(job.kernel))
    return KernelReply(entry.name, code)


def _compiled(kernel: Kernel) -> bytes:
    """numba would optimise each helper and make machine code for it, though only its copy in the kernel ever runs."""
    from unittest.mock import patch

    import numba
    from numba.core import codegen, cpu, serialize

    from ggp.kernels.signatures import OPTIONS, declared_types

    def optimise(library: Any) -> None:
        if library.name == kernel.name:
            passes, builder = library.codegen._module_pass_manager()
            passes.run(library._final_module, builder)

    def finish(library: Any, original: Any = codegen.JITCodeLibrary._finalize_final_module) -> None:
        if library.name == kernel.name:
            original(library)
        library._finalized = True

    def executable(context: Any, library: Any, *rest: Any, original: Any = cpu.CPUContext.get_executable) -> Any:
        # A helper is never called from Python, but numba files it under a built-in function of its own.
        return original(context, library, *rest) if library.name == kernel.name else [].append

    function = kernel.function().py_func
    compiled, signature = numba.njit(**OPTIONS)(function), declared_types(function)
    changes: dict[str, Any] = {"_optimize_functions": lambda *_: None, "_optimize_final_module": optimise}
    with (
        patch.multiple(codegen.JITCodeLibrary, _finalize_final_module=finish, **changes),
        patch.object(cpu.CPUContext, "get_executable", executable),
    ):
        compiled.compile(signature)
    return bytes(serialize.dumps(compiled.overloads[signature]._reduce()))
