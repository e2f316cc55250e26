"""What the environments share: matches that play on until a learner has a choice."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium import spaces

from ggp.envs.observing import Sight, extended
from ggp.errors import DeadEndError, MoveError, UsageError
from ggp.game import generator
from ggp.kernels.arrays import Array
from ggp.reasoner.lanes.episodes import ASKED, OFFENDERS, WAITING, Conduct, new_marks
from ggp.system.text import excerpt, printable

if TYPE_CHECKING:
    from ggp.envs.opponents import OtherSide

DRAW = -1


class EnvCore:
    """Roles go by their numbers. Those that are no learners move at random, or as the opponent says."""

    def __init__(
        self, sight: Sight, max_steps: int, count: int, learners: list[int], opponent: "OtherSide | None" = None
    ) -> None:
        self.game, self.count, self.learners = sight.game, count, learners
        self._sight, self._max_steps, self._opponent = sight, max_steps, opponent
        self._rivals = [role for role in self.game.sheet.players if role not in learners] if opponent else []
        self._sizes = [max(1, len(self.game.all_moves(role))) for role in self.game.roles]
        self._moves = np.full((len(self.game.roles), count), DRAW)
        self._is_learner = np.isin(np.arange(len(self.game.roles)), learners)
        self._rng: np.random.Generator | None = None  # made at the first reset, so that copies deal their own cards

    def action_space(self, role: int) -> Any:
        return spaces.Discrete(self._sizes[role])

    def observation_space(self, role: int) -> Any:
        view = spaces.Box(0, 1, self._sight.shape(self.game.roles[role]), np.int8)
        return spaces.Dict(observation=view, action_mask=spaces.Box(0, 1, (self._sizes[role],), np.int8))

    def reset(self, seed: int | None) -> None:
        self._rng = self._rng if self._rng and seed is None else generator(seed)
        self.worlds = self.game.batch(self.count, seed=int(self._rng.integers(1 << 62)))
        self._marks = new_marks(self.count, len(self.game.roles))
        self.asked = np.zeros(self.count, np.bool_)  # where a learner has a choice; the other matches are over
        self._logs = {
            role: np.zeros((self.count, *self._sight.shape(self.game.roles[role])), np.int8)
            for role in (*self.learners, *self._rivals)
            if self._sight.is_log
        }
        self.step({}, restarts=True)

    def step(self, actions: dict[int, Array], *, restarts: bool = False) -> None:
        """An action counts only where its role has a choice. An illegal one ends the match.

        With `restarts`, the worlds that the last step told to be over begin anew.
        """
        if self._rng is None:
            raise UsageError("no match is under way; call reset()")
        for role, own in actions.items():
            self._moves[role] = own
        if not (self._logs or self._opponent or self._sight.is_in_doubt):
            self._play(Conduct(self._max_steps, self._is_learner, self._is_learner, ASKED, restarts, True))
            return
        self._watched_step(ASKED, self.asked, restarts=restarts)
        for log in self._logs.values():
            log[self._fresh] = 0
        if self._opponent is not None:
            self._opponent.restart(self._fresh, self._rivals, self.worlds.rng)
        while self._waiting.any():
            self._watched_step(WAITING, self._waiting, restarts=False)

    def _play(self, conduct: Conduct) -> None:
        if (found := self.worlds.play(self._marks, conduct, self._moves)) is None:
            self._rng = None
            raise DeadEndError(printable(f"{self.game.name}: a role has no legal move, though the match is not over"))
        flags, self.rewards = found
        self.asked, self._waiting, self._fresh, self.terminated, self.truncated = flags[: OFFENDERS - ASKED]
        self.offenders = flags[OFFENDERS - ASKED :]
        if self.offenders.any():
            self.rewards[self.offenders.T] = self.worlds.goal_analysis.floor

    def _watched_step(self, plane: int, where: Array, *, restarts: bool) -> None:
        """One step of those worlds, whose moves are all drawn here, since they may have to be told."""
        worlds, roles, moves, choosing = self.worlds, self.game.roles, self._moves, self.worlds.choosing()
        self._sight.guard(worlds, where)
        for role, name in enumerate(roles):
            is_chosen = where & choosing[role] & (role in self.learners or role in self._rivals)
            if self._opponent is not None and role in self._rivals and len(asked := np.flatnonzero(is_chosen)):
                moves[role, asked] = self._opponent.moves(role, asked, partial(self._picked, role, asked))
            if (legal := worlds.legal(name)[drawn := where & ~is_chosen]).size:
                moves[role, drawn] = (legal * (1 + worlds.rng.random(legal.shape))).argmax(axis=1)
        self._play(Conduct(self._max_steps, self._is_learner, np.ones(len(roles), np.bool_), plane, restarts, False))
        where = where & ~self.offenders.any(axis=0)
        if self._opponent is not None:
            self._opponent.tell(np.flatnonzero(where), moves.T)
        for role, log in self._logs.items():
            log[where] = extended(log[where], moves[role, where], worlds.sees(roles[role])[where])

    def _picked(self, role: int, worlds: Array) -> dict[str, Array]:
        return {name: part[worlds] for name, part in self.observe(role).items()}

    def observe(self, role: int) -> dict[str, Array]:
        """Where the match is over, any action is taken and none counts, and so the mask allows all."""
        if self._rng is None:
            raise UsageError("no match is under way; call reset()")
        name = self.game.roles[role]
        mask = self.worlds.legal(name) if self.game.all_moves(name) else np.ones((self.count, 1), np.bool_)
        mask |= ~(self.asked | self._waiting)[:, None]
        view = self._logs[role].copy() if self._logs else self._sight.of_states(self.worlds)
        return {"observation": view, "action_mask": mask.view(np.int8)}

    def observe_one(self, role: int) -> dict[str, Array]:
        return {name: part[0].copy() for name, part in self.observe(role).items()}

    def picture(self, world: int) -> str:
        """The whole state as text, hidden facts too."""
        return "\n".join(map(printable, self.game.picture(self.worlds.state(world))))

    def close(self) -> None:
        if self._opponent is not None:
            self._opponent.close()


def as_actions(given: object, shape: tuple[int, ...], name: str) -> Array:
    """As int64, with one axis."""
    try:
        actions = np.asarray(given)
    except ValueError:
        actions = np.asarray(None)
    if actions.dtype.kind not in "iu" or actions.shape not in (shape, shape or (1,)):
        wanted = f"whole numbers of the shape {shape}" if shape else "a whole number"
        raise MoveError(f"{name} must be {wanted}, not {excerpt(repr(given), 60)}")
    return np.ascontiguousarray(actions.reshape(-1), np.int64)
