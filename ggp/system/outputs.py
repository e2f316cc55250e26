"""Writes a command's output files, and never in place of anything that the user made or changed."""

import contextlib
import hashlib
import itertools
import logging
import os
from pathlib import Path

from ggp.errors import RecordError
from ggp.system.files import data_folder, draft_beside, is_device, replace_file, writing
from ggp.system.text import printable

log = logging.getLogger("ggp")


class OutputFile:
    """Made before the work starts, so that a path that will not do is refused at once with a RecordError.

    An output with a `kind` replaces an earlier one of that kind, if a receipt in the data folder proves it unchanged.
    """

    def __init__(self, path: Path, kind: str | None = None) -> None:
        self._path, self._kind = path, kind
        with writing(path):
            if is_device(path):
                return
            if not self._is_free(path):
                cause = ", and is not this command's unchanged output" if kind else ""
                raise RecordError(printable(f"{path} exists already{cause}; choose another name or remove it"))
            if path.exists():
                path.open("ab").close()
        with draft_beside(path) as draft:
            draft.write_bytes(b"\n")

    def write(self, data: bytes, *, is_private: bool = False) -> Path:
        """Returns where it went: to a new name, if someone has changed the file during the work."""
        path = self._path
        with writing(path):
            if not is_device(path) and not self._is_free(path):
                names = (self._path.with_stem(f"{self._path.stem}-{number}") for number in itertools.count(2))
                path = next(name for name in names if not name.exists())
                log.warning("%s", printable(f"{self._path} was changed meanwhile, so the output goes to {path}"))
        replace_file(path, data, is_private=is_private)
        if self._kind and not is_device(path):
            with contextlib.suppress(OSError):  # without a receipt, the next run asks for another name
                (receipt := self._receipt(path)).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                receipt.write_bytes(hashlib.sha256(data).digest())
        return path

    def _receipt(self, path: Path) -> Path:
        name = hashlib.sha256(os.fsencode(f"{self._kind} {path.resolve()}")).hexdigest()[:40]
        return data_folder() / "receipts" / name

    def _is_free(self, path: Path) -> bool:
        if not path.exists() or (path.is_file() and not path.stat().st_size):
            return True
        with contextlib.suppress(OSError), path.open("rb") as file:
            return self._receipt(path).read_bytes() == hashlib.file_digest(file, "sha256").digest()
        return False
