"""From a file as someone saved it to text with plain line ends."""

import codecs
from pathlib import Path

from ggp.errors import RulesError
from ggp.gdl.findings import Source
from ggp.text import printable

MAX_CHARACTERS = 8 << 20


def decode(data: bytes) -> str:
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return data.decode("utf-32", "replace")
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", "replace")
    sample = data[:4096]
    if sample.count(0) * 4 > len(sample):
        return data.decode("utf-16-le" if sample[1::2].count(0) > sample[::2].count(0) else "utf-16-be", "replace")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data.removeprefix(codecs.BOM_UTF8).decode("latin-1")


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return decode(file.read(4 * MAX_CHARACTERS + 8))
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise RulesError(printable(f"cannot read {path}: {reason}")) from None


def make_source(text: str, name: str) -> Source:
    if len(text) > MAX_CHARACTERS:
        raise Source(name, "").error(0, f"the rules are longer than the limit of {MAX_CHARACTERS >> 20} MB")
    return Source(name, text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"))
