"""Options and small habits that several sub-commands of `ggp` share."""

import json
import logging
import math
import re
import secrets
from pathlib import Path
from typing import Any

import click
import msgspec

from ggp.game import Game, load
from ggp.gdl.syntax.dialects import SYNTAXES
from ggp.system.text import counted, printable

log = logging.getLogger("ggp")


class Seconds(click.ParamType[float]):
    name = "seconds"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        seconds: float = click.FLOAT.convert(value, param, ctx)
        if not (math.isfinite(seconds) and 0 < seconds <= 1e6):
            self.fail(f"{value} is not a number of seconds above 0 and up to 1000000", param, ctx)
        return seconds


class Size(click.ParamType[int]):
    name = "size"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        found = re.fullmatch(r"(\d{1,9}(?:\.\d+)?) *(?:([MG])I?B?)?", str(value).strip().upper())
        if found is None:
            self.fail(f"{value} is not a size such as 500MB or 2GB", param, ctx)
        number = float(found[1])
        size = int(number * (1 << 30 if found[2] == "G" or (not found[2] and number <= 64) else 1 << 20))
        if not 64 << 20 <= size <= 1 << 40:
            self.fail("it must be from 64MB to 1024GB", param, ctx)
        return size


THREADS = click.IntRange(1, 256)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON, one object a line.")
seed = click.option("--seed", type=int, help="Seeds every random choice.")
memory = click.option(
    "--memory", type=Size(), help="Memory for each agent.  [default: 2GB, or its share of what there is]"
)
playouts = click.option(
    "--playouts",
    type=click.IntRange(1),
    help="Think by this count a move, on one thread, so that a seed repeats.",
)
start_clock = click.option("--start-clock", type=Seconds(), default=10, show_default=True, help="Time to prepare.")
record = click.option("--record", type=click.Path(path_type=Path), help="Write the matches to this new file.")
web = click.option("--web", is_flag=True, help="Serve a page that follows the match, on loopback.")
web_port = click.option(
    "--web-port", type=click.IntRange(0, 65535), default=0, help="Its port; any free one by default."
)


syntax = click.option(
    "--syntax",
    type=click.Choice(SYNTAXES),
    expose_value=False,
    callback=lambda context, _option, value: context.meta.update(syntax=value),
    help="Of the rules; by default their text shows it.",
)


def chosen_syntax() -> str | None:
    chosen: str | None = click.get_current_context().meta.get("syntax")
    return chosen


def chosen_seed(given: int | None) -> int:
    return secrets.randbits(48) if given is None else given


def say(line: str) -> None:
    print(line, flush=True)


def json_line(result: Any) -> str:
    return json.dumps(result, default=msgspec.to_builtins)


def emit(result: Any) -> None:
    say(json_line(result))


def load_game(name: str, engine: str = "interpreter") -> Game:
    game = load(name, engine, chosen_syntax())
    if quiet := [finding for finding in game.sheet.findings if finding.lint]:
        where = printable(game.sheet.source.name)
        log.warning(
            "%s: `ggp check` has %s, such as line %d: %s",
            where,
            counted(len(quiet), "remark"),
            quiet[0].line,
            printable(quiet[0].message),
        )
    return game
