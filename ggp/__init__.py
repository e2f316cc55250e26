"""General Game Playing: load the rules of a game, reason about it, and write a player for it.

The names below are the whole public interface. Everything in the sub-packages may change.
"""

import sys as _sys

from ggp import game as _game
from ggp import history as _history
from ggp.batch import Batch
from ggp.errors import CircuitError, GGPError, MoveError, RulesError
from ggp.game import Game, load, loads
from ggp.history import Step
from ggp.player import Player, Seat, Turn
from ggp.state import State

__all__ = [
    "Batch",
    "CircuitError",
    "GGPError",
    "Game",
    "MoveError",
    "Player",
    "RulesError",
    "Seat",
    "State",
    "Step",
    "Turn",
    "load",
    "loads",
]

# Pickles name the module of each class. These are the modules that version 0.1.0 had games, states and steps in.
_sys.modules.update({"ggp.reasoner.game": _game, "ggp.reasoner.tracker": _history})
