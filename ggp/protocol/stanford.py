"""The messages of Stanford's Gamemaster, and its spelling of terms."""

import re
from collections.abc import Collection
from typing import NamedTuple

from ggp.errors import ProtocolError
from ggp.gdl.syntax.dialects import with_syntax
from ggp.gdl.syntax.kif import MAX_DEPTH
from ggp.protocol.messages import Start, checked_clock, checked_term, split
from ggp.system.text import excerpt

MAX_TERM = 10_000  # characters
ENDLESS_CLOCK = 30.0  # seconds that are taken where the manager sets no limit
_MARK = re.compile(r'"[^"]*"|[()\[\],]')
_SYMBOL = re.compile(r'[\w.+*/-]+|"[^"\s();]*"')
_ARITIES = {"ping": 0, "start": 4, "play": 1, "stop": 1, "abort": 0}


class Envelope(NamedTuple):
    number: str
    sender: str
    receiver: str
    kind: str
    fields: list[str]

    def reply(self, body: str) -> str:
        return f"message({self.number},{self.receiver},{self.sender},{body})"


def _items(text: str) -> list[str]:
    """What stands between the outermost commas."""
    items, depth, start = [], 0, 0
    for mark in _MARK.finditer(text):
        depth += (mark[0] in "([") - (mark[0] in ")]")
        if depth < 0:
            break
        if mark[0] == "," and not depth:
            items.append(text[start : mark.start()].strip())
            start = mark.end()
    if depth:
        raise ProtocolError(f"unbalanced brackets in '{excerpt(text, 40)}'")
    return [*items, text[start:].strip()] if text.strip() else []


def _compound(text: str) -> tuple[str, list[str]]:
    name, bracket, rest = text.strip().partition("(")
    if not (bracket and rest.endswith(")") and _SYMBOL.fullmatch(name.strip())):
        raise ProtocolError(f"expected a name with its arguments in brackets, but found '{excerpt(text, 40)}'")
    return name.strip(), _items(rest[:-1])


def parse_envelope(text: str) -> Envelope:
    name, items = _compound(text)
    if name != "message" or len(items) != 4 or not all(_SYMBOL.fullmatch(own) and len(own) < 200 for own in items[:3]):
        raise ProtocolError(f"expected message(id,sender,receiver,body), but found '{excerpt(text, 60)}'")
    kind, fields = _compound(items[3])
    if kind not in _ARITIES:
        raise ProtocolError(f"unknown message '{excerpt(kind, 40)}'")
    if len(fields) != _ARITIES[kind]:
        raise ProtocolError(f"'{kind}' has {len(fields)} arguments here, but takes {_ARITIES[kind]}")
    return Envelope(items[0], items[1], items[2], kind, fields)


def parse_start(match: str, fields: list[str]) -> Start:
    """Each rule gets a line, so that a finding's line is the rule's number."""
    role, rules, *clocks = fields
    seconds = (ENDLESS_CLOCK if clock == "infinity" else checked_clock(clock) for clock in clocks)
    return Start(match, as_kif(role), with_syntax("\n".join(_compound(rules)[1]), "stanford"), *seconds)


def as_kif(term: str) -> str:
    def converted(text: str, depth: int) -> str:
        if depth > MAX_DEPTH:
            raise ProtocolError(f"brackets nest deeper than the limit of {MAX_DEPTH}")
        if _SYMBOL.fullmatch(text):
            return text
        if text.startswith("[") and text.endswith("]"):
            items = [converted(own, depth + 1) for own in _items(text[1:-1])]
            return "".join(f"(cons {own} " for own in items) + "nil" + ")" * len(items)
        name, parts = _compound(text)
        return f"({' '.join([name, *(converted(own, depth + 1) for own in parts)])})" if parts else name

    if len(term) > MAX_TERM:
        raise ProtocolError(f"a move or a role is longer than the limit of {MAX_TERM:,} characters")
    return checked_term(converted(term, 0))


def bracketed_names(rules: str) -> set[str]:
    """Those that are written as `go()`, which Stanford tells from `go`, and KIF does not."""
    return set(re.findall(r"(?<![\w.+*/-])([\w.+*/-]++)\(\s*\)", rules))


def as_stanford(kif: str, bracketed: Collection[str]) -> str:
    if not kif.startswith("("):
        return "[]" if kif == "nil" else kif + "()" * (kif in bracketed)
    name, *items = split(kif)
    parts = [as_stanford(item, bracketed) for item in items]
    if name == "cons" and len(parts) == 2 and parts[1].startswith("["):
        return f"[{parts[0]}{',' * (parts[1] != '[]')}{parts[1][1:]}"
    return f"{name}({','.join(parts)})"


def identifier(name: str) -> str:
    """As a symbol, since the manager takes a capital for a variable."""
    return re.sub(r"[^a-z0-9_-]+", "_", name.lower()).strip("_-") or "player"
