import click

from agent.cli import options
from ggp.gdl.strict import strict_kif, strict_rules
from ggp.gdl.syntax.infix_writing import to_infix
from ggp.system.text import printable


@click.command()
@click.argument("game")
@options.syntax
@click.option("--to", "target", type=click.Choice(["kif", "infix"]), default="kif", show_default=True)
def convert(game: str, target: str) -> None:
    """Print the rules as plain GDL that strict tools accept, and that plays the same game."""
    sheet = options.load_game(game).plain_sheet()
    parts = sheet.rules, sheet.sentences, sheet.spelling
    for line in strict_kif(*parts) if target == "kif" else map(to_infix, strict_rules(*parts)):
        click.echo(printable(line))
