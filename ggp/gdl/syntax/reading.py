"""From a file as someone saved it to text with plain line ends."""

import re
from pathlib import Path

from ggp.errors import RulesError
from ggp.gdl.findings import Source
from ggp.system.files import decode, plain_text
from ggp.system.text import printable

MAX_CHARACTERS = 8 << 20
# Dropping the nulls restores such UTF-16 only if every character had one. Comments do not matter.
_SPLIT_CHARACTER = re.compile(r"^[^;%\n]*[^\0;%\n]{2}", re.MULTILINE)


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            text = decode(file.read(4 * MAX_CHARACTERS + 8))
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise RulesError(printable(f"cannot read {path}: {reason}")) from None
    if "\0" in text[:2] and _SPLIT_CHARACTER.search(text):
        raise RulesError(printable(f"{path} is damaged UTF-16, or lacks its byte-order mark; save it as UTF-8"))
    return text


def make_source(text: str, name: str) -> Source:
    if len(text) > MAX_CHARACTERS:
        raise Source(name, "").error(0, f"the rules are longer than the limit of {MAX_CHARACTERS >> 20} MB")
    return Source(name, plain_text(text))
