"""One role against an opponent, in Gymnasium's two forms. An illegal action ends the episode with the lowest goal."""

from typing import Any, ClassVar

import numpy as np
from gymnasium import Env
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from ggp.envs.core import EnvCore, as_actions
from ggp.errors import UsageError
from ggp.kernels.arrays import Array


class RoleEnv(Env):  # type: ignore[misc]
    metadata: ClassVar[dict[str, Any]] = {"render_modes": ["ansi"], "render_fps": 1}

    def __init__(self, match: EnvCore, render_mode: str | None) -> None:
        self._match, [self._role], self.render_mode = match, match.learners, render_mode
        self.game, self.role = match.game, match.game.roles[self._role]
        self.action_space, self.observation_space = match.action_space(self._role), match.observation_space(self._role)
        self._is_under_way = False

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self._match.reset(int(self.np_random.integers(1 << 62)))
        self._is_under_way = True
        return self._match.observe_one(self._role), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if not self._is_under_way:
            raise UsageError("no match is under way; call reset()")
        self._match.step({self._role: as_actions(action, (), "an action")})
        match, role = self._match, self._role
        outcome = float(match.rewards[0, role]), bool(match.terminated[0]), bool(match.truncated[0])
        return match.observe_one(role), *outcome, {"illegal_action": bool(match.offenders[role, 0])}

    def action_masks(self) -> Array:
        """By this name sb3-contrib asks for the mask."""
        return self._match.observe_one(self._role)["action_mask"].view(np.bool_)

    def render(self) -> str | None:
        return self._match.picture(0) if self.render_mode else None

    def close(self) -> None:
        self._match.close()


class VectorRoleEnv(VectorEnv):  # type: ignore[misc]
    """A world whose episode has ended begins anew in the next step, in which its action does not count."""

    metadata: ClassVar[dict[str, Any]] = {**RoleEnv.metadata, "autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(self, matches: EnvCore, render_mode: str | None) -> None:
        self._matches, [self._role], self.render_mode = matches, matches.learners, render_mode
        self.game, self.role, self.num_envs = matches.game, matches.game.roles[self._role], matches.count
        self.single_action_space = matches.action_space(self._role)
        self.single_observation_space = matches.observation_space(self._role)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        if options and "reset_mask" in options:
            raise UsageError("reset_mask is not supported: worlds begin anew by themselves")
        super().reset(seed=seed)
        self._matches.reset(int(self.np_random.integers(1 << 62)))
        return self._matches.observe(self._role), {}

    def step(self, actions: Any) -> tuple[Any, Array, Array, Array, dict[str, Any]]:
        matches, role = self._matches, self._role
        matches.step({role: as_actions(actions, (self.num_envs,), "the actions")}, restarts=True)
        info = {"illegal_action": matches.offenders[role], "_illegal_action": np.ones(self.num_envs, np.bool_)}
        return matches.observe(role), matches.rewards[:, role], matches.terminated, matches.truncated, info

    def render(self) -> tuple[str, ...] | None:
        return tuple(map(self._matches.picture, range(self.num_envs))) if self.render_mode else None

    def close_extras(self, **_options: Any) -> None:
        self._matches.close()
