"""General Game Playing: load the rules of a game, reason about it, and write a player for it.

The names below are the whole public interface. Everything in the sub-packages may change.
"""

from ggp.errors import CircuitError, GGPError, MoveError, RulesError
from ggp.history import Step
from ggp.player import Player, Seat, Turn
from ggp.reasoner.game import Game, State, load, loads

__all__ = [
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
