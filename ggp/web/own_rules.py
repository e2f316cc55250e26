"""Keeps the rules that people paste into the lobby, each as a plain file under its name."""

import contextlib
import itertools
import re
from pathlib import Path

from ggp.errors import UsageError
from ggp.system.files import decode, replace_file, writing

MAX_SHEETS, MAX_NAME = 200, 40
UNNAMED = "my game"


class OwnRules:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def names(self) -> list[str]:
        return sorted(path.stem for path in self._folder.glob("*.gdl") if path.stem == tidy_name(path.stem))

    def _path(self, name: str) -> Path:
        if name not in self.names():
            raise UsageError("no rules are kept under that name")
        return self._folder / f"{name}.gdl"

    def read(self, name: str) -> str:
        with contextlib.suppress(OSError):
            return decode(self._path(name).read_bytes())
        raise UsageError(f"the rules of {name} cannot be read")

    def keep(self, wanted: str, rules: str, edited: str | None = None) -> str:
        """Gives the name that they got. Only the sheet that is being `edited` is ever written over."""
        taken, wanted = {name.casefold(): name for name in self.names()}, tidy_name(wanted) or UNNAMED
        names = itertools.chain([wanted], (f"{wanted[: MAX_NAME - 4].strip()} {n}" for n in itertools.count(2)))
        for name in (taken.get(own.casefold(), own) for own in names):
            if name.casefold() not in taken or name == edited or self.read(name) == rules:
                break
        if name.casefold() not in taken and len(taken) >= MAX_SHEETS:
            raise UsageError(f"{MAX_SHEETS} rule sheets are kept, which is the limit; remove some")
        with writing(self._folder):
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        replace_file(self._folder / f"{name}.gdl", rules.encode())
        return name

    def remove(self, name: str) -> None:
        with writing(path := self._path(name)):
            path.unlink(missing_ok=True)


def tidy_name(name: str) -> str:
    """With only what any file system takes."""
    return " ".join(re.sub(r"[^\w+-]", " ", name).split())[:MAX_NAME].strip()
