"""Makes Ctrl-C, SIGTERM and a closed terminal end a command soon, in good order, and with no traceback."""

import _thread
import contextlib
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Coroutine, Iterator

PATIENCE_SECONDS = 1.5  # then it interrupts again, since a library may have swallowed the first
LAST_SECONDS = 5.0  # then it gives up on tidying


class _Interruption:
    status = 0
    cancel: Callable[[], object] | None = None  # a gentler way to stop than an exception

    def handle(self, number: int, _frame: object) -> None:
        if not self.status:
            self.status = 128 + number
            threading.Thread(target=self._insist, daemon=True).start()
            if self.cancel is not None:
                self.cancel()
                return
        raise KeyboardInterrupt

    def _insist(self) -> None:
        time.sleep(PATIENCE_SECONDS)
        _thread.interrupt_main()
        time.sleep(LAST_SECONDS - PATIENCE_SECONDS)
        os._exit(self.status)


_interruption = _Interruption()


@contextlib.contextmanager
def handling_interrupts() -> Iterator[None]:
    """Whatever error an interrupted import or library turns the interrupt into, the command ends as interrupted."""
    report = sys.unraisablehook
    sys.unraisablehook = lambda failure: None if _interruption.status else report(failure)
    numbers = [signal.SIGINT, signal.SIGTERM]
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # as under nohup
        numbers.append(signal.SIGHUP)
    try:
        for number in numbers:
            signal.signal(number, _interruption.handle)
        yield
    except BaseException:
        if not _interruption.status:
            raise
    finally:
        for number in numbers:
            signal.signal(number, lambda *_: os._exit(_interruption.status or 128 + signal.SIGINT))
    if _interruption.status:
        sys.exit(_interruption.status)


def was_interrupted() -> bool:
    return bool(_interruption.status)


def run_async(work: Coroutine[object, object, None]) -> None:
    """An interrupt cancels the work, so that it can take leave of remote players."""
    import asyncio  # the console game does without it

    async def cancellable() -> None:
        task, loop = asyncio.ensure_future(work), asyncio.get_running_loop()
        loop.set_exception_handler(
            lambda _, event: None if was_interrupted() else loop.default_exception_handler(event)
        )
        _interruption.cancel = lambda: loop.call_soon_threadsafe(task.cancel)
        try:
            await task
        finally:
            _interruption.cancel = None

    asyncio.run(cancellable())
