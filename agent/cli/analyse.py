import dataclasses

import click

from agent.api.analysis import analyse as analyse_position
from agent.cli import options
from ggp.errors import MoveError
from ggp.match.lines import follow_line
from ggp.system.quotas import available_cores
from ggp.system.text import printable

SHOWN_MOVES = 10


@click.command()
@click.argument("game")
@click.argument("moves", nargs=-1, metavar="[MOVE]...")
@click.option("--seconds", type=options.Seconds(), help="How long to think.  [default: 2]")
@options.playouts
@click.option("--role", help="Whose move to find; the first with a choice by default.")
@click.option("--threads", type=options.THREADS, help="All cores by default.")
@options.seed
@options.as_json
@options.syntax
def analyse(
    game: str,
    moves: tuple[str, ...],
    seconds: float | None,
    playouts: int | None,
    role: str | None,
    threads: int | None,
    seed: int | None,
    as_json: bool,
) -> None:
    """Find the best moves after these. List the choices of all roles, chance too, and leave forced moves out."""
    loaded = options.load_game(game)
    steps, state, choosers = follow_line(loaded, moves)
    if not choosers:
        goals = ", ".join(f"{name} {loaded.goal(state, name)}" for name in loaded.roles)
        raise MoveError(printable(f"no choice is left after these moves; the goals are {goals}"))
    role = loaded.roles[loaded.sheet.role_number(role or choosers[0])]
    seconds = seconds or (None if playouts else 2.0)
    found = analyse_position(loaded, role, None, steps, seconds, threads or available_cores(), seed, playouts)
    if as_json:
        options.emit({"role": role, **dataclasses.asdict(found)})
        return
    value = "" if found.value is None else f", expecting {found.value:.2f}"
    click.echo(printable(f"{role} plays {found.move}{value}"))
    click.echo(f"Guarantee: {found.guarantee.in_words(found.error_bound)}\nMethod: {found.method}")
    shown = list(found.policy | found.values)[:SHOWN_MOVES]
    for move in shown:
        worth = " " * 7
        if move in found.values:
            worth = f"{found.values[move]:7.2f}  {found.guarantees[move].in_words(found.error_bounds.get(move))}"
        share = f"  played {found.policy[move]:.1%}" if 0 < found.policy.get(move, 0) < 1 else ""
        click.echo(printable(f"  {move:{max(map(len, shown))}} {worth}{share}".rstrip()))
