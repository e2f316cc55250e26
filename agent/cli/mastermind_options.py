"""Options that the sub-commands of `mastermind` share."""

import sys
import time
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import click
import numpy as np

from agent.mastermind.codes import MAX_COLORS, MAX_PEGS, MastermindError, Space
from agent.mastermind.strategies import NAMES

Command = TypeVar("Command", bound=Callable[..., Any])
Value = Any
strategy = click.option("--strategy", type=click.Choice(NAMES), help="By default, the best one that answers in time.")
seed = click.option("--seed", type=int, help="The same seed and scores give the same guesses.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def size(command: Command) -> Command:
    pegs = click.option(
        "--pegs", type=click.IntRange(1, MAX_PEGS), default=4, show_default=True, help="Digits in the number."
    )
    colors = click.option(
        "--colors",
        type=click.IntRange(1, MAX_COLORS),
        default=6,
        show_default=True,
        help="The highest digit.",
    )
    no_repeats = click.option("--no-repeats", is_flag=True, help="No digit twice, in the number or in a guess.")
    return pegs(colors(no_repeats(command)))


def space_of(given: Mapping[str, Value]) -> Space:
    try:
        return Space(given["pegs"], given["colors"], not given["no_repeats"])
    except MastermindError as error:
        raise click.UsageError(str(error)) from None


def rng_of(given: Mapping[str, Value]) -> np.random.Generator:
    return np.random.default_rng(None if given["seed"] is None else given["seed"] % (1 << 128))


def progress_printer() -> Callable[[str], None]:
    """Prints a line to standard error every few seconds, and so nothing on a short run."""
    started = last = time.monotonic()

    def report(text: str) -> None:
        nonlocal last
        if time.monotonic() - last > max(2.0, (last - started) / 5):
            last = time.monotonic()
            print(f"{last - started:.0f} s: {text}", file=sys.stderr, flush=True)

    return report
