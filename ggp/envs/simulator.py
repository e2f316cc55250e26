"""What the environments share: matches that play on until a learner has a choice."""

from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium import spaces

from ggp.envs.observing import Sight, extended
from ggp.errors import MoveError, UsageError
from ggp.game import generator
from ggp.kernels.arrays import Array
from ggp.system.text import excerpt, printable

if TYPE_CHECKING:
    from ggp.envs.opponents import OtherSide

DRAW = -1


class Simulator:
    """Roles go by their numbers. Those that are no learners move at random, or as the opponent says."""

    def __init__(
        self, sight: Sight, max_steps: int, count: int, learners: list[int], opponent: "OtherSide | None" = None
    ) -> None:
        self.game, self.count, self.learners = sight.game, count, learners
        self._sight, self._max_steps, self._opponent = sight, max_steps, opponent
        self._rivals = [role for role in self.game.sheet.players if role not in learners] if opponent else []
        self._sizes = [max(1, len(self.game.all_moves(role))) for role in self.game.roles]
        self._draws = np.full((count, len(self.game.roles)), DRAW)
        self._rng: np.random.Generator | None = None  # made at the first reset, so that copies deal their own cards
        self.live = np.zeros(count, np.bool_)

    def action_space(self, role: int) -> Any:
        return spaces.Discrete(self._sizes[role])

    def observation_space(self, role: int) -> Any:
        view = spaces.Box(0, 1, self._sight.shape(self.game.roles[role]), np.int8)
        return spaces.Dict(observation=view, action_mask=spaces.Box(0, 1, (self._sizes[role],), np.int8))

    def reset(self, seed: int | None) -> None:
        self._rng = self._rng if self._rng and seed is None else generator(seed)
        self.worlds = self.game.batch(self.count, seed=int(self._rng.integers(1 << 62)))
        self._steps, self._forfeited = np.zeros(self.count, np.int32), np.zeros(self.count, np.bool_)
        self.offenders = np.zeros((len(self.game.roles), self.count), np.bool_)
        self._logs = {
            role: np.zeros((self.count, *self._sight.shape(self.game.roles[role])), np.int8)
            for role in (*self.learners, *self._rivals)
            if self._sight.is_log
        }
        self._restart(np.ones(self.count, np.bool_))
        self._play_on()

    def _restart(self, where: Array) -> None:
        self.worlds.reset(where)
        self._steps *= ~where
        self._forfeited &= ~where
        self.offenders &= ~where
        for log in self._logs.values():
            log[where] = 0
        if self._opponent is not None:
            self._opponent.restart(where, self._rivals, self.worlds.rng)
        self._note()

    def _note(self) -> None:
        self._ended, self.choosing = self.worlds.status()
        self.live = ~(self._ended | self._forfeited) & (self._steps < self._max_steps)
        self.choosing &= self.live

    def step(self, actions: dict[int, Array], restarted: Array | None = None) -> None:
        """An action counts only where its role has a choice. An illegal one ends the match.

        The worlds of the mask `restarted`, which must be over, then begin anew.
        """
        if self._rng is None:
            raise UsageError("no match is under way; call reset()")
        joint = self._draws.copy()
        for role, own in actions.items():
            joint[:, role] = own if self.choosing[role].all() else np.where(self.choosing[role], own, DRAW)
        for role, own in actions.items():
            if (wrong := self.choosing[role] & ~self.worlds.allows(role, own)).any():
                self.offenders[role] |= wrong
                self._forfeited |= wrong
        self._make(joint, self.live & ~self._forfeited)
        if restarted is not None:
            self._restart(restarted)
        self._play_on()

    def _play_on(self) -> None:
        while (waiting := self.live & ~self.choosing[self.learners].any(axis=0)).any():
            self._make(self._draws.copy() if self._logs or self._rivals else self._draws, waiting)

    def _make(self, joint: Array, where: Array) -> None:
        worlds, roles = self.worlds, self.game.roles
        self._sight.guard(worlds, where)
        if self._opponent is not None:
            for role in self._rivals:
                if len(asked := np.flatnonzero(where & self.choosing[role])):
                    joint[asked, role] = self._opponent.moves(role, asked, lambda r=role, a=asked: self._picked(r, a))
        for role in range(len(roles)) if self._opponent is not None else self._logs:  # these moves will be told
            if len(drawn := np.flatnonzero(where & (joint[:, role] == DRAW))) and self.game.all_moves(roles[role]):
                legal = worlds.legal(roles[role])[drawn]
                moves = (legal * (1 + worlds.rng.random(legal.shape))).argmax(axis=1)
                joint[drawn, role] = np.where(legal.any(axis=1), moves, DRAW)
        worlds.step_some(joint, where)
        if self._opponent is not None:
            self._opponent.tell(np.flatnonzero(where), joint)
        for role, log in self._logs.items():
            log[where] = extended(log[where], joint[where, role], worlds.sees(roles[role])[where])
        self._steps += where
        self._note()

    def _picked(self, role: int, worlds: Array) -> dict[str, Array]:
        return {name: part[worlds] for name, part in self.observe(role).items()}

    def observe(self, role: int) -> dict[str, Array]:
        """Where the match is over, any action is taken and none counts, and so the mask allows all."""
        if self._rng is None:
            raise UsageError("no match is under way; call reset()")
        name = self.game.roles[role]
        mask = self.worlds.legal(name) if self.game.all_moves(name) else np.ones((self.count, 1), np.bool_)
        mask |= ~self.live[:, None]
        view = self._logs[role].copy() if self._logs else self._sight.of_states(self.worlds)
        return {"observation": view, "action_mask": mask.view(np.int8)}

    def observe_one(self, role: int) -> dict[str, Array]:
        return {name: part[0].copy() for name, part in self.observe(role).items()}

    def outcome(self, where: Array | bool = True) -> tuple[Array, Array, Array]:
        """The rewards by world and role, and where the match has ended or was cut off. Only `where` counts."""
        terminated = (self._ended | self._forfeited) & where
        rewards = self.worlds.goals_where(terminated)
        if self._forfeited.any():
            rewards[self.offenders.T] = self.worlds.goal_analysis.floor
        return rewards, terminated, ~(self.live | terminated) & where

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
