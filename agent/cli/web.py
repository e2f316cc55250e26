import asyncio
import contextlib
import webbrowser

import click

from agent.cli import options
from agent.cli.interrupts import run_async
from agent.coaching import serve
from agent.player import SPEC
from ggp.files import data_folder
from ggp.web.archive import Archive
from ggp.web.coach import Coach
from ggp.web.lobby import Lobby
from ggp.web.lobby_routes import LobbyRoutes
from ggp.web.server import serving


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="Any free one by default.")
@click.option("--open", "opens_browser", is_flag=True, help="Open the lobby in your browser.")
@options.memory
def web(port: int, opens_browser: bool, memory: int) -> None:
    """Serve a lobby on loopback, in which you pick a game and seats, play, and look at past matches."""

    async def run() -> None:
        with contextlib.closing(Coach(serve)) as coach:
            lobby = Lobby(Archive(data_folder() / "matches"), SPEC, coach, memory)
            try:
                async with serving(LobbyRoutes(lobby).routes(), port) as address:
                    options.log.info("the lobby's page is at %s", address)
                    if opens_browser:
                        await asyncio.to_thread(webbrowser.open, address)
                    await asyncio.Event().wait()
            finally:
                await lobby.close()

    run_async(run())
