import dataclasses
import logging
import shutil
from pathlib import Path

import click

from agent.cli import options
from ggp.budget import Budget
from ggp.system.outputs import OutputFile
from ggp.system.text import PROGRESS, bar

START_SECONDS = 0.6  # for Python to start and to end


class _ProgressBar:
    _shown = ""

    def show(self, part: str, share: float) -> None:
        if (line := f"{bar(share)} {part}" * bool(part)) != self._shown:
            self._shown = line
            logging.getLogger("ggp").log(PROGRESS, "%s", line)


@click.command()
@click.argument("games", nargs=-1, required=True, metavar="GAME...")
@click.option("--seconds", type=options.Seconds(), default=60, show_default=True, help="For each game.")
@click.option("--html", type=click.Path(path_type=Path), help="Also write a page with charts to this file.")
@options.seed
@options.as_json
@options.syntax
def report(games: tuple[str, ...], seconds: float, html: Path | None, seed: int | None, as_json: bool) -> None:
    """Tell what games are like: balance, length, skill, openings, drama, and what never matters."""
    clock = Budget.of(seconds - START_SECONDS)
    page, loaded = html and OutputFile(html, "report"), [options.load_game(game) for game in games]
    from agent.reporting import layout, study  # slow, and so on the clock

    reports, progress, width = [], _ProgressBar(), shutil.get_terminal_size((120, 0)).columns
    try:
        while loaded:
            try:
                time = max(clock.left, seconds / 2)
                reports.append(found := study.report(loaded.pop(0), time, seed, progress.show))
            finally:
                progress.show("", 1.0)
            if as_json:
                options.emit(dataclasses.asdict(found))
            else:
                click.echo("\n" * (len(reports) > 1) + layout.as_text(found, width))
            clock = Budget.of(seconds)
    finally:
        if page and reports:  # also if a later game fails
            page.write(layout.as_page(reports).encode(errors="replace"))
    if len(reports) > 1 and not as_json:
        click.echo("\n" + layout.comparison(reports, width))
