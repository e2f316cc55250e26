"""What a worker is asked to play, and with which means."""

import importlib
import os
import sys
from dataclasses import dataclass

import psutil

from ggp.errors import GGPError
from ggp.player import DEFAULT_MEMORY, Player
from ggp.text import excerpt

BACKUP = "ggp.player:RandomPlayer"


def available_cores() -> int:
    try:
        return len(psutil.Process().cpu_affinity() or [0])
    except (AttributeError, psutil.Error):
        return os.cpu_count() or 1


@dataclass(frozen=True)
class Resources:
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


def player_class(spec: str) -> type[Player]:
    """Imports `module:Class`, looking in the current folder too."""
    module_name, _, class_name = spec.partition(":")
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    try:
        found = getattr(importlib.import_module(module_name.removesuffix(".py")), class_name)
    except Exception as error:
        raise GGPError(f"cannot load the player {excerpt(spec)}: {type(error).__name__}: {error}") from None
    if not (isinstance(found, type) and issubclass(found, Player)):
        raise GGPError(f"the player {excerpt(spec)} is not a subclass of ggp.Player")
    if found.__abstractmethods__:
        raise GGPError(f"the player {excerpt(spec)} has no method play(self, turn)")
    return found
