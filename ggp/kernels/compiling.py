"""Has kernels compiled by child processes: those that are wanted on all cores, and then the rest on one.

Kernels are named by how the names of their modules begin.
"""

import contextlib
import logging
import os
import queue
import sys
import threading
import time
from collections import deque
from collections.abc import Sequence

from ggp.budget import UNLIMITED, Budget, off_the_clock
from ggp.errors import CircuitError
from ggp.kernels import compiler
from ggp.kernels.catalogue import Kernel, kernels
from ggp.kernels.compiler import KernelJob, KernelReply
from ggp.system.cache import user_folder
from ggp.system.children import Child
from ggp.system.quotas import available_cores, available_memory
from ggp.system.text import PROGRESS, bar, printable

log = logging.getLogger("ggp")
MAX_COMPILERS, BYTES_FOR_EACH = 8, 1 << 30  # one takes less than half of that
PATIENCE = 60.0  # seconds, for another process that has taken a kernel on


class _Orders:
    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._wanted: deque[KernelJob] = deque()
        self._others: deque[Kernel] | None = None  # listed at the first order
        self._taken: set[Kernel] = set()
        self._compilers = 0
        self.made: dict[Kernel, bytes | None] = {}  # for where no cache can be written; None if it failed

    def is_done(self, kernel: Kernel) -> bool:
        return kernel in self.made or kernel.entry().exists()

    def add(self, missing: Sequence[Kernel], *, is_urgent: bool) -> None:
        with self._lock:
            if self._others is None:
                log.info("compiling kernels for this machine; this is done once")
                self._others = deque(kernels("") if available_cores() > 1 else ())
            new = [KernelJob(kernel, 0.0) for kernel in missing if kernel not in self._taken]
            jobs = [*new, *self._wanted] if is_urgent else [*self._wanted, *new]
            self._wanted = deque({job.kernel: job for job in jobs}.values())
            most = min(available_cores(), MAX_COMPILERS, max(1, available_memory() // BYTES_FOR_EACH))
            while self._compilers < min(most, len(self._wanted) + len(self._taken)):
                self._compilers += 1
                threading.Thread(target=self._run_compiler, daemon=True).start()

    def _take(self) -> KernelJob | None:
        """None tells a compiler to end. The last one goes on with those that nobody has asked for."""
        with self._lock:
            if self._wanted:
                job = self._wanted.popleft()
            else:
                while self._compilers == 1 and self._others and self.is_done(self._others[0]):
                    self._others.popleft()
                if self._compilers > 1 or not self._others:
                    self._compilers -= 1
                    return None
                job = KernelJob(self._others.popleft(), PATIENCE)
            self._taken.add(job.kernel)
            return job

    def _run_compiler(self) -> None:
        replies: queue.SimpleQueue[KernelReply | None] = queue.SimpleQueue()
        child: Child[KernelJob, KernelReply] | None = None
        while (job := self._take()) is not None:
            reply = None
            with contextlib.suppress(OSError, RuntimeError):  # no process can be started
                (child := child or Child(compiler.serve, replies.put)).send(job)
                reply = replies.get()
            with self._lock:
                self._taken.remove(job.kernel)
                if reply is None:
                    self.made[job.kernel] = child = None
                elif reply.code is None:
                    self._wanted.append(job._replace(patience=PATIENCE))
                else:
                    self.made[job.kernel] = reply.code if reply.entry == job.kernel.entry().name else None
        if child is not None:
            child.kill()


_orders = _Orders()
if sys.platform != "win32":
    os.register_at_fork(after_in_child=lambda: _Orders.__init__(_orders))  # a copy has no compilers


def _missing(wanted: Sequence[Kernel]) -> list[Kernel]:
    return [kernel for kernel in wanted if not _orders.is_done(kernel)]


def are_compiled(*beginnings: str) -> bool:
    return not _missing(kernels(*beginnings))


def _order(wanted: Sequence[Kernel]) -> list[Kernel]:
    if missing := _missing(wanted):
        _orders.add(missing, is_urgent=False)
    return missing


def order(*beginnings: str) -> None:
    """It does not wait."""
    _order(kernels(*beginnings))


def wait_for(*beginnings: str, budget: Budget = UNLIMITED) -> bool:
    """Whether they were compiled in time. If not, that goes on."""
    return _wait_for(kernels(*beginnings), budget)


def _wait_for(wanted: Sequence[Kernel], budget: Budget) -> bool:
    missing = _order(wanted)
    total, shown = len(missing), 0
    try:
        while missing and budget.seconds_left() > 0:
            if shown != len(missing):
                shown, done = len(missing), total - len(missing)
                log.log(PROGRESS, "%s %d of %d", bar(done / total), done, total)
            time.sleep(0.02)
            missing = _missing(missing)
    finally:
        if shown:
            log.log(PROGRESS, "")
    return not missing


def load(*beginnings: str, but: Sequence[str] = ()) -> None:
    """Makes them ready for their first call, except those of some names. They must be no sweeps."""
    wanted = [kernel for kernel in kernels(*beginnings) if kernel.name not in but]
    _order(wanted)
    from ggp.kernels.signatures import declared_types  # it loads numba, while the compilers start

    if unloaded := [function for function in map(Kernel.function, wanted) if not function.signatures]:
        with off_the_clock():
            _wait_for(wanted, UNLIMITED)
        for function in unloaded:
            function.compile(declared_types(function.py_func))


def machine_code(kernel: Kernel) -> bytes | None:
    """For its first call. None if no child process could compile it."""
    if (code := kernel.entry().read()) is not None:
        return code
    if kernel not in _orders.made:
        with off_the_clock():
            _orders.add([kernel, *_missing(kernels(kernel.module))], is_urgent=True)
            while kernel not in _orders.made:
                time.sleep(0.01)
    return _orders.made[kernel]


def compile_and_keep_all() -> None:
    """It mends a damaged cache too. Raises CircuitError."""
    wait_for("")
    for kernel in kernels(""):
        if machine_code(kernel) is None:
            raise CircuitError(f"no child process could compile {kernel.module}.{kernel.name}")
        if not kernel.entry().exists():
            raise CircuitError(printable(f"neither the install nor {user_folder()} can be written; set GGP_CACHE_DIR"))
