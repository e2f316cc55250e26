"""A benchmark opponent that only samples states and searches each as if it were known.

It never pays for information and never bluffs. Use it as `agent.hidden.baseline:Determinizer`.
"""

from agent.choice import Choice, Interim
from agent.hidden.mind import BelievingMind
from agent.player import Agent
from agent.warm_up import warm_up
from ggp.budget import Budget
from ggp.reasoner.game import Game


class _SamplingMind(BelievingMind):
    def _best(self, budget: Budget, interim: Interim) -> Choice | None:
        if not self._legal:
            return None
        values = self._sampled.values(self._tracker.belief, self._legal, budget)
        return Choice(max(values, key=values.__getitem__), "sampled states")


class Determinizer(Agent):
    believer = _SamplingMind

    @classmethod
    def _warm_up(cls, game: Game | None) -> None:
        warm_up(None)
