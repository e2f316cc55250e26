import dataclasses

import click

from agent.api.analysis import Analysis, tidy
from agent.api.analysis import analyse as analyse_position
from agent.cli import options
from ggp.errors import MoveError
from ggp.guarantee import UNBOUNDED, Guarantee
from ggp.history import Step
from ggp.match.lines import follow_line
from ggp.system.quotas import available_cores
from ggp.system.text import printable

SHOWN_MOVES, SHOWN_THROWS = 10, 36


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
    players = [loaded.roles[number] for number in loaded.sheet.players]
    throws = () if choosers[0] in players else loaded.legal(state, choosers[0])
    lines = {throw: follow_line(loaded, [*moves, throw]) for throw in throws} if len(throws) <= SHOWN_THROWS else {}
    waiting = [own for own in (*choosers, *(own for line in lines.values() for own in line[2])) if own in players]
    role = loaded.roles[loaded.sheet.role_number(role or [*waiting, *players, *choosers][0])]
    seconds = seconds or (None if playouts else 2.0)

    def think(history: list[Step], share: float) -> Analysis:
        given = seconds and share * seconds, threads or available_cores(), seed, playouts
        return analyse_position(loaded, role, None, history, *given)

    found, outcomes = think(steps, 0.5 if lines else 1.0), {}
    for throw, (history, after, _) in lines.items():
        goal = Analysis("", {}, loaded.goal(after, role), {}, "the end", Guarantee.EXACT, None, {}, {})
        outcomes[throw] = goal if loaded.is_terminal(after) else think(history, 0.5 / len(lines))
    found = _averaged(found, list(outcomes.values()))
    if as_json:
        more = {"outcomes": {throw: dataclasses.asdict(own) for throw, own in outcomes.items()}} if throws else {}
        options.emit({"role": role, **dataclasses.asdict(found), **more})
        return
    headline = f"{choosers[0]} moves next, and {role} is" if throws else f"{role} plays {found.move}"
    click.echo(printable(headline + _expecting(found, " " if throws else ", ")))
    click.echo(f"Guarantee: {found.guarantee.in_words(found.error_bound)}\nMethod: {found.method}")
    for throw, own in outcomes.items():
        answer = f"{role} plays {own.move}" if own.move else "the match ends"
        click.echo(printable(f"  after {throw}, {answer}{_expecting(own, ', ')}"))
    shown = [] if throws else list(found.policy | found.values)[:SHOWN_MOVES]
    for move in shown:
        worth = " " * 7
        if move in found.values:
            worth = f"{found.values[move]:7.2f}  {found.guarantees[move].in_words(found.error_bounds.get(move))}"
        share = f"  played {found.policy[move]:.1%}" if 0 < found.policy.get(move, 0) < 1 else ""
        click.echo(printable(f"  {move:{max(map(len, shown))}} {worth}{share}".rstrip()))


def _expecting(found: Analysis, joint: str) -> str:
    return "" if found.value is None else f"{joint}expecting {found.value:.2f}"


def _averaged(before: Analysis, outcomes: list[Analysis]) -> Analysis:
    """What follows each move of chance may be known better than the position before it."""
    values = [own.value for own in outcomes if own.value is not None]
    if before.guarantee is not Guarantee.ESTIMATE or not values or len(values) < len(outcomes):
        return before
    error = max(UNBOUNDED if own.guarantee is Guarantee.ESTIMATE else own.error_bound or 0.0 for own in outcomes)
    bound, method = error if 0 < error < UNBOUNDED else None, outcomes[0].method
    mean = tidy(sum(values) / len(values))
    return dataclasses.replace(before, value=mean, method=method, guarantee=Guarantee.of(error), error_bound=bound)
