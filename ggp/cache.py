"""Compiled games on disk. Whatever goes wrong with the cache costs only time."""

import contextlib
import hashlib
import os
import tempfile
import zlib
from functools import cache
from pathlib import Path

import platformdirs

MAX_BYTES = 512 << 20
SUFFIX = ".compiled"


def folder() -> Path:
    return Path(os.environ.get("GGP_CACHE_DIR") or platformdirs.user_cache_path("ggp-agent"))


@cache
def _compiler_digest() -> bytes:
    """Entries belong to the code that made them, so their format needs no version."""
    return hashlib.sha256(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py"))))).digest()


def _path(key: object) -> Path:
    return folder() / (hashlib.sha256(_compiler_digest() + ascii(key).encode()).hexdigest()[:40] + SUFFIX)


def _checksum(path: Path, packed: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + packed).digest()


def read(key: object) -> bytes | None:
    path = _path(key)
    try:
        data = path.read_bytes()
    except OSError:
        return None
    if data[:32] != _checksum(path, data[32:]):
        return None
    with contextlib.suppress(OSError):
        path.touch()
    return zlib.decompress(data[32:])


def write(key: object, value: bytes) -> None:
    path, packed = _path(key), zlib.compress(value, 1)
    with contextlib.suppress(OSError):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=path.parent, suffix=SUFFIX, delete=False) as file:
            file.write(_checksum(path, packed) + packed)
        os.replace(file.name, path)
        _drop_oldest()


def _drop_oldest() -> None:
    entries = sorted(((path.stat(), path) for path in folder().glob("*" + SUFFIX)), key=lambda e: -e[0].st_mtime)
    total = 0
    for status, path in entries:
        total += status.st_size
        if total > MAX_BYTES:
            path.unlink(missing_ok=True)
