"""Players by name: `module:Class`, perhaps with settings for it, as in `agent:Agent,playouts=100`."""

import importlib
import inspect
import os
import re
import sys
from collections.abc import Sequence
from functools import partial

from ggp.errors import ChildError, GGPError, MoveError, UsageError
from ggp.gdl.sheet import Sheet
from ggp.player import Player
from ggp.system.children import call
from ggp.system.text import excerpt

BACKUP = "ggp.player:RandomPlayer"
MAX_IMPORT_SECONDS = 300.0
SWITCHES = {"on": True, "true": True, "yes": True, "off": False, "false": False, "no": False}


def named_class(spec: str, agent: str) -> str:
    """With the class `agent` in place of the word `auto`."""
    name, comma, settings = spec.partition(",")
    return agent + comma + settings if name == "auto" else spec


def _settings(spec: str) -> dict[str, object]:
    """Whole numbers and switches get their types. A comma stays in a value unless a setting follows it."""
    found: dict[str, object] = {}
    _, comma, listed = spec.partition(",")
    for setting in re.split(r",\s*(?=\w+=)", listed.strip()) if comma else ():
        name, _, text = setting.partition("=")
        if not text or name in found:
            raise UsageError(f"expected each setting once, as in playouts=100, not '{excerpt(listed)}'")
        found[name] = int(text) if re.fullmatch(r"-?[0-9]{1,18}", text) else SWITCHES.get(text.lower(), text)
    return found


def player_class(spec: str) -> type[Player]:
    """Imports `module:Class`, looking in the current folder too."""
    module_name, _, class_name = spec.partition(",")[0].partition(":")
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    try:
        found = getattr(importlib.import_module(module_name.removesuffix(".py")), class_name)
    except (Exception, SystemExit) as error:
        raise GGPError(f"cannot load the player {excerpt(spec)}: {type(error).__name__}: {error}") from None
    if not (isinstance(found, type) and issubclass(found, Player)):
        raise GGPError(f"the player {excerpt(spec)} is not a subclass of ggp.Player")
    if found.__abstractmethods__:
        raise GGPError(f"the player {excerpt(spec)} has no method play(self, turn)")
    return found


def new_player(spec: str) -> Player:
    kind, settings = player_class(spec), _settings(spec)
    known = inspect.signature(kind).parameters
    if not any(each.kind is each.VAR_KEYWORD for each in known.values()):
        for name in settings.keys() - known.keys():
            raise UsageError(f"{kind.__name__} has no setting '{excerpt(name)}'; it has {', '.join(known) or 'none'}")
    try:
        return kind(**settings)
    except MoveError as error:  # from the check of a number
        raise UsageError(str(error)) from None


def check_player(spec: str, sheets: Sequence[Sheet] = ()) -> None:
    """Raises GGPError unless the player loads, and its settings suit these games.

    Other people's code runs in a child, where its output does no harm.
    """
    if spec.partition(":")[0].partition(".")[0] in ("ggp", "agent"):
        _try_player(spec, sheets)
        return
    try:
        call(partial(_try_player, spec, sheets if "," in spec else ()), MAX_IMPORT_SECONDS, sys.maxsize)
    except ChildError as error:
        raise GGPError(f"cannot load the player {excerpt(spec)}: {error}") from None


def _try_player(spec: str, sheets: Sequence[Sheet]) -> None:
    player_class(spec)
    if "," in spec:
        player = new_player(spec)
        for sheet in sheets:
            player._check_rules(sheet)
