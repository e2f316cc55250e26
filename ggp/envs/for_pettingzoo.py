"""A game in PettingZoo's two forms. Agents are the roles other than chance, and actions places in `Game.all_moves`."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv, ParallelEnv

from ggp.batch import whole_number
from ggp.envs.core import EnvCore, as_actions
from ggp.envs.observing import Sight
from ggp.errors import MoveError, UsageError
from ggp.kernels.arrays import Array
from ggp.system.text import printable


class _AllRoles:
    """What both forms have."""

    metadata: ClassVar[dict[str, Any]] = {"name": "ggp_v0", "render_modes": ["ansi"], "is_parallelizable": False}

    def __init__(self, sight: Sight, max_steps: int, render_mode: str | None) -> None:
        super().__init__()
        self.game, self.render_mode = sight.game, render_mode
        self._match = EnvCore(sight, max_steps, 1, self.game.sheet.players)
        self._roles = {self.game.roles[role]: role for role in self._match.learners}
        self.possible_agents = list(self._roles)
        self.agents: list[str] = []
        self.state_space = spaces.Box(0, 1, (len(self.game.all_facts),), np.int8)
        self.action_spaces = {agent: self._match.action_space(role) for agent, role in self._roles.items()}
        self.observation_spaces = {agent: self._match.observation_space(role) for agent, role in self._roles.items()}

    def observation_space(self, agent: str) -> Any:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def state(self) -> Array:
        """The facts, hidden ones too."""
        facts: Array = self._match.worlds.facts()[0].astype(np.int8)
        return facts

    def render(self) -> str | None:
        return self._match.picture(0) if self.render_mode else None

    def close(self) -> None:
        """It holds nothing that needs closing."""

    def _choosers(self) -> list[str]:
        choosing = self._match.worlds.choosing()[:, 0] & self._match.asked[0]
        return [agent for agent, role in self._roles.items() if choosing[role]]

    def _outcome(self) -> tuple[dict[str, float], dict[str, bool], dict[str, bool]]:
        match = self._match
        rewards, terminated, truncated = (
            part[0].tolist() for part in (match.rewards, match.terminated, match.truncated)
        )
        by_agent = {agent: rewards[role] for agent, role in self._roles.items()}
        return by_agent, dict.fromkeys(by_agent, terminated), dict.fromkeys(by_agent, truncated)

    def _check_under_way(self) -> None:
        if not self.agents:
            raise UsageError("no match is under way; call reset()")


class GameEnv(_AllRoles, AECEnv):  # type: ignore[misc]
    """Only roles with a choice are asked. Those that choose at once see nothing of each other's choice."""

    agent_selection: str

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self._match.reset(seed)
        self.agents = list(self.possible_agents)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}
        self._skip_agent_selection = None
        if not self._match.asked[0]:  # only a step tells that it is over
            self._match.step({})
        self._open_step()

    def _open_step(self) -> None:
        self._waiting = self._choosers()
        self._chosen: dict[int, Array] = {}
        self.rewards, self.terminations, self.truncations = self._outcome()
        self._accumulate_rewards()
        self.agent_selection = (self._waiting or self.agents)[0]

    def observe(self, agent: str) -> dict[str, Array]:
        seen = self._match.observe_one(self._roles[agent])
        seen["action_mask"] *= self._waiting[:1] == [agent]
        return seen

    def step(self, action: Any) -> None:
        """An illegal action raises MoveError, and changes nothing."""
        self._check_under_way()
        agent = self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            self._was_dead_step(action)
            return
        if (move := whole_number(action, "an action", 0)) not in np.flatnonzero(self._match.worlds.legal(agent)[0]):
            raise MoveError(printable(f"action {move} is not legal for {agent} here; see its action_mask"))
        self._chosen[self._roles[self._waiting.pop(0)]] = np.array([move])
        if self._waiting:
            self.agent_selection = self._waiting[0]
        else:
            self._match.step(self._chosen)
            self._open_step()


class ParallelGameEnv(_AllRoles, ParallelEnv):  # type: ignore[misc]
    """Steps in which no role has a choice are made for it. An illegal action ends the match."""

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Any]:
        self._match.reset(seed)
        self.agents = list(self.possible_agents)
        return self._observations(), {agent: {} for agent in self.agents}

    def _observations(self) -> dict[str, dict[str, Array]]:
        return {agent: self._match.observe_one(role) for agent, role in self._roles.items()}

    def step(self, actions: Mapping[str, Any]) -> tuple[Any, Any, Any, Any, Any]:
        """An agent with no choice may be left out."""
        self._check_under_way()
        if not isinstance(actions, Mapping) or not set(self._choosers()) <= actions.keys() <= self._roles.keys():
            raise MoveError(printable(f"expected actions by agent, with one for each of {self._choosers()}"))
        own = {self._roles[agent]: as_actions(actions[agent], (), "an action") for agent in self._choosers()}
        self._match.step(own)
        self.agents = self.agents if self._match.asked[0] else []
        infos = {agent: {"illegal_action": bool(self._match.offenders[role, 0])} for agent, role in self._roles.items()}
        return self._observations(), *self._outcome(), infos
