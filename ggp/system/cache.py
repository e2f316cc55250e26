"""All that is kept between runs: kernels, circuits and solved games.

An entry is named by a digest of everything that it was made from, its maker's source included, so it is never stale and
its format needs no version. It is checked against a second digest when read. Whatever goes wrong costs only time.
"""

import contextlib
import hashlib
import os
import pickle
import re
import sys
import tempfile
import zlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Generic, TypeVar

import platformdirs

from ggp.system.graphs import reachable

Value = TypeVar("Value")
MAX_BYTES = 512 << 20  # in each folder
SUFFIX = ".compiled"
_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(r"^ *from ((?:ggp|agent)\b[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def user_folder() -> Path:
    return Path(os.environ.get("GGP_CACHE_DIR") or platformdirs.user_cache_path("ggp-agent", appauthor=False))


@cache
def source_of(module: str) -> str:
    """Empty for a name that is no module of ours."""
    path = _ROOT / (module.replace(".", "/") + ".py")
    return path.read_text(encoding="utf-8") if path.is_file() else ""


@cache
def _imports(module: str) -> list[str]:
    found = []
    for origin, names in _IMPORT.findall(source_of(module)):
        found += [origin] if source_of(origin) else [f"{origin}.{name}" for name in re.findall(r"\w+", names)]
    return list(filter(source_of, found))


@cache
def all_modules() -> list[str]:
    paths = (path for package in ("ggp", "agent") for path in sorted((_ROOT / package).rglob("*.py")))
    return [".".join(path.relative_to(_ROOT).with_suffix("").parts) for path in paths]


def modules_behind(module: str) -> list[str]:
    """One of our modules, and all of ours that it imports, however indirectly."""
    return sorted(reachable([module], _imports))


@cache
def source_digest(module: str) -> bytes:
    return hashlib.sha256("\0".join(map(source_of, modules_behind(module))).encode()).digest()


class CacheEntry(Generic[Value]):
    """The place for what the module `maker` makes from `content`, which is bytes or has a full `repr`.

    An entry that depends on no game is kept `with_install`, beside the code, unless that folder cannot be written.
    """

    def __init__(self, maker: str, *content: object, with_install: bool = False) -> None:
        digest = hashlib.sha256(source_digest(maker))
        for part in (sys.implementation.cache_tag, *content):
            digest.update(hashlib.sha256(part if isinstance(part, bytes) else ascii(part).encode()).digest())
        self.name = digest.hexdigest()[:40] + SUFFIX
        self._folders = [_ROOT / "ggp" / "__pycache__"] * with_install + [user_folder()]

    def _checksum(self, packed: bytes) -> bytes:
        return hashlib.sha256(self.name.encode() + packed).digest()

    def read(self) -> Value | None:
        for folder in self._folders:
            with contextlib.suppress(OSError):
                data = (folder / self.name).read_bytes()
                if data[:32] == self._checksum(data[32:]):
                    with contextlib.suppress(OSError):
                        os.utime(folder / self.name)  # the entries that were read last are dropped last
                    value: Value = pickle.loads(zlib.decompress(data[32:]))
                    return value
        return None

    def exists(self) -> bool:
        """It may still be damaged."""
        return any(os.path.exists(folder / self.name) for folder in self._folders)

    def places(self) -> Iterator[Path]:
        """Where it may be written, the best first."""
        for folder in self._folders:
            with contextlib.suppress(OSError):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            yield folder / self.name

    def write(self, value: Value) -> None:
        packed = zlib.compress(pickle.dumps(value), 1)
        for path in self.places():
            with contextlib.suppress(OSError):
                with tempfile.NamedTemporaryFile(dir=path.parent, suffix=SUFFIX, delete=False) as file:
                    file.write(self._checksum(packed) + packed)
                os.chmod(file.name, 0o644)  # an install may serve several users
                os.replace(file.name, path)
                _drop_oldest(path.parent)
                return


def _drop_oldest(folder: Path) -> None:
    entries = sorted(((path.stat(), path) for path in folder.glob("*" + SUFFIX)), key=lambda entry: -entry[0].st_mtime)
    total = 0
    for status, path in entries:
        total += status.st_size
        if total > MAX_BYTES:
            path.unlink(missing_ok=True)
