from collections.abc import Iterable
from pathlib import Path

import click

from agent.cli import options
from ggp.errors import RecordError
from ggp.game import Game
from ggp.match.commentary import Commentary
from ggp.records.files import Record
from ggp.records.verification import verified_matches
from ggp.system.outputs import OutputFile
from ggp.system.text import counted
from ggp.web import page
from ggp.web.timeline import Timeline


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option(
    "--html",
    type=click.Path(path_type=Path),
    metavar="OUT",
    help="Write the match page to this file instead.",
)
@click.option("--game", "rules", metavar="GAME", help="The rules, for a match that ggp-base saved as JSON.")
@options.as_json
def replay(file: Path, html: Path | None, rules: str | None, as_json: bool) -> int:
    """Check a record against its rules, and show it. Exits with 1 if any of its matches is false."""
    output, status = html and OutputFile(html, "page"), 0
    matches: Iterable[tuple[Game, Record] | RecordError]
    matches = verified_matches(file, options.load_game(rules) if rules else None)
    if output:
        matches = list(matches)
        if sound := [Timeline.of(*found) for found in matches if not isinstance(found, RecordError)]:
            path = output.write(page.export(sound).encode())
            click.echo(f"wrote {counted(len(sound), 'match', 'matches')} to {path}", err=True)
    for found in matches:
        if isinstance(found, RecordError):
            click.echo(f"error: {found}", err=True)
            status = 1
            continue
        game, record = found
        if as_json:
            faults = [fault for step in record.steps for fault in step.faults]
            options.emit({"goals": record.end and record.end.goals, "steps": len(record.steps), "faults": faults})
        elif html is None:
            commentary = Commentary(game, options.say)
            for entry in record.entries():
                commentary.observe(entry)
        if record.end is None:
            steps = counted(len(record.steps), "step")
            options.log.warning("the record of line %d stops after %s", record.lines[0], steps)
    return status
