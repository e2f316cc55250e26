"""General Game Playing: load the rules of a game, reason about it, and write a player for it.

The names below, and `ggp.envs`, are the whole public interface. Everything in the sub-packages may change.
"""

import importlib as _importlib
import sys as _sys
from types import ModuleType as _Module

from ggp import game as _game
from ggp import history as _history
from ggp.batch import Batch
from ggp.checker.checking import check
from ggp.errors import CircuitError, GGPError, MoveError, RulesError, TooLargeError
from ggp.game import Game, load, loads
from ggp.gdl.findings import Finding
from ggp.history import Step
from ggp.player import Player, Seat, Turn
from ggp.playing import Match, play
from ggp.state import State

__all__ = [
    "Batch",
    "CircuitError",
    "Finding",
    "GGPError",
    "Game",
    "Match",
    "MoveError",
    "Player",
    "RulesError",
    "Seat",
    "State",
    "Step",
    "TooLargeError",
    "Turn",
    "check",
    "load",
    "loads",
    "play",
]

# Pickles name the module of each class. These are the modules that version 0.1.0 had games, states and steps in.
_sys.modules.update({"ggp.reasoner.game": _game, "ggp.reasoner.tracker": _history})


def __getattr__(name: str) -> _Module:
    """`ggp.envs` needs an extra, so it is imported at its first use."""
    if name == "envs":
        return _importlib.import_module("ggp.envs")
    raise AttributeError(f"module 'ggp' has no attribute {name!r}")
