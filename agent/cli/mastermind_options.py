"""Options that the sub-commands of `mastermind` share."""

import contextlib
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import click
import numpy as np

from agent.mastermind.codes import MAX_COLORS, MAX_PEGS, MastermindError, Space, without_spacing
from agent.mastermind.strategies import NAMES
from agent.mastermind.terminal import complain
from agent.mastermind.transcripts import ScoreReader, read_arguments, read_text

Command = TypeVar("Command", bound=Callable[..., Any])
Value = Any
MAX_INPUT = 1 << 20
strategy = click.option("--strategy", type=click.Choice(NAMES), help="By default, the best one that answers in time.")
seed = click.option("--seed", type=int, help="The same seed and scores give the same guesses.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def size(command: Command) -> Command:
    pegs = click.option(
        "--pegs", type=click.IntRange(1, MAX_PEGS), default=4, show_default=True, help="Digits in the number."
    )
    colors = click.option("--colors", type=click.IntRange(1, MAX_COLORS), help="The highest digit.  [default: 6]")
    symbols = click.option("--symbols", help="A character for each colour, such as RGBYOP or 0123456789.")
    no_repeats = click.option("--no-repeats", is_flag=True, help="No digit twice, in the number or in a guess.")
    return pegs(colors(symbols(no_repeats(command))))


def space_of(given: Mapping[str, Value]) -> Space:
    symbols = without_spacing(given["symbols"] or "")
    if given["symbols"] is not None and not symbols:
        raise click.UsageError("--symbols needs a character for each colour")
    try:
        return Space(given["pegs"], given["colors"] or len(symbols) or 6, not given["no_repeats"], symbols)
    except MastermindError as error:
        raise click.UsageError(str(error)) from None


def history_of(space: Space, arguments: Sequence[str], read_score: ScoreReader) -> list[tuple[int, int]]:
    """Guesses with their scores, from the arguments or, for a dash, from standard input."""
    if list(arguments) != ["-"]:
        return read_arguments(space, arguments, read_score)
    from ggp.system.files import decode  # ggp is slow to import

    data = sys.stdin.buffer.read(MAX_INPUT + 1) if sys.stdin else b""
    if len(data) > MAX_INPUT:
        raise MastermindError(f"the input is longer than {MAX_INPUT:,} bytes, which no game is")
    history, left_out = read_text(space, decode(data), read_score)
    for remark in left_out:
        complain(f"warning: {remark}")
    return history


def rng_of(given: Mapping[str, Value]) -> np.random.Generator:
    return np.random.default_rng(None if given["seed"] is None else given["seed"] % (1 << 128))


def progress_printer() -> Callable[[str], None]:
    """Prints a line to standard error every few seconds, and so nothing on a short run."""
    started = last = time.monotonic()

    def report(text: str) -> None:
        nonlocal last
        if time.monotonic() - last > max(2.0, (last - started) / 5):
            last = time.monotonic()
            with contextlib.suppress(BrokenPipeError):  # the work goes on for its file
                print(f"{last - started:.0f} s: {text}", file=sys.stderr, flush=True)

    return report
