"""Lines to and from a person, with codes in their colours."""

import os
import sys

import click

from agent.mastermind.codes import MastermindError, Space

BLACK, WHITE = 16, 231
# By the colour's initial: the peg and the letter on it, as numbers in a terminal's palette of 256.
PEGS = {
    "b": (21, WHITE),
    "c": (51, BLACK),
    "g": (40, BLACK),
    "k": (BLACK, WHITE),
    "m": (201, BLACK),
    "n": (94, WHITE),
    "o": (208, BLACK),
    "p": (91, WHITE),
    "r": (160, WHITE),
    "t": (37, BLACK),
    "v": (177, BLACK),
    "w": (WHITE, BLACK),
    "y": (226, BLACK),
}


class InputEndedError(MastermindError):
    """There is nobody left to ask again."""


def painted(space: Space, code: int) -> str:
    """The code's symbols. If most symbols are initials of colours, each of those stands on its colour."""
    text = space.text(code)
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return text
    if 2 * sum(symbol.casefold() in PEGS for symbol in space.symbols) <= space.colors:
        return text
    pegs = [(symbol, PEGS.get(symbol.casefold())) for symbol in text]
    return "".join(click.style(symbol, bg=peg[0], fg=peg[1]) if peg else symbol for symbol, peg in pegs)


def say(text: str = "", end: str = "\n") -> None:
    """click flushes it, and leaves the colours out unless the output is a terminal."""
    click.echo(text + end, nl=False)


def complain(text: str) -> None:
    click.echo(text, err=True)


def ask(prompt: str) -> str:
    say(prompt, end="")
    try:
        line = sys.stdin.readline() if sys.stdin else ""
    except KeyboardInterrupt:
        say()
        raise
    if not line or not sys.stdin.isatty():  # a terminal has echoed the end of the line itself
        say()
    if not line:
        raise InputEndedError("the input ended before the game did")
    return line.removeprefix("\ufeff").strip()


def counted_codes(count: int) -> str:
    return "1 code remains" if count == 1 else f"{count:,} codes remain"
