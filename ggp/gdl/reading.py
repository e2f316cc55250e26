"""From a file as someone saved it to KIF nodes: encodings, line ends, and prose around the rules."""

import codecs
import re
from pathlib import Path

from ggp.errors import RulesError
from ggp.gdl import kif
from ggp.gdl.findings import Source
from ggp.text import printable

MAX_CHARACTERS = 8 << 20
_FACT_THEN_RULES = re.compile(r"\s*[^\s()]+\s+\(\s*(<=|role\s|init\s)", re.IGNORECASE)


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


def read_nodes(source: Source) -> tuple[list[kif.Node], list[int]]:
    """The top-level nodes, and the offsets of the lines that were skipped as prose.

    A line that starts outside all brackets with a word is prose. Its own brackets need not balance.
    Lines of bare words are kept, since they may be facts: the caller knows which names the rules use.
    """
    lines = kif.without_comments(source.text).split("\n")
    prose = []
    open_brackets = 0
    for number, line in enumerate(lines):
        start = line.lstrip()
        if (
            open_brackets <= 0
            and start[:1] not in ("", "(", ")")
            and kif.BRACKET.search(line)
            and not _FACT_THEN_RULES.match(line)
        ):
            prose.append(source.line_starts[number] + len(line) - len(start))
            lines[number] = " " * len(line)
        else:
            open_brackets += line.count("(") - line.count(")")
    return kif.parse(source, "\n".join(lines)), prose
