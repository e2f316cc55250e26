"""The `mastermind` command and its sub-commands."""

import click

from agent.cli import mastermind_options as options
from agent.cli.mastermind_advise import advise
from agent.cli.mastermind_check import check
from agent.cli.mastermind_guess import guess
from agent.cli.mastermind_solve import solve
from agent.cli.mastermind_stats import stats
from agent.mastermind import console
from agent.mastermind.session import GuessingSession
from agent.mastermind.strategies import default_name, make_strategy


@click.group(
    invoke_without_command=True,
    commands=[advise, guess, stats, solve, check],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@options.size
@options.strategy
@options.seed
@click.option("--secret", help="Let the computer score its own guesses against this number.")
@click.option("--explain", is_flag=True, help="Show how many codes remain, and which scores contradict each other.")
@click.version_option(package_name="ggp-agent")
@click.pass_context
def mastermind(context: click.Context, /, secret: str | None, explain: bool, **given: options.Value) -> None:
    """Pick a number, and score the computer's guesses.

    A score is 10 for each digit in its place, plus 1 for each other digit that is present, each digit of your
    number counted once. One black peg and two white ones may also be written 1 2, 1b2w, BWW or 1A2B. Type `undo` to
    take the last score back.
    """
    if context.invoked_subcommand is not None:
        context.default_map = {
            context.invoked_subcommand: {**given, "secret": secret} if context.invoked_subcommand == "guess" else given
        }
        return
    space, rng = options.space_of(given), options.rng_of(given)
    code = None if secret is None else space.parse_code(secret)
    strategy = make_strategy(str(given["strategy"] or default_name(space)), space, rng)
    console.play(space, GuessingSession(space, strategy, rng), code, explain)
