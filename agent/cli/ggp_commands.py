"""The `ggp` command and its sub-commands."""

import importlib

import click

COMMANDS = (
    "match",
    "web",
    "serve",
    "check",
    "why",
    "report",
    "convert",
    "games",
    "bench",
    "analyse",
    "solve",
    "train",
    "replay",
    "tournament",
    "prepare",
)


class _LazyGroup(click.Group):
    """Imports only the sub-command that runs."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(importlib.import_module(f"agent.cli.{cmd_name}"), cmd_name)
        return command


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="ggp-agent")
def ggp() -> None:
    """Plays games from their rules, in GDL or GDL-II. GAME is a bundled name or a path."""
