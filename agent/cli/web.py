import asyncio
import contextlib
import tempfile
import webbrowser
from collections.abc import Iterator
from pathlib import Path

import click

from agent.api.coaching import serve
from agent.cli import options
from agent.cli.interrupts import run_async
from agent.player import SPEC
from ggp.game import Game
from ggp.system.files import data_folder
from ggp.web.archive import Archive
from ggp.web.coach import Coach
from ggp.web.lobby import Lobby
from ggp.web.lobby_routes import LobbyRoutes
from ggp.web.own_rules import OwnRules
from ggp.web.server import serving


@contextlib.contextmanager
def _forwarding_page(address: str) -> Iterator[Path]:
    """A private file that leads to the address. On a browser's command line, every user could read its secret."""
    with tempfile.TemporaryDirectory(prefix="ggp-") as folder:
        (page := Path(folder, "lobby.html")).write_text(f'<meta http-equiv="refresh" content="0; url={address}">')
        yield page


def report_page(game: Game, seconds: float) -> str:
    from agent.reporting import layout, study  # only the child process needs them

    return layout.as_page([study.report(game, seconds)])


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="Any free one by default.")
@click.option("--open", "opens_browser", is_flag=True, help="Open the lobby in your browser.")
@options.memory
def web(port: int, opens_browser: bool, memory: int | None) -> None:
    """Serve a lobby on loopback, in which you pick a game and seats, play, and look at past matches."""

    async def run() -> None:
        with contextlib.closing(Coach(serve)) as coach:
            lobby = Lobby(Archive(data_folder() / "matches"), SPEC, coach, memory)
            routes = LobbyRoutes(lobby, OwnRules(data_folder() / "rules"), report_page)
            try:
                async with serving(routes.routes(), routes.is_seat, port) as address:
                    options.log.info("the lobby's page is at %s", address)
                    with _forwarding_page(address) if opens_browser else contextlib.nullcontext() as page:
                        if page:
                            await asyncio.to_thread(webbrowser.open, page.as_uri())
                        await asyncio.Event().wait()
            finally:
                routes.close()
                await lobby.close()

    run_async(run())
