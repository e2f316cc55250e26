"""What both commands do around their work: exit codes, and errors without tracebacks."""

import io
import os
import sys
from typing import NoReturn

import click


def run(command: click.Command, name: str, *errors: type[Exception]) -> NoReturn:
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace" if stream is sys.stdin else "backslashreplace")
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
    except (*errors, OSError, MemoryError) as error:
        text = str(error) or "out of memory"
        click.echo(text if ": error: " in text else f"error: {text}", err=True)
        status = 1
    sys.exit(status if isinstance(status, int) else 0)
