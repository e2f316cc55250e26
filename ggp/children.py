"""Child processes that talk in pickles over their standard streams, and end when their parent does.

They start as fresh interpreters on a named module, so the caller's script needs no `__main__` guard.
"""

import contextlib
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from typing import IO, Any

import psutil

_BOOTSTRAP = (
    "import pickle, runpy, sys; sys.stdin.buffer.peek() or sys.exit(); "  # the parent may have ended already
    "sys.path[:] = pickle.load(sys.stdin.buffer); "
    "runpy.run_module(sys.argv[1], run_name='__main__')"
)
_ENVIRONMENT = {
    "PYTHONHASHSEED": "0",  # sets of terms then keep their order from run to run, as seeded play needs
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
}


class Child:
    """The parent's end. `on_message` runs on a reader thread, and is given None once the child is gone."""

    def __init__(self, module: str, on_message: Callable[[Any], None]) -> None:
        self.on_message = on_message
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _BOOTSTRAP, module],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | _ENVIRONMENT,
            start_new_session=True,  # Ctrl-C is the parent's to handle
        )
        self.pid = self._process.pid
        self._outbox: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self.send([os.path.abspath(entry) for entry in sys.path])
        threading.Thread(target=self._read, args=(self._process.stdout,), daemon=True).start()
        threading.Thread(target=self._write, args=(self._process.stdin,), daemon=True).start()

    def send(self, message: Any) -> None:
        """Never blocks, even if the child hangs."""
        self._outbox.put(pickle.dumps(message))

    def _write(self, stream: IO[bytes]) -> None:
        with contextlib.suppress(OSError), stream:
            while (data := self._outbox.get()) is not None:
                stream.write(data)
                stream.flush()

    def _read(self, stream: IO[bytes]) -> None:
        with stream:
            while True:
                try:
                    message = pickle.load(stream)
                except Exception:
                    break
                self.on_message(message)
        self.kill()
        self._process.wait()
        self.on_message(None)

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def memory(self) -> int:
        try:
            return int(psutil.Process(self.pid).memory_info().rss)
        except psutil.Error:
            return 0

    def kill(self) -> None:
        self._process.kill()
        self._outbox.put(None)


class Parent:
    """The child's end. `on_message` runs on a reader thread, which ends the process when the parent goes."""

    def __init__(self, on_message: Callable[[Any], None], on_exit: Callable[[], None] = lambda: None) -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        self._stream = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)  # a stray print must not garble the messages
        self._lock = threading.Lock()
        self._on_exit = on_exit
        threading.Thread(target=self._read, args=(on_message,), daemon=True).start()

    def _read(self, on_message: Callable[[Any], None]) -> None:
        try:
            while True:
                on_message(pickle.load(sys.stdin.buffer))
        finally:
            self.exit()

    def exit(self) -> None:
        self._on_exit()
        os._exit(0)

    def send(self, message: Any) -> None:
        data = pickle.dumps(message)
        with self._lock:
            try:
                self._stream.write(data)
                self._stream.flush()
            except OSError:
                self.exit()
