"""Any game as a PettingZoo environment. It needs the extra `envs`."""

import importlib.util
from typing import TYPE_CHECKING

from ggp.batch import whole_number
from ggp.errors import UsageError
from ggp.game import Game, checked_game

if TYPE_CHECKING:
    from ggp.envs.aec import GameEnv

__all__ = ["env"]


def env(game: Game, *, memory: int = 16, render_mode: str | None = None) -> "GameEnv":
    """Under hidden information, an observation holds the last `memory` steps. Raises CircuitError with no circuit."""
    if importlib.util.find_spec("pettingzoo") is None:
        raise UsageError("environments need PettingZoo: install this package with the extra `envs`")
    if render_mode not in (None, "ansi"):
        raise UsageError(f"render_mode must be None or 'ansi', not {render_mode!r}")
    from ggp.envs.aec import GameEnv

    return GameEnv(checked_game(game), whole_number(memory, "memory", 1), render_mode)
