"""What both commands do around their work: exit codes, and errors without tracebacks."""

import io
import logging
import os
import signal
import sys
from typing import NoReturn

import click


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return ("warning: " if record.levelno >= logging.WARNING else "") + record.getMessage()


def run(command: click.Command, name: str, *errors: type[Exception]) -> NoReturn:
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace" if stream is sys.stdin else "backslashreplace")
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell starts background jobs with it ignored
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter())
    logging.getLogger("ggp").addHandler(handler)
    logging.getLogger("ggp").setLevel(logging.INFO)
    expected: tuple[type[Exception], ...] = (*errors, OSError, MemoryError)
    try:
        status = command.main(prog_name=name, standalone_mode=False)
        sys.stdout.flush()
    except click.ClickException as error:
        error.show()
        status = error.exit_code
    except (click.Abort, KeyboardInterrupt):
        status = 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 1
    except expected as error:
        text = str(error) or "out of memory"
        click.echo(text if ": error: " in text else f"error: {text}", err=True)
        status = 1
    sys.exit(status if isinstance(status, int) else 0)
