import contextlib
import time
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

import click
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from rich.table import Table
from rich.text import Text

from agent.cli import options
from agent.player import SPEC
from ggp.errors import UsageError
from ggp.gdl.goals import goal_range
from ggp.hosting.assignment import Resources
from ggp.match import standings
from ggp.match.tournament import Tournament, named_players
from ggp.records.results import TournamentResult
from ggp.system.outputs import OutputFile
from ggp.system.text import counted, printable


@click.command()
@click.argument("games", nargs=-1, required=True, metavar="GAME...")
@click.option(
    "--player",
    "players",
    multiple=True,
    default=("auto", "random"),
    metavar="[NAME=]SPEC",
    help="Give once for each; auto and random by default.",
)
@click.option(
    "--rounds", type=click.IntRange(1), default=1, show_default=True, help="A round plays every seating once."
)
@click.option("--results", type=click.Path(path_type=Path), help="Save results here as they come; resume if it exists.")
@click.option("--csv", "table", type=click.Path(path_type=Path), help="Write the standings as CSV.")
@click.option("--record", type=click.Path(path_type=Path), help="Add the matches to this record.")
@options.seed
@options.start_clock
@click.option("--play-clock", type=options.Seconds(), default=2, show_default=True, help="Time for a move.")
@options.playouts
@click.option("--threads", type=options.THREADS, default=1, show_default=True, help="For each agent.")
@options.memory
@click.option("--jobs", type=options.THREADS, help="Matches at once; by default as many as the cores allow.")
@click.option("--cluster", metavar="ADDRESS", help="Run the matches on this dask.distributed scheduler.")
@options.as_json
@options.syntax
def tournament(
    games: tuple[str, ...],
    players: tuple[str, ...],
    rounds: int,
    results: Path | None,
    table: Path | None,
    record: Path | None,
    seed: int | None,
    start_clock: float,
    play_clock: float,
    playouts: int | None,
    threads: int,
    memory: int | None,
    jobs: int | None,
    cluster: str | None,
    as_json: bool,
) -> int:
    """Play every game with every seating of the players, and rate them. Exits with 1 if rules failed in a match."""
    outputs = [path.resolve() for path in (results, table, record) if path]
    if len(set(outputs)) < len(outputs):
        raise click.UsageError("--csv, --record and --results must name different files")
    output = table and OutputFile(table, "standings")
    if results is None:
        options.log.info("results are not saved; with --results FILE a stopped run can resume")
    try:
        loaded, resources = list(map(options.load_game, games)), Resources(threads, memory or 0, playouts)
        named = named_players(players, SPEC, loaded)
        plan = Tournament(loaded, named, rounds, seed, (start_clock, play_clock), resources, SPEC)
        with _progress() as progress:
            played = plan.run(results, record, jobs, cluster, progress)
    except UsageError as error:
        raise click.UsageError(str(error)) from None
    ranges = {game.name: goal_range(game.sheet.vocabulary) for game in plan.games}
    finished, failed = ([result for result in played if bool(result.error) == kind] for kind in (False, True))
    if output:
        output.write(standings.as_csv(finished, ranges))
    _report(failed)
    rows, per_game = standings.standings(finished, ranges), standings.by_game(finished, ranges)
    for row in rows:
        row["games"] = {
            game: own["mean"] for game, part in per_game.items() for own in part if own["player"] == row["player"]
        }
        if as_json:
            options.emit(row)
    if not as_json:
        _print_table(rows, list(per_game) if len(per_game) > 1 else [])
    return 1 if failed else 0


def _report(failed: list[TournamentResult]) -> None:
    for (game, error), count in Counter((result.game, result.error) for result in failed).items():
        first = next(result for result in failed if (result.game, result.error) == (game, error))
        seats = ", ".join(f"{role}={player}" for role, player in first.seats.items())
        what = f"{counted(count, 'match', 'matches')} of {game} could not be finished"
        click.echo(printable(f"error: {what}, first in round {first.round} with {seats}:"), err=True)
        click.echo("\n".join(map(printable, str(error).split("\n"))), err=True)
    if failed:
        options.log.info("the standings leave out %s", counted(len(failed), "match", "matches"))


@contextlib.contextmanager
def _progress() -> Iterator[Callable[[int, int], None]]:
    """A bar on a terminal, and elsewhere a line now and then."""
    console = Console(stderr=True)
    last = 0.0
    with Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=console,
        disable=not console.is_terminal,
    ) as bar:
        task = bar.add_task("matches")

        def report(done: int, total: int) -> None:
            nonlocal last
            bar.update(task, completed=done, total=total)
            if not console.is_terminal and (done == total or time.monotonic() > last + 5):
                last = time.monotonic()
                options.log.info("%d of %d matches played", done, total)

        yield report


def _print_table(rows: list[standings.Row], games: list[str]) -> None:
    table = Table("player", box=None, pad_edge=False)
    for heading in ("matches", "mean goal", "95% interval", "rating", "faults", *games):
        table.add_column(Text(printable(heading)), justify="right")
    for row in rows:
        cells = [
            row["player"],
            row["matches"],
            f"{row['mean']:.1f}",
            f"{row['low']:.1f} to {row['high']:.1f}",
        ]
        cells += [row["rating"], row["faults"], *(f"{row['games'].get(game, 0):.1f}" for game in games)]
        table.add_row(*(Text(printable(str(cell))) for cell in cells))
    console = Console()
    console.width = console.width if console.is_terminal else 10_000
    console.print(table)
