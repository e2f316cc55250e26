"""The one way to talk to a child process: typed requests go down, typed replies and log lines come back.

A child is a fresh interpreter that runs one function, its service, so the caller's script needs no `__main__` guard.
Messages are pickled over private pipes. A child ends when its parent does.
"""

import contextlib
import logging
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from typing import IO, Any, Generic, NoReturn, TypeVar

import psutil
from msgspec import Struct

from ggp.errors import ChildError, GGPError
from ggp.system import janitor
from ggp.system.text import PROGRESS, printable

Request = TypeVar("Request")
Reply = TypeVar("Reply")
Result = TypeVar("Result")

log = logging.getLogger("ggp")
POLL_SECONDS = 0.05
_BOOTSTRAP = (
    "import os, pickle, sys; inbox = os.fdopen(os.dup(0), 'rb'); "
    "inbox.peek() or sys.exit(); "  # the parent may have ended already
    "sys.path[:] = pickle.load(inbox); "
    "from ggp.system.children import Parent; Parent(inbox).serve()"
)
_ENVIRONMENT = {
    "PYTHONHASHSEED": "0",  # sets of terms then keep their order from run to run, as seeded play needs
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
}


def _start_python(arguments: list[str], **streams: Any) -> "subprocess.Popen[bytes]":
    """Apart from the terminal, since Ctrl-C is the parent's to handle."""
    program, environment, flags = sys.executable, os.environ | _ENVIRONMENT, 0
    if sys.platform == "win32":
        # A virtual environment's python.exe only starts the real one, whose memory is the one to watch.
        program, environment["__PYVENV_LAUNCHER__"] = sys._base_executable, sys.executable
        flags = subprocess.CREATE_NEW_PROCESS_GROUP
    command = [program, *arguments]
    return subprocess.Popen(
        command, stdin=subprocess.PIPE, env=environment, start_new_session=True, creationflags=flags, **streams
    )


class _Janitor:
    """Keeps a janitor process told of this process's children."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._watched: set[int] = set()
        self._lock = threading.RLock()

    def watch(self, pid: int) -> None:
        with self._lock:
            self._watched.add(pid)
            if self._process is None or self._process.poll() is not None:
                silence = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
                self._process = _start_python(["-I", "-S", janitor.__file__], bufsize=0, **silence)
            self._tell("".join(f"+{pid}\n" for pid in self._watched))

    def forget(self, pid: int) -> bool:
        """Whether it was still watched. Afterwards its number may be another process's."""
        with self._lock:
            is_watched = pid in self._watched
            self._watched.discard(pid)
            self._tell(f"-{pid}\n")
        return is_watched

    def _tell(self, lines: str) -> None:
        if self._process is not None and self._process.stdin is not None:
            with contextlib.suppress(OSError):
                self._process.stdin.write(lines.encode())


_janitor = _Janitor()
if sys.platform != "win32":
    os.register_at_fork(after_in_child=lambda: _Janitor.__init__(_janitor))  # a copy has no children yet


class _Logged(Struct):
    level: int
    text: str


class Child(Generic[Request, Reply]):
    """The parent's end. `on_reply` runs on a reader thread, and is given None once the child is gone.

    The service must be a function at the top level of a module, since the child imports it by name.
    """

    def __init__(
        self, service: "Callable[[Parent[Request, Reply]], None]", on_reply: Callable[[Reply | None], None]
    ) -> None:
        self._on_reply = on_reply
        self._process = _start_python(["-P", "-c", _BOOTSTRAP], stdout=subprocess.PIPE)
        self.pid = self._process.pid
        _janitor.watch(self.pid)
        self._outbox: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._outbox.put(pickle.dumps([os.path.abspath(entry) for entry in sys.path]) + pickle.dumps(service))
        threading.Thread(target=self._read, args=(self._process.stdout,), daemon=True).start()
        threading.Thread(target=self._write, args=(self._process.stdin,), daemon=True).start()

    def send(self, request: Request) -> None:
        """Never blocks, even if the child hangs."""
        self._outbox.put(pickle.dumps(request))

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
                if isinstance(message, _Logged):
                    log.log(message.level, "%s", printable(message.text))
                else:
                    self._on_reply(message)
        self.kill()
        self._process.wait()
        self._on_reply(None)

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def memory(self) -> int:
        try:
            return int(psutil.Process(self.pid).memory_info().rss)
        except psutil.Error:
            return 0

    def kill(self) -> None:
        if _janitor.forget(self.pid):
            janitor.kill_family(self.pid)
        self._outbox.put(None)


class Parent(logging.Handler, Generic[Request, Reply]):
    """The child's end. It is also the handler that passes the child's log on."""

    def __init__(self, inbox: IO[bytes]) -> None:
        super().__init__()
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        self.on_exit: Callable[[], object] = lambda: None
        self._inbox, self._outbox = inbox, os.fdopen(os.dup(1), "wb")
        # The standard streams lead elsewhere, so that a stray `print` or `input` cannot touch the messages.
        os.dup2(2, 1)
        sys.stdout = sys.stderr
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        self._sending = threading.Lock()
        self._requests: queue.SimpleQueue[Request] = queue.SimpleQueue()

    def serve(self) -> None:
        log.addHandler(self)
        log.setLevel(PROGRESS)
        log.propagate = False
        service = pickle.load(self._inbox)
        threading.Thread(target=self._read, daemon=True).start()
        service(self)
        self._exit()

    def _read(self) -> None:
        try:
            while True:
                self._requests.put(pickle.load(self._inbox))
        finally:
            self._exit()

    def _exit(self) -> NoReturn:
        self.on_exit()
        os._exit(0)

    def receive(self) -> Request:
        return self._requests.get()

    def is_quiet(self) -> bool:
        """Whether no request is waiting."""
        return self._requests.empty()

    def send(self, reply: Reply | _Logged) -> None:
        data = pickle.dumps(reply)
        with self._sending:
            try:
                self._outbox.write(data)
                self._outbox.flush()
            except OSError:
                self._exit()

    def emit(self, record: logging.LogRecord) -> None:
        self.send(_Logged(record.levelno, record.getMessage()))


def _evaluate(parent: Parent[Callable[[], Any], tuple[Any] | GGPError]) -> None:
    try:
        parent.send((parent.receive()(),))
    except GGPError as error:
        parent.send(error)
    except (MemoryError, RuntimeError, OSError) as error:
        parent.send(ChildError(f"{type(error).__name__}: {error}"))


def call(function: Callable[[], Result], seconds: float, memory: int, stop: threading.Event | None = None) -> Result:
    """Runs work that cannot be interrupted in a child, which can. Raises ChildError past the caps."""
    replies: queue.SimpleQueue[tuple[Result] | GGPError | None] = queue.SimpleQueue()
    deadline = time.monotonic() + seconds
    try:
        child = Child(_evaluate, replies.put)
    except OSError as error:
        raise ChildError(f"no process could be started: {error}") from None
    try:
        child.send(function)
        while time.monotonic() < deadline and child.memory() <= memory and not (stop and stop.is_set()):
            with contextlib.suppress(queue.Empty):
                reply = replies.get(timeout=POLL_SECONDS)
                if isinstance(reply, tuple):
                    return reply[0]
                raise reply or ChildError("its process died")
    finally:
        child.kill()
    raise ChildError("it takes too much time or memory")
