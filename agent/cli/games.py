import click

from agent.cli import options
from ggp.game import load
from ggp.gdl.bundled import bundled_games, description


@click.command()
@options.as_json
def games(as_json: bool) -> None:
    """List the bundled games."""
    for name, path in bundled_games().items():
        game = load(name, "interpreter")
        language = "GDL-II" if game.sheet.is_gdl2 else "GDL"
        if as_json:
            options.emit({"name": name, "language": language, "roles": game.roles, "description": description(path)})
        else:
            click.echo(f"{name:19} {language:7} {description(path)}")
