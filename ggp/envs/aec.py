"""A game in PettingZoo's form, in which agents act one after the other."""

from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from ggp.batch import whole_number
from ggp.errors import MoveError, UsageError
from ggp.game import Game, generator
from ggp.kernels.arrays import Array
from ggp.reasoner.engine import MAX_MATCH_STEPS
from ggp.system.text import printable

DRAW = -1


class GameEnv(AECEnv):  # type: ignore[misc]
    """Its agents are the roles other than chance, and its actions are places in `Game.all_moves`.

    Only roles with a choice are asked. Those that choose at once are asked in turn, and see nothing of each other's
    choice until all have made it. The reward is the goal, at the end.
    """

    metadata: ClassVar[dict[str, Any]] = {"name": "ggp_v0", "render_modes": ["ansi"], "is_parallelizable": False}
    agent_selection: str

    def __init__(self, game: Game, memory: int, render_mode: str | None) -> None:
        super().__init__()
        self.game, self.render_mode = game, render_mode
        self.possible_agents = [game.roles[role] for role in game.sheet.players]
        if not self.possible_agents:
            raise UsageError(f"{game.name} has no role but chance")
        self.state_space = spaces.Box(0, 1, (len(game.all_facts),), np.int8)
        self.action_spaces, self.observation_spaces = {}, {}
        for agent in self.possible_agents:
            moves = max(1, len(game.all_moves(agent)))
            hidden = memory + 1, moves + len(game.all_percepts(agent))
            view = spaces.Box(0, 1, hidden if game.sheet.is_gdl2 else self.state_space.shape, np.int8)
            self.action_spaces[agent] = spaces.Discrete(moves)
            self.observation_spaces[agent] = spaces.Dict(
                observation=view, action_mask=spaces.Box(0, 1, (moves,), np.int8)
            )
        self.agents: list[str] = []
        self._rng: np.random.Generator | None = None  # made at the first reset, so that copies deal their own cards

    def observation_space(self, agent: str) -> Any:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self._rng = self._rng if self._rng and seed is None else generator(seed)
        self._world, self._steps = self.game.batch(1, seed=int(self._rng.integers(1 << 62))), 0
        self.agents = list(self.possible_agents)
        self.rewards, self._cumulative_rewards = dict.fromkeys(self.agents, 0.0), dict.fromkeys(self.agents, 0.0)
        self.terminations, self.truncations = dict.fromkeys(self.agents, False), dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}
        remembering = self.agents if self.game.sheet.is_gdl2 else []
        self._pasts = {
            agent: np.zeros(self.observation_spaces[agent]["observation"].shape, np.int8) for agent in remembering
        }
        self._skip_agent_selection = None
        self._open_step()

    def observe(self, agent: str) -> dict[str, Array]:
        """Where nothing is hidden, the facts. Else a row for each past step, the latest first, with the agent's own
        move and then its percepts; the last row has all that the steps before those had."""
        mask = np.zeros(self.action_spaces[agent].n, np.int8)
        if self._waiting[:1] == [agent]:
            mask[self._legal[agent]] = 1
        return {"observation": self._pasts[agent].copy() if self._pasts else self.state(), "action_mask": mask}

    def state(self) -> Array:
        """The facts, hidden ones too."""
        facts: Array = self._world.facts()[0].astype(np.int8)
        return facts

    def step(self, action: Any) -> None:
        """An illegal action raises MoveError, and changes nothing."""
        if not self.agents:
            raise UsageError("no match is under way; call reset()")
        agent = self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            self._was_dead_step(action)
            return
        if (move := whole_number(action, "an action", 0)) not in self._legal[agent]:
            raise MoveError(printable(f"action {move} is not legal for {agent} here; see its action_mask"))
        self._joint[self.game.roles.index(agent)] = move
        self._waiting.pop(0)
        if self._waiting:
            self.agent_selection = self._waiting[0]
        else:
            self._make_moves()
            self._open_step()

    def _open_step(self) -> None:
        """Plays on until some agent has a choice, or the match is over."""
        self._waiting: list[str] = []
        while not self._world.is_terminal()[0] and self._steps < MAX_MATCH_STEPS:
            self._legal = {agent: np.flatnonzero(self._world.legal(agent)[0]) for agent in self.agents}
            self._joint = [int(next(iter(self._legal.get(role, ())), DRAW)) for role in self.game.roles]
            self._waiting = [agent for agent in self.agents if len(self._legal[agent]) > 1]
            if self._waiting:
                self.agent_selection = self._waiting[0]
                return
            self._make_moves()
        has_ended, goals = bool(self._world.is_terminal()[0]), self._world.goals()[0].tolist()
        for agent in self.agents:
            self.terminations[agent], self.truncations[agent] = has_ended, not has_ended
            self.rewards[agent] = goals[self.game.roles.index(agent)] if has_ended else 0.0
        self._accumulate_rewards()
        self.agent_selection = self.agents[0]

    def _make_moves(self) -> None:
        self._world.step([self._joint])
        self._steps += 1
        for agent, past in self._pasts.items():
            past[-1] |= past[-2]
            past[1:-1] = past[:-2]
            moves = self.action_spaces[agent].n
            past[0, :moves] = np.arange(moves) == self._joint[self.game.roles.index(agent)]
            past[0, moves:] = self._world.sees(agent)[0]

    def render(self) -> str | None:
        """The whole state as text, hidden facts too."""
        return "\n".join(map(printable, self.game.picture(self._world.state(0)))) if self.render_mode else None

    def close(self) -> None:
        """It holds nothing that needs closing."""
