"""Reads files as people save them, and replaces files without ever leaving half of one."""

import contextlib
import logging
import os
import re
import secrets
import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import platformdirs

from ggp.errors import RecordError
from ggp.system.text import printable

if TYPE_CHECKING:
    from bs4 import UnicodeDammit

_STRAY = re.compile("\\A(?:\ufeff|ÿþ|þÿ)|\0")
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())  # it takes an empty file for a failure


def decoding(data: bytes) -> "UnicodeDammit":
    """By the byte-order mark, or else in the first of these encodings that fits."""
    from bs4 import UnicodeDammit  # it takes a tenth of a child process's start, and those read no text

    return UnicodeDammit(data, user_encodings=["utf-8", "windows-1252", "latin-1"])


def decode(data: bytes) -> str:
    return decoding(data).unicode_markup or ""


def plain_text(text: str) -> str:
    """With line feeds as line ends, and without the byte-order marks and nulls that tools leave behind."""
    return _STRAY.sub("", text).replace("\r\n", "\n").replace("\r", "\n")


def data_folder() -> Path:
    """For what is the user's own, and so must outlast the cache."""
    if chosen := os.environ.get("GGP_DATA_DIR"):
        return Path(chosen)
    folder = platformdirs.user_data_path("ggp-agent", appauthor=False)
    for old in (folder / "ggp-agent").glob("*/*"):  # on Windows, version 0.1.0 doubled the folder's name
        with contextlib.suppress(OSError):
            if old.is_file() and not (new := folder / old.parent.name / old.name).exists():
                new.parent.mkdir(exist_ok=True)
                old.rename(new)
    return folder


def is_device(path: Path) -> bool:
    """Such as a pipe or /dev/null. It is written to as it is: never read, replaced or removed."""
    return path.exists() and not path.is_file() and not path.is_dir()


@contextlib.contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turns a failure of the system into a RecordError that names the file."""
    try:
        yield
    except OSError as error:
        raise RecordError(printable(f"cannot write {path}: {error.strerror or error}")) from None


@contextlib.contextmanager
def draft_beside(path: Path) -> Iterator[Path]:
    """A name for a new file in the same folder, since only there can it take the other's place at one stroke."""
    with writing(path):
        draft = path.resolve().with_name(f".ggp-{secrets.token_hex(6)}.tmp")
        try:
            yield draft
        finally:
            draft.unlink(missing_ok=True)


def replace_file(path: Path, data: bytes, *, is_private: bool = False) -> None:
    """If it fails, the old file is whole."""
    if is_device(path):
        with writing(path):
            path.write_bytes(data)
        return
    with draft_beside(path) as draft:
        with open(draft, "xb", opener=partial(os.open, mode=0o600 if is_private else 0o666)) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if path.exists() and not is_private:
            shutil.copymode(path, draft)
        draft.replace(path.resolve())
