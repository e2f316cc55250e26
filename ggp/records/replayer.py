"""Follows recorded moves through the rules."""

from collections.abc import Mapping

from ggp.game import Game
from ggp.state import State


class Replayer:
    def __init__(self, game: Game) -> None:
        self._game = game
        self.steps = 0
        self.state: State | None = game.initial_state  # None from the first step that lacks some role's move
        self._before: State | None = None

    def advance(self, moves: Mapping[str, str]) -> None:
        """Takes a step's moves by role. Raises MoveError for an illegal one."""
        roles, before = self._game.roles, self.state
        is_whole = before is not None and len(moves) == len(roles)
        self.state = self._game.next(before, [moves[role] for role in roles]) if before and is_whole else None
        self._before, self.steps = before, self.steps + 1

    def was_forced(self, role: str) -> bool:
        """Whether the role is known to have had no choice in the last step."""
        return self._before is not None and len(self._game.legal(self._before, role)) == 1
