import json
import math
import sys

import click

from agent.cli import mastermind_options as options
from agent.mastermind.advice import advise as find_advice
from agent.mastermind.advising import advice_fields, advice_lines, follow_game
from agent.mastermind.codes import MastermindError
from agent.mastermind.console import contradiction_lines
from agent.mastermind.contradictions import smallest_contradiction
from agent.mastermind.scores import parse_score
from agent.mastermind.terminal import complain, say


@click.command()
@click.argument("scores", nargs=-1, metavar="[GUESS=SCORE]...")
@options.size
@click.option(
    "--seconds",
    type=click.FloatRange(0, 1e6),
    help="Time to improve the advice, in games too large to solve at once.  [default: 1]",
)
@options.as_json
def advise(scores: tuple[str, ...], seconds: float | None, as_json: bool, **given: options.Value) -> None:
    """Give the best next guess after your own, such as: advise 1122=11 3344=1

    With no guesses, on a terminal, it follows a game turn by turn. With -, it reads them from standard input.
    """
    space = options.space_of(given)
    if seconds is not None and math.isnan(seconds):
        raise click.BadParameter("nan is not a number of seconds", param_hint="--seconds")
    if not scores and not as_json:
        if sys.stdin and sys.stdin.isatty():
            follow_game(space, seconds)
            return
        complain("No guesses were given, so this is for the first. Pass - to read them from standard input.")
    history = options.history_of(space, scores, parse_score)
    if not len(space.guesser(history)):
        places = smallest_contradiction(space, history)
        if as_json:
            say(json.dumps({"guess": None, "remaining": 0, "contradiction": [place + 1 for place in places]}))
        raise MastermindError("\n".join(contradiction_lines(space, [(place + 1, *history[place]) for place in places])))
    advice = find_advice(space, history, seconds)
    say(
        json.dumps(advice_fields(space, history, advice))
        if as_json
        else "\n".join(advice_lines(space, history, advice))
    )
