import click

from agent.cli import options
from ggp import checking
from ggp.bundled import locate
from ggp.errors import RulesError
from ggp.gdl.findings import Finding
from ggp.text import counted, printable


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
def check(games: tuple[str, ...], seconds: float, seed: int, as_json: bool) -> int:
    """Find errors and likely slips in rule sheets. Exits with 1 if there is an error."""
    status = 0
    for game in games:
        try:
            findings = checking.check(locate(game), seconds, seed)
        except RulesError as error:
            findings = [Finding(game, 1, 1, "error", str(error))]
        for finding in findings:
            if as_json:
                options.emit(
                    {name: getattr(finding, name) for name in ("file", "line", "column", "severity", "message", "text")}
                )
            else:
                click.echo(finding)
        errors = sum(finding.severity == "error" for finding in findings)
        summary = f"{counted(errors, 'error')}, {counted(len(findings) - errors, 'warning')}" if findings else "ok"
        click.echo(printable(f"{game}: {summary}"), err=True)
        status |= errors > 0
    return status
