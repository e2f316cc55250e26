import itertools

import click

from agent import solving
from agent.cli import options
from ggp.hosting.assignment import available_cores
from ggp.text import printable


@click.command()
@click.argument("game")
@click.option("--seconds", type=options.Seconds(), default=30, show_default=True, help="Give up after this long.")
@click.option(
    "--lines", type=click.IntRange(0), default=60, show_default=True, help="How much of the strategy to show."
)
@click.option("--threads", type=options.THREADS, help="All cores by default.")
@options.memory
@options.as_json
def solve(game: str, seconds: float, lines: int, threads: int | None, memory: int, as_json: bool) -> None:
    """Find the exact or equilibrium value and strategy of a small game."""
    answer = solving.solve(options.load_game(game, "auto"), seconds, threads or available_cores(), memory)
    strategy = list(itertools.islice(answer.strategy, lines + 1))
    if as_json:
        found = {"values": answer.values, "method": answer.method, "exploitability": answer.exploitability}
        options.emit({**found, "strategy": strategy[:lines]})
        return
    click.echo(printable("Value: " + ", ".join(f"{role} {value:.2f}" for role, value in answer.values.items())))
    if answer.exploitability is not None:
        click.echo(f"Exploitability: {answer.exploitability:.6f} goal points")
    click.echo(f"Method: {answer.method}")
    for line in strategy[:lines] + ["... (--lines shows more)"] * (len(strategy) > lines):
        click.echo("  " + printable(line))
