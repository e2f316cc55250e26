"""What both commands do around their work: exit codes, and errors without tracebacks."""

import io
import logging
import os
import sys
from typing import NoReturn, TextIO

import click

from agent.cli.interrupts import was_interrupted
from ggp.system.text import PROGRESS


class _Formatter(logging.Formatter):
    shows_times = False

    def format(self, record: logging.LogRecord) -> str:
        time = self.formatTime(record, "%Y-%m-%d %H:%M:%S ") if self.shows_times else ""
        return time + ("warning: " if record.levelno >= logging.WARNING else "") + record.getMessage()


class _Handler(logging.StreamHandler[TextIO]):
    """It shows progress only on a terminal, in a line that the next one overwrites."""

    _shown = 0

    def emit(self, record: logging.LogRecord) -> None:
        is_progress = record.levelno < logging.INFO
        if self.stream.isatty() and (is_progress or self._shown):
            text = record.getMessage() * is_progress
            click.echo(f"\r{text:{self._shown}}\r", self.stream, nl=False)
            self._shown = len(text)
        if not is_progress:
            super().emit(record)


def show_times() -> None:
    """For a command that runs for days."""
    _Formatter.shows_times = True


def drop_output() -> None:
    """For when its reader has gone, as `head` does."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def show_error(error: Exception) -> None:
    from ggp.gdl.findings import InvalidRulesError  # each of its lines has a place, and then says "error"

    click.echo(error if isinstance(error, InvalidRulesError) else f"error: {str(error) or 'out of memory'}", err=True)


def run(command: click.Command, name: str) -> NoReturn:
    os.environ.pop("NUMBA_DISABLE_JIT", None)  # it is meant for the user's own code, and ours cannot run that way
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace" if stream is sys.stdin else "backslashreplace")
    handler = _Handler()
    handler.setFormatter(_Formatter())
    logging.getLogger("ggp").addHandler(handler)
    logging.getLogger("ggp").setLevel(PROGRESS)
    try:
        status = command.main(prog_name=name, standalone_mode=False)
        sys.stdout.flush()
    except click.ClickException as error:
        error.show()
        status = error.exit_code
    except (click.Abort, KeyboardInterrupt):
        status = 130
    except BrokenPipeError:
        drop_output()
        status = 1
    except Exception as error:
        from agent.mastermind.codes import MastermindError  # only now, since each command needs just one of them
        from ggp.errors import GGPError

        if was_interrupted() or not isinstance(error, GGPError | MastermindError | OSError | MemoryError):
            raise
        show_error(error)
        status = 1
    sys.exit(status if isinstance(status, int) else 0)
