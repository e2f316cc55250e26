"""What a worker is asked to play, and with which means."""

import importlib
import os
import sys
from dataclasses import dataclass
from functools import partial

from ggp.errors import ChildError, GGPError
from ggp.player import DEFAULT_MEMORY, Player
from ggp.system.children import call
from ggp.system.text import excerpt

BACKUP = "ggp.player:RandomPlayer"
MAX_IMPORT_SECONDS = 300.0


@dataclass(frozen=True)
class Resources:
    """Where several matches run at once, 0 stands for an equal share until a match begins."""

    threads: int = 1
    memory: int = DEFAULT_MEMORY
    playouts: int | None = None


@dataclass(frozen=True)
class Assignment:
    rules: str
    name: str  # of the rules, in error messages
    role: str
    seed: int
    play_clock: float
    resources: Resources
    sees_moves: bool | None  # None: unless the rules have percepts
    may_be_scrambled: bool = False  # the manager may have renamed `sees`


def check_player(spec: str) -> None:
    """Raises GGPError unless the class loads. Other people's code runs in a child, where its output does no harm."""
    if spec.partition(".")[0] in ("ggp", "agent"):
        player_class(spec)
        return
    try:
        call(partial(_try_player, spec), MAX_IMPORT_SECONDS, sys.maxsize)
    except ChildError as error:
        raise GGPError(f"cannot load the player {excerpt(spec)}: {error}") from None


def _try_player(spec: str) -> None:
    player_class(spec)


def player_class(spec: str) -> type[Player]:
    """Imports `module:Class`, looking in the current folder too."""
    module_name, _, class_name = spec.partition(":")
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
