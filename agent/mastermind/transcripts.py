"""Reads guesses with their scores, from a list or from a pasted dialogue."""

import contextlib
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import click

from agent.mastermind.codes import MastermindError, Space, without_spacing
from agent.mastermind.scores import read_score

ScoreReader = Callable[[Space, str], int]
_WORD = re.compile(r"([^\s=:,;]+)(\s*[=:])?")
_GUESS = re.compile(r"my guess is ?:(.*)")
_PROMPT = re.compile(r"enter the score for this guess ?:")
_REFUSAL = re.compile(r"that is not a score|there is no score to take back")
_REMARK = re.compile(r"pick an? |[\d,]+ codes? remains?|guess \d+:|these \d+ scores|no \w+ gives|compiling kernels")
_END = re.compile(r"i got your|your scores are inconsistent|game terminated")
_NOISE = re.compile('[\ufeff\u200b\u2060"]|^```.*')  # what editors, spreadsheets and chats put around a text


@dataclass
class _Typed:
    """A guess and its score as they were typed, and where."""

    place: str
    guess: str
    score: str = ""


class Transcript(NamedTuple):
    history: list[tuple[int, int]]
    left_out: list[str]  # a sentence for each part of the text that was passed over


def read_arguments(space: Space, arguments: Sequence[str], reader: ScoreReader) -> list[tuple[int, int]]:
    """A shell may have split one entry, such as `1122=1 2`, into several arguments."""
    entries = list(_entries(space, [("", _tidy(argument)) for argument in arguments], by_lines=False))
    for number, entry in enumerate(entries, 1):
        entry.place = f"guess {number}"
    return [_parsed(space, entry, reader) for entry in entries]


def read_text(space: Space, text: str, reader: ScoreReader) -> Transcript:
    """Raises MastermindError, with the line, for anything between the guesses that cannot be read."""
    numbered = enumerate(map(_tidy, text.splitlines()), 1)
    lines = [(f"line {number}", line) for number, line in numbered if line]
    left_out = []
    if any(_GUESS.search(line.casefold()) for _, line in lines):
        entries, outside = _dialogue(lines)
        for place, line in outside:  # such as a shell's prompt
            if not _is_title(space, line):
                raise MastermindError(_unread(place, line))
            if any(_is_code(space, word) for word, _ in _WORD.findall(line)):
                left_out.append(f"{_unread(place, line)}, and was passed over")
        if entries and not entries[-1].score:
            last = entries.pop()
            left_out.append(f"{last.place}: the last guess, {last.guess[:20]!r}, has no score")
    else:
        titles = next((count for count, (_, line) in enumerate(lines) if not _is_title(space, line)), len(lines))
        left_out = [f"{place}: {line[:40]!r} was taken for a title" for place, line in lines[:titles]]
        entries = list(_entries(space, lines[titles:], by_lines=True))
    if not entries:
        raise MastermindError(f"give each guess with its score, such as {_example(space)}")
    return Transcript([_parsed(space, entry, reader) for entry in entries], left_out)


def _tidy(line: str) -> str:
    return " ".join(_NOISE.sub("", unicodedata.normalize("NFKC", click.unstyle(line))).split())


def _example(space: Space) -> str:
    return f"{space.text(int(space.codes[len(space) // 3]))}=11"


def _parsed(space: Space, entry: _Typed, reader: ScoreReader) -> tuple[int, int]:
    try:
        guess = space.parse_code(entry.guess)
        if not entry.score:
            raise MastermindError(
                f"{entry.guess} has no score; give each guess with its score, such as {_example(space)}"
            )
    except MastermindError as error:
        raise MastermindError(f"{entry.place}: {error}") from None
    try:
        return guess, reader(space, entry.score)
    except MastermindError as error:
        raise MastermindError(f"{entry.place}: {entry.score[:20]!r} is not a score: {error}") from None


def _is_code(space: Space, word: str) -> bool:
    return len(word) == space.pegs and all(map(space.is_symbol, word))


def _is_title(space: Space, line: str) -> bool:
    """Whether it does not even try to be a guess. One with a slip in it must be refused, not passed over."""
    first, *others = [word for word, _ in _WORD.findall(line)] or [""]
    with contextlib.suppress(MastermindError):
        read_score(space, " ".join(others[-1:]) if len(others) < 3 or ":" in line else "")
        return False
    is_like_code = len(first) <= space.pegs + 1 and 2 * sum(map(space.is_symbol, first)) > len(first)
    return not (is_like_code or re.search(r"\w ?= ?\w", line))


def _entries(space: Space, lines: Sequence[tuple[str, str]], by_lines: bool) -> Iterator[_Typed]:
    """A guess is followed by its score, which may be several words. The next guess is known by its = or its looks."""
    entry = None
    for place, line in lines:
        before, sign, after = line.partition("=")
        if sign and _is_code(space, without_spacing(before)):  # a guess with spaces between its pegs
            line = f"{without_spacing(before)}={after}"
        for count, (word, sign) in enumerate(_WORD.findall(line)):
            starts_line = by_lines and count == 0
            has_score = entry is not None and bool(entry.score)
            # A score such as 11 or BBWW can look like a code, so one is expected first.
            if entry is None or sign or (has_score and (starts_line or _is_code(space, word))):
                if entry is not None:
                    yield entry
                entry = _Typed(place, word)
            else:
                entry.score = f"{entry.score} {word}".lstrip()
    if entry is not None:
        yield entry


def _unread(place: str, line: str) -> str:
    return f"{place}: {line[:60]!r} is not a line of the dialogue"


def _dialogue(lines: Sequence[tuple[str, str]]) -> tuple[list[_Typed], list[tuple[str, str]]]:
    """The scores that stood in the end, and the other lines above and below the dialogue.

    A later score replaces one that was refused, and `undo` takes one back.
    """
    entries: list[_Typed] = []
    above: list[tuple[str, str]] = []
    below: list[tuple[str, str]] = []
    awaits_score = has_ended = False
    for place, line in lines:
        text = line.casefold()
        guess, (_, *answers) = _GUESS.search(text), _PROMPT.split(text)
        if not (guess or answers or _END.match(text)):
            if awaits_score and entries and not entries[-1].score and len(text) < 12:  # typed below the prompt
                entries[-1].score = text
            elif _REFUSAL.match(text) and entries:
                entries[-1].score = ""
            elif not _REMARK.match(text):
                (below if entries else above).append((place, line))
            awaits_score = False
            continue
        if guess and has_ended:
            raise MastermindError(f"{place}: a second game begins here; give one at a time")
        if below:
            raise MastermindError(_unread(*below[0]))
        if guess:
            if entries and entries[-1].score == "undo":
                del entries[-2:]
            entries.append(_Typed(place, _PROMPT.split(guess[1])[0].strip()))
        if answers and not entries:
            raise MastermindError(f"{place}: a score with no guess that could be read before it")
        if answers:
            entries[-1].score = "" if _REFUSAL.search(answers[-1]) else answers[-1].strip()
        awaits_score, has_ended = bool(answers), bool(_END.match(text))
    if entries and entries[-1].score in ("undo", "^c"):
        entries[-1].score = ""
    return entries, above + below
