"""Writes JSON Lines so that every finished line is kept, whenever the writer is killed. It only ever appends."""

import contextlib
import json
from pathlib import Path
from typing import Any

import filelock

from ggp.errors import RecordError
from ggp.files import decode, is_device, writing
from ggp.text import printable

WIDE_ENCODINGS = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")


def as_json_data(value: Any) -> Any:
    """What is left of a value once it is stored. JSON has no NaN and no infinity, so those become None."""
    return json.loads(json.dumps(value, default=str), parse_constant=lambda _name: None)


class Journal:
    """Holds a file against other writers until it is closed. `earlier` is the text that the file held.

    Nothing is written before the first entry, so the caller can still refuse the file.
    """

    def __init__(self, path: Path) -> None:
        self._path, self._held = path, contextlib.ExitStack()
        with writing(path), contextlib.ExitStack() as held:
            if not is_device(path):
                held.enter_context(_lock(path))
            self._is_ours = not path.exists() and not path.is_symlink()
            data = path.read_bytes() if path.is_file() else b""
            self.earlier = decode(data)
            if "\0" in self.earlier[:8] and self.earlier.strip("\0"):
                raise RecordError(printable(f"{path} is damaged UTF-16 or no text at all; save it as UTF-8"))
            self._file = held.enter_context(path.open("ab", buffering=0))
            self._held = held.pop_all()
        # A file that an editor has saved goes on in that editor's encoding.
        last = self.earlier[-1:] or "\ufeff"
        fitting = (name for name in WIDE_ENCODINGS if last != "\0" and data.endswith(last.encode(name)))
        self._encoding = next(fitting, "ascii")
        self._is_mid_line = last not in "\ufeff\n\r"

    def append(self, entry: dict[str, Any]) -> None:
        data = ("\n" * self._is_mid_line + json.dumps(as_json_data(entry)) + "\n").encode(self._encoding)
        self._is_ours, self._is_mid_line = False, True  # as it stays if the disk fills up
        with writing(self._path):
            while data:
                data = data[self._file.write(data) :]
        self._is_mid_line = False

    def close(self) -> None:
        with self._held:
            self._file.close()
            if self._is_ours:  # it was made here, and never written to
                self._path.unlink(missing_ok=True)


def _lock(path: Path) -> contextlib.AbstractContextManager[object]:
    target = path.resolve()
    target.parent.stat()  # filelock would make a missing folder
    try:
        return filelock.FileLock(target.with_name(f".{target.name}.lock"), thread_local=False).acquire(blocking=False)
    except filelock.Timeout:
        raise RecordError(printable(f"{path} is in use by another run; wait for it, or name another file")) from None
