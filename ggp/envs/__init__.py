"""Any game as an environment for learning. Each form needs an extra, and so is imported when it is asked for."""

import importlib.util
import os
from typing import TYPE_CHECKING, Any

from ggp.batch import whole_number
from ggp.errors import UsageError
from ggp.game import Game, checked_game, load
from ggp.reasoner.engine import MAX_MATCH_STEPS
from ggp.system.text import excerpt, printable

if TYPE_CHECKING:
    from ggp.envs.core import EnvCore
    from ggp.envs.for_gymnasium import RoleEnv, VectorRoleEnv
    from ggp.envs.for_open_spiel import SpielGame
    from ggp.envs.for_pettingzoo import GameEnv, ParallelGameEnv
    from ggp.envs.observing import Sight

__all__ = ["env", "gym_env", "open_spiel", "parallel_env", "vector_env"]
AnyGame = Game | str | os.PathLike[str]
_EXTRAS = {"pettingzoo": "envs", "gymnasium": "gymnasium", "pyspiel": "open-spiel"}


def _checked(library: str, game: AnyGame, max_steps: int | None, render_mode: str | None) -> tuple[Game, int]:
    if importlib.util.find_spec(library) is None:
        raise UsageError(f'this environment needs {library}: pip install "ggp-agent[{_EXTRAS[library]}]"')
    if render_mode not in (None, "ansi"):
        raise UsageError(f"render_mode must be None or 'ansi', not {excerpt(repr(render_mode), 40)}")
    max_steps = MAX_MATCH_STEPS if max_steps is None else whole_number(max_steps, "max_steps", 1)
    game = load(game) if isinstance(game, str | os.PathLike) else checked_game(game)
    if not game.sheet.players:
        raise UsageError(printable(f"{game.name} has no role but chance"))
    return game, min(max_steps, MAX_MATCH_STEPS)


def _sight(game: Game, observation: str | None, memory: int) -> "Sight":
    from ggp.envs.observing import Sight

    return Sight(game, observation, memory)


def _for_one_role(
    sight: "Sight", max_steps: int, count: int, role: str | None, opponent: Any, play_clock: float
) -> "EnvCore":
    from ggp.envs.core import EnvCore
    from ggp.envs.opponents import opponent_of

    sheet = sight.game.sheet
    if (number := sheet.players[0] if role is None else sheet.role_number(role)) == sheet.chance:
        raise UsageError(printable(f"{role} moves at random, and has nothing to learn"))
    return EnvCore(sight, max_steps, count, [number], opponent_of(sight.game, opponent, play_clock))


def env(
    game: AnyGame,
    observation: str | None = None,
    max_steps: int | None = None,
    *,
    memory: int = 16,
    render_mode: str | None = None,
) -> "GameEnv":
    """PettingZoo's `AECEnv`. Like the others, it raises CircuitError for a game with no circuit."""
    game, max_steps = _checked("pettingzoo", game, max_steps, render_mode)
    from ggp.envs.for_pettingzoo import GameEnv

    return GameEnv(_sight(game, observation, memory), max_steps, render_mode)


def parallel_env(
    game: AnyGame,
    observation: str | None = None,
    max_steps: int | None = None,
    *,
    memory: int = 16,
    render_mode: str | None = None,
) -> "ParallelGameEnv":
    """PettingZoo's `ParallelEnv`."""
    game, max_steps = _checked("pettingzoo", game, max_steps, render_mode)
    from ggp.envs.for_pettingzoo import ParallelGameEnv

    return ParallelGameEnv(_sight(game, observation, memory), max_steps, render_mode)


def gym_env(
    game: AnyGame,
    role: str | None = None,
    opponent: Any = "random",
    observation: str | None = None,
    max_steps: int | None = None,
    *,
    memory: int = 16,
    play_clock: float = 0.1,
    render_mode: str | None = None,
) -> "RoleEnv":
    """Gymnasium's `Env`, for one role. `play_clock` is for an opponent that is a player."""
    game, max_steps = _checked("gymnasium", game, max_steps, render_mode)
    from ggp.envs.for_gymnasium import RoleEnv

    sight = _sight(game, observation, memory)
    return RoleEnv(_for_one_role(sight, max_steps, 1, role, opponent, play_clock), render_mode)


def vector_env(
    game: AnyGame,
    count: int,
    role: str | None = None,
    opponent: Any = "random",
    observation: str | None = None,
    max_steps: int | None = None,
    *,
    memory: int = 16,
    play_clock: float = 0.1,
    render_mode: str | None = None,
) -> "VectorRoleEnv":
    """Gymnasium's `VectorEnv`: so many of `gym_env`, on one batch."""
    game, max_steps = _checked("gymnasium", game, max_steps, render_mode)
    from ggp.envs.for_gymnasium import VectorRoleEnv

    sight, count = _sight(game, observation, memory), whole_number(count, "the count of worlds", 1)
    return VectorRoleEnv(_for_one_role(sight, max_steps, count, role, opponent, play_clock), render_mode)


def open_spiel(
    game: AnyGame, observation: str | None = None, max_steps: int | None = None, *, memory: int = 16
) -> "SpielGame":
    """OpenSpiel's `Game`."""
    game, max_steps = _checked("pyspiel", game, max_steps, None)
    from ggp.envs.for_open_spiel import SpielGame

    given = {"observation": observation or "", "memory": whole_number(memory, "memory", 1), "max_steps": max_steps}
    return SpielGame(given, game)
