from pathlib import Path

import click

from agent.cli import options
from agent.cli.interrupts import run_async
from agent.cli.series import Series
from agent.player import SPEC
from ggp.errors import UsageError
from ggp.hosting.assignment import Resources
from ggp.match.entrants import MatchSettings, is_url
from ggp.match.lineup import assign_players, thinkers, threads_for
from ggp.protocol.messages import Dialect
from ggp.system.quotas import within_quota

DEFAULT_PLAY_CLOCK = 2.0


@click.command()
@click.argument("game", default="mastermind")
@click.option(
    "--player",
    "players",
    multiple=True,
    metavar="ROLE=SPEC",
    help="Who plays a role: auto (the agent, the default), random, human, http://HOST:PORT or module:Class. "
    "Settings follow commas: auto,playouts=100.",
)
@click.option("--games", type=click.IntRange(1), default=1, help="Play this many matches, with seeds counting up.")
@options.seed
@options.start_clock
@click.option(
    "--play-clock", type=options.Seconds(), help="Time for a move; people have none unless set.  [default: 2]"
)
@click.option("--threads", type=options.THREADS, help="For each agent; they share the cores by default.")
@options.memory
@options.playouts
@click.option(
    "--dialect",
    type=click.Choice([d.value for d in Dialect]),
    help="For http:// players: gdl1 shows all moves; short and long show percepts.",
)
@options.record
@options.web
@options.web_port
@options.as_json
@options.syntax
def match(
    game: str,
    players: tuple[str, ...],
    games: int,
    seed: int | None,
    start_clock: float,
    play_clock: float | None,
    threads: int | None,
    memory: int | None,
    playouts: int | None,
    dialect: str | None,
    record: Path | None,
    web: bool,
    web_port: int,
    as_json: bool,
) -> int:
    """Play a match; by default the agent plays Mastermind."""
    loaded = options.load_game(game)
    try:
        specs = assign_players(loaded, players, SPEC)
    except UsageError as error:
        raise click.BadParameter(str(error), param_hint="--player") from None
    resources = Resources(threads or threads_for(specs), memory or within_quota(users=thinkers(specs)), playouts)
    clocks = start_clock, play_clock or DEFAULT_PLAY_CLOCK
    settings = MatchSettings(
        loaded, options.chosen_seed(seed), *clocks, resources, Dialect(dialect) if dialect else None
    )
    if dialect:
        _check_dialect(settings, specs)
    series = Series(settings, specs, people_have_clock=play_clock is not None, as_json=as_json, record=record)
    run_async(series.play(games, web_port if web else None))
    return 1 if series.failures else 0


def _check_dialect(settings: MatchSettings, specs: list[str]) -> None:
    is_gdl2 = settings.game.sheet.is_gdl2
    if not any(map(is_url, specs)):
        raise click.UsageError("--dialect is for http:// players, and there is none")
    if not is_gdl2 and not settings.shows_moves:
        raise click.UsageError("this dialect carries percepts, and the rules have none; use gdl1")
    if is_gdl2 and settings.shows_moves:
        options.log.warning("in the dialect gdl1 every player, local ones too, is shown all moves")
