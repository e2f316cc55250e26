import sys

import click

from agent.cli import mastermind_options as options
from agent.mastermind.console import audit


@click.command()
@click.argument("secret")
@click.argument("scores", nargs=-1, metavar="[GUESS=SCORE]...")
@options.size
def check(secret: str, scores: tuple[str, ...], **given: options.Value) -> int:
    """Show which score was wrong. With no scores given, reads them from standard input. Exits with 1 if one was."""
    space = options.space_of(given)
    code = space.parse_code(secret)
    rows = list(audit(space, code, " ".join(scores) or sys.stdin.read()))
    for number, (guess, told, true) in enumerate(rows, 1):
        click.echo(
            f"guess {number}: {guess} scored {told}, " + ("right" if told == true else f"wrong: it should be {true}")
        )
    return int(any(told != true for _, told, true in rows))
