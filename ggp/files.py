"""Reads files as people save them, and replaces files without ever leaving half of one."""

import contextlib
import math
import os
import re
import secrets
import shutil
from collections.abc import Iterator
from pathlib import Path

import charset_normalizer
import platformdirs

from ggp.errors import RecordError
from ggp.text import printable

ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "latin_1"]
_STRAY = re.compile("\\A(?:\ufeff|ï»¿|ÿþ|þÿ)|\0")


def decode(data: bytes) -> str:
    """With a threshold, text as full of brackets as GDL is would be taken for noise."""
    return str(charset_normalizer.from_bytes(data, cp_isolation=ENCODINGS, threshold=math.inf).best())


def plain_text(text: str) -> str:
    """With line feeds as line ends, and without the byte-order marks and nulls that tools leave behind."""
    return _STRAY.sub("", text).replace("\r\n", "\n").replace("\r", "\n")


def data_folder() -> Path:
    """For what is the user's own, and so must outlast the cache."""
    return Path(os.environ.get("GGP_DATA_DIR") or platformdirs.user_data_path("ggp-agent"))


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
def _draft(path: Path) -> Iterator[Path]:
    """A name for a new file in the same folder, since only there can it take the other's place at one stroke."""
    with writing(path):
        draft = path.resolve().with_name(f".ggp-{secrets.token_hex(6)}.tmp")
        try:
            yield draft
        finally:
            draft.unlink(missing_ok=True)


def check_output(path: Path, signature: str | None = None) -> None:
    """Finds out before the work starts that its output cannot be written, or would replace a file of the user's.

    An earlier output may be replaced. It is known by the signature, a pattern that its first bytes hold.
    """
    with writing(path):
        if is_device(path):
            return
        if path.exists() and not (path.is_file() and _is_replaceable(path, signature)):
            raise RecordError(printable(f"{path} exists already; choose another name or remove it"))
        if path.exists():
            path.open("ab").close()
    with _draft(path) as draft:
        draft.write_bytes(b"\n")


def _is_replaceable(path: Path, signature: str | None) -> bool:
    with path.open("rb") as file:
        start = file.read(512)
    return not start or bool(signature and re.search(signature, decode(start)))


def replace_file(path: Path, data: bytes) -> None:
    """If it fails, the old file is whole."""
    if is_device(path):
        with writing(path):
            path.write_bytes(data)
        return
    with _draft(path) as draft:
        with draft.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path.resolve())
