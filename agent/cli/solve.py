import contextlib
import itertools
from collections.abc import Iterator
from pathlib import Path

import click

from agent.api.solving import Solution, shelve
from agent.api.solving import solve as solve_game
from agent.api.strategy_file import FORMAT, all_choices, strategy_json
from agent.api.strategy_text import best_line, strategy_lines
from agent.cli import options
from ggp.budget import UNLIMITED, Budget, OutOfBudgetError
from ggp.errors import TooLargeError
from ggp.system.outputs import OutputFile
from ggp.system.quotas import available_cores, within_quota
from ggp.system.text import printable

MIN_LISTING_SECONDS = 60.0
SHOWN_LINES = 60


@click.command()
@click.argument("game")
@click.option("--seconds", type=options.Seconds(), default=30, show_default=True, help="Give up after this long.")
@click.option(
    "--lines",
    type=click.IntRange(0),
    help=f"How much of the strategy to show.  [default: {SHOWN_LINES}; all of a puzzle, or with --json]",
)
@click.option("--threads", type=options.THREADS, help="All cores by default.")
@options.memory
@click.option("--output", type=click.Path(path_type=Path), help="Write the whole strategy to this file, as JSON.")
@options.as_json
@options.syntax
def solve(
    game: str,
    seconds: float,
    lines: int | None,
    threads: int | None,
    memory: int | None,
    output: Path | None,
    as_json: bool,
) -> None:
    """Find the value and a strategy of a small game, and say how far they can be trusted."""
    file = output and OutputFile(output, FORMAT)
    solution = solve_game(options.load_game(game), seconds, threads or available_cores(), memory or within_quota())
    listing_seconds = max(MIN_LISTING_SECONDS, 2 * seconds)
    try:
        if file:
            file.write(strategy_json(solution, listing_seconds))
    finally:  # the value is worth telling even if the file cannot be written
        if as_json:
            options.emit(_as_data(solution, lines, listing_seconds))
        else:
            is_puzzle = len(solution.game.roles) == 1 and not solution.game.sheet.is_gdl2
            usual, allowed = (None, listing_seconds) if is_puzzle else (SHOWN_LINES, max(1.0, seconds / 4))
            if _show(solution, usual if lines is None else lines, allowed) and is_puzzle:
                _draw_the_end(solution)
    shelve(solution)


def _listed(items: Iterator[object], limit: int | None) -> tuple[list[object], bool]:
    """Those that there is time and room for, and whether that is all."""
    found: list[object] = []
    with contextlib.suppress(OutOfBudgetError, TooLargeError):
        found.extend(itertools.islice(items, limit))
        return found, next(items, None) is None
    return found, False


def _as_data(solution: Solution, limit: int | None, seconds: float) -> dict[str, object]:
    game, budget = solution.game, Budget.of(seconds)
    lines, has_all_lines = _listed(strategy_lines(game, solution, budget), limit)
    if game.sheet.is_gdl2:
        field, (items, has_all) = "choices", _listed(all_choices(solution, seconds), limit)
    else:
        field, (items, has_all) = "moves", _listed((moves for _, moves in best_line(game, solution, budget)), limit)
    names = "values", "guarantee", "error_bound", "method", "exploitability"
    claims = {name: getattr(solution, name) for name in names}
    return claims | {"strategy": lines, field: items, "is_whole": has_all_lines and has_all}


def _show(solution: Solution, limit: int | None, seconds: float) -> bool:
    """Says whether that was the whole strategy."""
    lines, is_whole = _listed(strategy_lines(solution.game, solution, Budget.of(seconds)), limit)
    click.echo(printable("Value: " + ", ".join(f"{role} {value:.2f}" for role, value in solution.values.items())))
    click.echo(f"Guarantee: {solution.guarantee.in_words(solution.error_bound)}")
    if solution.exploitability:
        click.echo(f"Exploitability: {solution.exploitability:.6f} goal points")
    click.echo(f"Method: {solution.method}")
    for line in lines:
        click.echo("  " + printable(str(line)))
    if not is_whole:
        click.echo("  ... (--lines shows more)" if len(lines) == limit else "  ...")
    return is_whole


def _draw_the_end(solution: Solution) -> None:
    game, state = solution.game, solution.game.initial_state
    for _, moves in best_line(game, solution, UNLIMITED):
        state = game.next(state, moves)
    click.echo("At the end:")
    for line in game.picture(state):
        click.echo("  " + printable(line))
