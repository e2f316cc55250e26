"""Writes JSON Lines so that every finished line is kept, whenever the writer is killed. It only ever appends."""

import contextlib
import json
import os
from pathlib import Path
from typing import Any

from ggp.errors import RecordError
from ggp.system.files import decoding, is_device, plain_text, writing
from ggp.system.locks import locked
from ggp.system.text import printable

PRIVATE, ORDINARY = 0o600, 0o666


def as_json_data(value: Any) -> Any:
    """What is left of a value once it is stored. JSON has no NaN and no infinity, so those become None."""
    return json.loads(json.dumps(value, default=str), parse_constant=lambda _name: None)


class Journal:
    """Holds a file against other writers until it is closed. `earlier` is the text that the file held.

    Nothing is changed before the first entry, so the caller can still refuse the file. A private one is for its owner.
    """

    def __init__(self, path: Path, *, is_private: bool = False) -> None:
        self._path, self._is_private, self._has_begun = path, is_private, is_device(path)
        with writing(path), contextlib.ExitStack() as held:
            if not is_device(path):
                held.enter_context(locked(path))
            self._is_ours = not path.exists() and not path.is_symlink()
            found = decoding(path.read_bytes() if path.is_file() else b"")
            self.earlier = plain_text(found.unicode_markup or "")
            self._is_blank = not self.earlier.strip()
            # A file that an editor has saved goes on in that editor's encoding.
            self._encoding = "ascii" if self._is_blank else found.original_encoding or "ascii"
            if not self._is_blank and found.detector.sniffed_encoding not in (None, "utf-8", self._encoding):
                raise RecordError(printable(f"{path} is damaged UTF-16 or no text at all; save it as UTF-8"))
            mode = PRIVATE if is_private else ORDINARY
            self._file = held.enter_context(open(path, "ab", 0, opener=lambda name, flags: os.open(name, flags, mode)))
            self._held = held.pop_all()
        self._is_mid_line = not self._is_blank and not self.earlier.endswith("\n")

    def _begin(self) -> None:
        self._has_begun = True
        if self._is_blank:
            self._file.truncate(0)  # a bare byte-order mark would not fit what follows
        if self._is_private:
            with contextlib.suppress(OSError):  # some file systems have no modes
                self._path.chmod(PRIVATE)

    def append(self, entry: dict[str, Any]) -> None:
        data = ("\n" * self._is_mid_line + json.dumps(as_json_data(entry)) + "\n").encode(self._encoding)
        self._is_ours, self._is_mid_line = False, True  # as it stays if the disk fills up
        with writing(self._path):
            if not self._has_begun:
                self._begin()
            while data:
                data = data[self._file.write(data) :]
        self._is_mid_line = False

    def close(self) -> None:
        with self._held:
            self._file.close()
            if self._is_ours:  # it was made here, and never written to
                self._path.unlink(missing_ok=True)
