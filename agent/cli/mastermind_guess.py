import click

from agent.cli import mastermind_options as options
from agent.mastermind.guessing import score_guesses


@click.command()
@options.size
@options.seed
@click.option("--secret", help="The code to find; by default a random one.")
def guess(secret: str | None, **given: options.Value) -> None:
    """Guess the computer's code. It gives hints, and at the end sets your guesses beside the best ones."""
    space = options.space_of(given)
    score_guesses(space, int(options.rng_of(given).choice(space.codes)) if secret is None else space.parse_code(secret))
