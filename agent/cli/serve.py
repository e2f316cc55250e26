import re
from pathlib import Path

import click

from agent.cli import options
from agent.cli.interrupts import run_async
from agent.cli.running import show_times
from agent.player import SPEC
from ggp.errors import UsageError
from ggp.hosting.assignment import Resources
from ggp.hosting.specs import BACKUP, check_player, named_class
from ggp.protocol import server
from ggp.protocol.bridge import BridgeSettings
from ggp.protocol.messages import Dialect
from ggp.protocol.stanford import identifier
from ggp.system.text import printable
from ggp.web.bridge_page import BridgePage, bridge_document


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The protocol has no authentication.")
@click.option("--port", type=click.IntRange(0, 65535), default=9147, show_default=True, help="0 takes any free port.")
@click.option("--player", default="auto", metavar="SPEC", help="auto (the agent, the default), random or module:Class.")
@click.option("--name", default=server.NAME, show_default=True, help="What the server answers to INFO.")
@click.option("--threads", type=options.THREADS, help="For each match; matches share the cores by default.")
@options.memory
@options.playouts
@options.seed
@click.option(
    "--margin",
    type=click.FloatRange(0, 60),
    default=0.3,
    show_default=True,
    help="Seconds kept back from each clock.",
)
@click.option(
    "--max-matches",
    type=click.IntRange(1),
    default=8,
    show_default=True,
    help="Further ones are told `busy`.",
)
@click.option(
    "--expire",
    type=options.Seconds(),
    default=60,
    show_default=True,
    help="Silence, beyond two clocks, that ends a match.",
)
@click.option("--dialect", type=click.Choice(["auto", *(d.value for d in Dialect)]), default="auto", show_default=True)
@click.option("--allow-origin", "origins", multiple=True, metavar="ORIGIN", help="Take requests from these web pages.")
@click.option("--record", type=click.Path(path_type=Path), help="Add the matches to this record.")
@click.option("--bridge", type=click.Path(path_type=Path), help="Write the player page for Stanford's Gamemaster here.")
def serve(
    host: str,
    port: int,
    player: str,
    name: str,
    threads: int | None,
    memory: int | None,
    playouts: int | None,
    seed: int | None,
    margin: float,
    max_matches: int,
    expire: float,
    dialect: str,
    origins: tuple[str, ...],
    record: Path | None,
    bridge: Path | None,
) -> None:
    """Run the player server, for a game manager to connect to."""
    spec = BACKUP if player == "random" else named_class(player, SPEC)
    if not re.match(r"[^,]*:(?!//)", spec):
        raise click.BadParameter("a server plays as auto, random or module:Class", param_hint="--player")
    if not re.fullmatch(r"[^\s();?][^\s();]*", name) or not name.isprintable():
        raise click.BadParameter("it must be one word, with no brackets or semicolon", param_hint="--name")
    try:
        check_player(spec)
    except UsageError as error:
        raise click.BadParameter(str(error), param_hint="--player") from None
    if bridge and host not in ("127.0.0.1", "localhost", "0.0.0.0", "::1", "::"):
        raise click.BadParameter("the page calls loopback, which this --host leaves out", param_hint="--bridge")
    show_times()
    page = BridgePage(bridge, identifier(name)) if bridge else None

    def write_page(bound: int) -> None:
        if page:
            page.write(host, bound)
            options.log.info(
                "the player page for Gamemaster is %s, with the identifier %s", printable(str(bridge)), identifier(name)
            )

    forced = None if dialect == "auto" else Dialect(dialect)
    settings = server.ServerSettings(
        spec,
        Resources(threads or 0, memory or 0, playouts),
        margin,
        max_matches,
        expire,
        forced,
        origins,
        seed,
        name,
        BridgeSettings(page.secret, bridge_document()) if page else None,
    )
    run_async(server.serve(settings, host, port, record, write_page))
