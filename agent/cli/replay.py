from pathlib import Path

import click

from agent.cli import options
from ggp.match.commentary import Commentary
from ggp.records.files import read_records
from ggp.records.verification import verified_game
from ggp.text import counted
from ggp.web.page import export


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option(
    "--html",
    type=click.Path(path_type=Path),
    metavar="OUT",
    help="Write the match page to this file instead.",
)
@options.as_json
def replay(file: Path, html: Path | None, as_json: bool) -> None:
    """Check a record against its rules, and show it."""
    matches = [(verified_game(record), record) for record in read_records(file)]
    if html is not None:
        export(matches, html)
        click.echo(f"wrote {counted(len(matches), 'match', 'matches')} to {html}", err=True)
    for game, record in matches:
        if as_json:
            faults = [fault for step in record.steps for fault in step.faults]
            options.emit({"goals": record.end and record.end.goals, "steps": len(record.steps), "faults": faults})
        elif html is None:
            commentary = Commentary(game, options.say)
            for entry in record.entries():
                commentary.observe(entry)
        if record.end is None:
            options.log.warning(
                "the record of line %d stops after %s",
                record.lines[0],
                counted(len(record.steps), "step"),
            )
