"""Gives a file to one writer at a time. A lock ends with its process, however that ends."""

import contextlib
import errno
from collections.abc import Iterator
from pathlib import Path

import filelock

from ggp.errors import RecordError
from ggp.system.text import printable

PATIENCE_SECONDS = 0.2  # someone who only looks whether a file is in use holds its lock for a moment


class InUseError(RecordError):
    """Another run is writing to the file."""


@contextlib.contextmanager
def locked(path: Path, seconds: float = PATIENCE_SECONDS) -> Iterator[None]:
    """Raises InUseError and OSError. It leaves no file behind."""
    target = path.resolve()
    target.parent.stat()  # filelock would make a missing folder
    marker = target.with_name(f".{target.name}.lock")
    with contextlib.ExitStack() as held:
        try:
            held.enter_context(_acquire(marker, seconds))
        except filelock.Timeout:
            raise InUseError(printable(f"{path} is in use by another run; wait for it, or name another file")) from None
        try:
            yield
        finally:
            with contextlib.suppress(OSError):  # while it is still held; on Windows, filelock removes it
                marker.unlink()


def _acquire(marker: Path, seconds: float) -> contextlib.AbstractContextManager[object]:
    try:
        return filelock.FileLock(marker, thread_local=False).acquire(seconds)
    except OSError as error:
        if error.errno not in (errno.ENOLCK, errno.EOPNOTSUPP):
            raise
    # The file system has no locks, so a file that names its process stands for one.
    return filelock.SoftFileLock(marker.with_suffix(".pid"), thread_local=False).acquire(seconds)


def is_in_use(path: Path) -> bool:
    try:
        with contextlib.suppress(OSError), locked(path, 0):
            pass
    except InUseError:
        return True
    return False
