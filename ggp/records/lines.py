"""Reads versioned JSON Lines, as a crash, an editor or `cat` may have left them."""

import json
import logging
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import msgspec

from ggp.errors import RecordError
from ggp.system.files import decode, plain_text
from ggp.system.text import excerpt, printable

Typed = TypeVar("Typed")
log = logging.getLogger("ggp")
_DECODER = json.JSONDecoder(parse_constant=lambda _name: None)
_FILLED_LINE = re.compile(r"[^\s\ufeff\u200b\x1a].*")


class JsonLine(NamedTuple):
    path: Path
    number: int
    fields: dict[str, Any]
    damage: str = ""  # why it has no fields

    def error(self, message: str) -> RecordError:
        return RecordError(printable(f"{self.path}:{self.number}: {message}"))

    def check(self, format_name: str, version: int) -> None:
        """Raises RecordError if it is damaged, or names another format or a later version."""
        if self.damage:
            raise self.error(f"not a line of JSON: {self.damage}")
        if self.fields.get("format", format_name) != format_name:
            raise self.error(f"not an entry of a {format_name} file")
        if "format" in self.fields and (found := self.fields.get("version")) not in range(1, version + 1):
            raise self.error(f"format version {excerpt(repr(found), 20)} is unknown here; upgrade ggp-agent")

    def field_error(self, error: msgspec.ValidationError) -> RecordError:
        name = re.search(r"(?:`\$\.|field `)(\w+)", str(error))
        what = f"the field '{name[1]}'" if name else "a field"
        return self.error(f"{what} is missing or malformed: {excerpt(str(error), 160)}")

    def typed(self, kind: type[Typed]) -> Typed:
        try:
            return msgspec.convert(self.fields, kind, strict=False)
        except msgspec.ValidationError as error:
            raise self.field_error(error) from None


def read_stored(path: Path) -> str:
    try:
        if path.is_char_device():  # it might never end
            raise RecordError(printable(f"cannot read {path}: it is a device"))
        return decode(path.read_bytes())
    except OSError as error:
        raise RecordError(printable(f"cannot read {path}: {error.strerror}")) from None


def json_lines(path: Path, text: str) -> list[JsonLine]:
    """Skips, with a warning, lines that were cut short and lines of prose. Raises RecordError if only prose is left."""
    found, skipped = [], []
    for line, is_prose in _scan(path, plain_text(text)):
        if is_prose:
            skipped.append(line)
        else:
            found.append(line)
    if skipped and not found and text.strip("\0"):
        raise skipped[0].error("not a line of JSON")
    if skipped:
        more = f", as are {len(skipped) - 1:,} more" if len(skipped) > 1 else ""
        log.warning("%s", skipped[0].error(f"this line is no entry, and is skipped{more}"))
    return [line for line in found if line.fields or not _warn_if_cut(line)]


def _warn_if_cut(line: JsonLine) -> bool:
    if not line.damage:
        log.warning("%s", line.error("this line was cut short, and is skipped"))
    return not line.damage


def _scan(path: Path, text: str) -> Iterator[tuple[JsonLine, bool]]:
    """An object may span lines, as a formatter leaves it. A line that was cut short has no fields and no damage."""
    place, number = 0, 1
    while found := _FILLED_LINE.search(text, place):
        number += text.count("\n", place, found.start())
        line, place = found[0].rstrip(), found.end()
        if not line.startswith("{"):
            yield JsonLine(path, number, {}, "it does not start with '{'"), not re.search(r'"\s*:', line)
            continue
        try:
            source, start = (text, found.start()) if line == "{" else (line, 0)
            fields, end = _DECODER.raw_decode(source, start)
        except (ValueError, RecursionError) as error:
            yield JsonLine(path, number, {}, "" if _is_cut(line) else str(getattr(error, "msg", error))), False
        else:
            yield JsonLine(path, number, fields, "" if fields else "it is empty"), False
            place = found.start() + end - start
            number += text.count("\n", found.start(), place)


def _is_cut(line: str) -> bool:
    """Whether it is the start of an object. Escapes are taken out, since the cut may fall inside one."""
    try:
        msgspec.json.decode(re.sub(r"\\(u\w{0,4}|.|$)|(?<=\d)[.eE][-+]?$|-$", "", line))
    except (msgspec.DecodeError, RecursionError) as error:
        return "truncated" in str(error)
    return False
