"""A benchmark opponent that only samples states and searches each as if it were known.

It never pays for information and never bluffs. Use it as `agent.baseline:Determinizer`.
"""

from collections.abc import Iterator

from agent.planner import Planner
from agent.player import Agent
from agent.search.method import Method
from agent.warm_up import warm_up
from agent.worlds.position import Information, Position
from ggp.budget import Budget
from ggp.game import Game


class _SamplingPlanner(Planner):
    _learns_hidden = False

    def _methods(self, position: Position, budget: Budget, *, for_proof: bool) -> Iterator[Method]:
        if position.information is Information.PERFECT:
            yield from super()._methods(position, budget, for_proof=for_proof)
        else:
            yield self._sampled


class Determinizer(Agent):
    _planner_class = _SamplingPlanner

    @classmethod
    def _warm_up(cls, game: Game | None) -> None:
        warm_up(None)
