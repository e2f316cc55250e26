import click

from agent.cli import mastermind_options as options
from agent.mastermind.scores import read_score
from agent.mastermind.terminal import painted, say


@click.command()
@click.argument("secret")
@click.argument("scores", nargs=-1, metavar="[GUESS=SCORE]...")
@options.size
def check(secret: str, scores: tuple[str, ...], **given: options.Value) -> int:
    """Show which score was wrong. With no scores given, reads them from standard input. Exits with 1 if one was."""
    space = options.space_of(given)
    code, wrong = space.parse_code(secret), 0
    for number, (guess, told) in enumerate(options.history_of(space, scores or ("-",), read_score), 1):
        true = space.score(guess, code)
        wrong += told != true
        verdict = "right" if told == true else f"wrong: it should be {true}"
        say(f"guess {number}: {painted(space, guess)} scored {told}, {verdict}")
    return int(wrong > 0)
