"""Messages and dialects as plain data, read and written."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from ggp.errors import MoveError, ProtocolError
from ggp.gdl.syntax import kif
from ggp.gdl.terms import fold
from ggp.history import Step
from ggp.system.text import excerpt

CODEC = "utf-8", "surrogateescape"  # whatever bytes a symbol comes in, it goes back in the same
MAX_CLOCK = 1e6
MAX_TURN = 100_000
MAX_STEP_CHARACTERS = 200_000  # parsing more would hold up the other matches
_TOKEN = re.compile(r"\([^()]*\)|[()]|[^\s()]+")


class Dialect(StrEnum):
    GDL1 = "gdl1"  # (PLAY id (move ...))
    SHORT = "short"  # (PLAY id (percept ...)), Dresden 2011
    LONG = "long"  # (PLAY id turn move (percept ...)), Dresden 2013


BASE_SENDER, DRESDEN_SENDER, BRIDGE_SENDER = "GAMESERVER", "Gamecontroller", "the bridge"


class UnknownMatchError(ProtocolError):
    pass


@dataclass(frozen=True)
class Start:
    match: str
    role: str
    rules: str
    start_clock: float
    play_clock: float


@dataclass(frozen=True)
class Update:
    """A PLAY or a STOP. Without a turn number, the items may be a joint move or percepts."""

    match: str
    is_last: bool
    items: tuple[str, ...] | None  # None before the first move
    turn: int | None = None
    own_move: str | None = None


@dataclass(frozen=True)
class Abort:
    match: str


@dataclass(frozen=True)
class Probe:
    kind: str  # info, ping or preview


Message = Start | Update | Abort | Probe


def split(text: str) -> list[str]:
    """The items of one bracketed list, as text. Rules pass through here unparsed."""
    items, depth, start, is_closed = [], 0, 0, False
    for token in _TOKEN.finditer(text):
        word = token[0]
        if is_closed or (depth == 0 and word[0] != "("):
            raise ProtocolError(f"expected one bracketed list, but found '{excerpt(text[token.start() :], 40)}'")
        if word == "(":
            depth += 1
            start = token.start() if depth == 2 else start
            if depth > kif.MAX_DEPTH + 2:
                raise ProtocolError(f"brackets nest deeper than the limit of {kif.MAX_DEPTH}")
        elif word == ")":
            depth -= 1
            is_closed = depth == 0
            if depth == 1:
                items.append(text[start : token.end()])
        elif depth == 0:
            items, is_closed = word[1:-1].split(), True
        elif depth == 1:
            items.append(word)
    if not is_closed:
        raise ProtocolError("unbalanced brackets: a '(' is never closed" if depth else "the message is empty")
    return items


def parse_message(text: str) -> Message:
    keyword, *fields = split(kif.without_comments(text)) or [""]
    match fold(keyword), fields:
        case "start", [match, role, rules, start_clock, play_clock] if rules[0] == "(":
            return Start(match, checked_term(role), rules[1:-1], checked_clock(start_clock), checked_clock(play_clock))
        case "play" | "stop" as kind, [match, items] if len(text) <= MAX_STEP_CHARACTERS:
            return Update(match, kind == "stop", _terms(items))
        case "play" | "stop" as kind, [match, turn, move, items] if len(text) <= MAX_STEP_CHARACTERS:
            if not (turn.isascii() and turn.isdigit() and len(turn) < 9 and int(turn) <= MAX_TURN):
                raise ProtocolError(f"the turn must be a number from 0 to {MAX_TURN}, not '{excerpt(turn)}'")
            own_move = None if fold(move) == "nil" else checked_term(move)
            return Update(match, kind == "stop", (_terms(items) or ()) if int(turn) else None, int(turn), own_move)
        case "abort", [match]:
            return Abort(match)
        case ("info" | "ping" as kind, []) | ("preview" as kind, [_, _]):
            return Probe(kind)
    if len(text) > MAX_STEP_CHARACTERS and fold(keyword) in ("play", "stop"):
        raise ProtocolError(f"the message is longer than the limit of {MAX_STEP_CHARACTERS} characters")
    usage = _USAGE.get(fold(keyword))
    raise ProtocolError(f"expected {usage}" if usage else f"unknown message '{excerpt(keyword, 40)}'")


_USAGE = {
    "start": "(START id role (rule ...) startclock playclock)",
    "play": "(PLAY id (item ...)) or (PLAY id turn move (percept ...))",
    "stop": "(STOP id (item ...)) or (STOP id turn move (percept ...))",
    "abort": "(ABORT id)",
    "info": "(INFO)",
    "ping": "(PING)",
    "preview": "(PREVIEW (rule ...) clock)",
}


def checked_clock(text: str) -> float:
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not 0 <= seconds <= MAX_CLOCK:
        raise ProtocolError(f"a clock must be a number of seconds up to {MAX_CLOCK:.0f}, not '{excerpt(text)}'")
    return seconds


def checked_term(text: str) -> str:
    try:
        kif.parse_term(text)
    except MoveError as error:
        raise ProtocolError(str(error)) from None
    return " ".join(text.split()).replace("( ", "(").replace(" )", ")")


def _terms(text: str) -> tuple[str, ...] | None:
    return None if fold(text) == "nil" else tuple(map(checked_term, split(text)))


def write_start(match: str, role: str, rules: str, start_clock: int, play_clock: int) -> str:
    return f"(START {match} {role} ({rules}) {start_clock} {play_clock})"


def write_update(keyword: str, match: str, history: Sequence[Step], dialect: Dialect) -> str:
    if not history:
        return f"({keyword} {match} {'0 NIL NIL' if dialect == Dialect.LONG else 'NIL'})"
    step = history[-1]
    items = " ".join((step.moves if dialect == Dialect.GDL1 else step.percepts) or ())
    return f"({keyword} {match} {f'{len(history)} {step.move} ' if dialect == Dialect.LONG else ''}({items}))"
