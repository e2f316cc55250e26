import itertools
import time
from pathlib import Path

import click

from agent.cli import options
from agent.solving import Solution
from agent.solving import solve as solve_game
from agent.strategy_file import FORMAT, strategy_json
from agent.strategy_text import strategy_lines
from ggp.budget import Budget
from ggp.files import check_output, replace_file
from ggp.hosting.assignment import available_cores
from ggp.text import printable

MIN_LISTING_SECONDS = 60.0


@click.command()
@click.argument("game")
@click.option("--seconds", type=options.Seconds(), default=30, show_default=True, help="Give up after this long.")
@click.option(
    "--lines", type=click.IntRange(0), default=60, show_default=True, help="How much of the strategy to show."
)
@click.option("--threads", type=options.THREADS, help="All cores by default.")
@options.memory
@click.option("--output", type=click.Path(path_type=Path), help="Write the whole strategy to this file, as JSON.")
@options.as_json
@options.syntax
def solve(
    game: str, seconds: float, lines: int, threads: int | None, memory: int, output: Path | None, as_json: bool
) -> None:
    """Find the value and a strategy of a small game, and say how far they can be trusted."""
    if output is not None:
        check_output(output, FORMAT)
    loaded = options.load_game(game)
    solution = solve_game(loaded, seconds, threads or available_cores(), memory)
    listing = strategy_lines(loaded, solution, Budget.until(time.monotonic() + max(1.0, seconds / 4)))
    strategy = list(itertools.islice(listing, lines + 1))
    if as_json:
        names = "values", "guarantee", "error_bound", "method", "exploitability"
        options.emit({**{name: getattr(solution, name) for name in names}, "strategy": strategy[:lines]})
    else:
        _show(solution, strategy[:lines] + ["... (--lines shows more)"] * (len(strategy) > lines))
    if output is not None:
        replace_file(output, strategy_json(solution, max(MIN_LISTING_SECONDS, 2 * seconds)))


def _show(solution: Solution, strategy: list[str]) -> None:
    click.echo(printable("Value: " + ", ".join(f"{role} {value:.2f}" for role, value in solution.values.items())))
    click.echo(f"Guarantee: {solution.guarantee.in_words(solution.error_bound)}")
    if solution.exploitability:
        click.echo(f"Exploitability: {solution.exploitability:.6f} goal points")
    click.echo(f"Method: {solution.method}")
    for line in strategy:
        click.echo("  " + printable(line))
