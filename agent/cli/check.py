from dataclasses import replace

import click

from agent.cli import options
from ggp.checker import checking
from ggp.errors import RulesError
from ggp.gdl.bundled import locate
from ggp.gdl.findings import Finding
from ggp.system.text import counted, printable

DOUBTS = ("", "likely slip: ", "possible slip: ")  # by rank


@click.command()
@click.argument("games", nargs=-1, required=True, metavar="GAME...")
@click.option(
    "--seconds",
    type=click.FloatRange(0, 3600),
    default=1,
    show_default=True,
    help="For random matches; 0 plays none.",
)
@click.option("--seed", type=int, default=0, help="Seeds the random matches.")
@options.as_json
@options.syntax
def check(games: tuple[str, ...], seconds: float, seed: int, as_json: bool) -> int:
    """Find errors and likely slips in rule sheets. Exits with 1 if there is an error."""
    status = 0
    for game in games:
        try:
            findings, lessons = checking.full_check(locate(game), seconds, seed, options.chosen_syntax())
        except RulesError as error:
            findings, lessons = [Finding(game, 1, 1, "error", str(error))], []
        for finding in findings:
            if as_json:
                options.emit(
                    {
                        name: getattr(finding, name)
                        for name in ("file", "line", "column", "severity", "message", "text", "rank", "command")
                    }
                )
            else:
                click.echo(replace(finding, message=DOUBTS[finding.rank] + finding.message))
        for lesson in lessons:
            click.echo(printable(f"{game}: note: {lesson}"), err=True)
        errors = sum(finding.severity == "error" for finding in findings)
        summary = f"{counted(errors, 'error')}, {counted(len(findings) - errors, 'warning')}" if findings else "ok"
        click.echo(printable(f"{game}: {summary}"), err=True)
        status |= errors > 0
    return status
