"""The worlds that matter to a search from one information set, weighted by how the players really play.

They are the worlds that the role holds possible, and those that another player cannot tell from one of these. With the
first kind alone, the others would be searched as if they knew what only this role knows (Zhang and Sandholm, 2021).
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from agent.hidden.blueprint.policies import listed_odds
from agent.hidden.blueprint.table import RegretTable
from agent.worlds.belief import Belief, joined
from agent.worlds.recall import ORDERED, blank_recall, remember
from ggp.batch import Batch, key_of
from ggp.budget import Budget
from ggp.errors import TooLargeError
from ggp.history import Step
from ggp.kernels.arrays import Array

FLOOR = 0.03  # the share of a player's moves that are taken to be random, so that no move is ruled out
MIN_STEPS, MAX_STEPS = 2_000, 40_000  # of single worlds, for one step of the history
STEPS_PER_SECOND = 5e5  # a cautious pace, with all else that an update does


class Range(NamedTuple):
    """The weights of both parts together sum to one."""

    ours: Belief  # they all have the role's own history
    theirs: Belief  # none has


class RangeTracker:
    """Follows a match from its start. It goes on from the last history if it can."""

    def __init__(self, start: Batch, role: int) -> None:
        first = Belief(start, np.ones(1), recall=blank_recall(1, len(start.sheet.roles)))
        self._role, self._others = role, [player for player in start.sheet.players if player != role]
        self._steps: list[Step] = []
        self._ranges = [Range(first, first.take(np.zeros(0, np.int64)))]  # after each number of steps

    def follow(self, history: Sequence[Step], table: RegretTable, budget: Budget) -> Range:
        """Raises OutOfBudgetError, or TooLargeError if the sample has lost every world that fits."""
        known = 0
        while known < min(len(history), len(self._steps)) and history[known] == self._steps[known]:
            known += 1
        del self._steps[known:], self._ranges[known + 1 :]
        for number in range(known, len(history)):
            limit = min(max(budget.affords(STEPS_PER_SECOND) // (len(history) - number), MIN_STEPS), MAX_STEPS)
            self._ranges.append(self._advance(self._ranges[-1], history[number], table, limit, budget))
            self._steps.append(history[number])
        return self._ranges[-1]

    def _advance(self, before: Range, step: Step, table: RegretTable, limit: int, budget: Budget) -> Range:
        if step.move is None or step.percepts is None:
            raise TooLargeError("a step of the history is in doubt")
        role, move = self._role, before.ours.states.move_number(self._role, step.move)
        ours, percepts = _successors(before.ours, {role: np.array([move])}, table, limit, budget)
        if not len(ours := ours.take(percepts[:, role] == key_of(step.percepts)).going_on(budget).merged()):
            raise TooLargeError("no sampled world fits the history")
        theirs, _ = _successors(joined(*before), {}, table, limit, budget)
        histories, own = theirs.recall[:, :, ORDERED], ours.recall[:, :, ORDERED]
        is_alike = np.any([np.isin(histories[:, other], own[:, other]) for other in self._others], axis=0)
        theirs = theirs.take(is_alike & (histories[:, role] != own[0, role])).going_on(budget).merged()
        share = ours.weights.sum() / (ours.weights.sum() + theirs.weights.sum())
        return Range(ours.scaled(share), theirs.scaled(1 - share))


def _successors(
    worlds: Belief, made: dict[int, Array], table: RegretTable, limit: int, budget: Budget
) -> tuple[Belief, Array]:
    """After every joint move with the moves that were `made`, in as many of the worlds as the limit allows."""
    budget.check()
    branching = worlds.thinned(32).states.view(budget).restricted(made).joint_counts().mean()
    if branching > 4 * MAX_STEPS:
        raise TooLargeError("a state has too many joint moves")
    worlds = worlds.thinned(max(1, int(limit / max(branching, 1))))
    view, keys = worlds.states.view(budget), worlds.states.move_keys()
    odds = (1 - FLOOR) * listed_odds(table, worlds.recall, view, keys)[0] + FLOOR / view.counts().ravel()[view.owners()]
    places = np.arange(len(view.moves), dtype=np.int32)  # these stand in for the moves, to find the odds again
    options = view._replace(moves=places).restricted({role: places[view.moves == made[role]] for role in made})
    if (sizes := options.joint_counts()).sum() > 16 * MAX_STEPS:
        raise TooLargeError("a state has too many joint moves")
    parents, chosen = options.joint_moves(sizes)
    joint, recall = view.moves[chosen], worlds.recall[parents]
    states, percepts = worlds.states.successors(parents, joint, budget, percepts=True)
    remember(recall, np.arange(len(parents)), keys, joint, percepts)
    return Belief(states, worlds.weights[parents] * odds[chosen].prod(axis=1), recall=recall), percepts
