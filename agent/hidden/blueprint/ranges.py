"""The worlds that matter to a search from one information set, weighted by how the players really play.

They are the worlds that the role holds possible, and those that another player cannot tell from one of these. With the
first kind alone, the others would be searched as if they knew what only this role knows (Zhang and Sandholm, 2021).
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from agent.hidden.blueprint.policies import listed_odds
from agent.hidden.blueprint.table import RegretTable
from agent.moves import joint_counts, joint_moves, owners, restricted
from agent.worlds.keys import distinct, hashes
from agent.worlds.recall import ORDERED, blank_recall, move_keys, remember
from ggp.batch import Batch
from ggp.budget import Budget
from ggp.errors import TooLargeError
from ggp.gdl.syntax.kif import parse_term
from ggp.history import Step
from ggp.kernels.arrays import Array
from ggp.reasoner.engine import percept_key

FLOOR = 0.03  # the share of a player's moves that are taken to be random, so that no move is ruled out
MIN_STEPS, MAX_STEPS = 2_000, 40_000  # of single worlds, for one step of the history
STEPS_PER_SECOND = 5e5  # a cautious pace, with all else that an update does


class WeightedWorlds(NamedTuple):
    states: Batch
    recall: Array
    weights: Array  # the probability of each, up to a factor that all the worlds of a range share

    def take(self, places: Array) -> "WeightedWorlds":
        return WeightedWorlds(self.states.take(places), self.recall[places], self.weights[places])

    def draw(self, count: int) -> Array:
        """Places, evenly spread over the distribution."""
        points = (np.arange(count) + self.states.rng.random()) * (self.weights.sum() / max(count, 1))
        places: Array = np.minimum(np.searchsorted(self.weights.cumsum(), points), len(self.weights) - 1)
        return places

    def thinned(self, count: int) -> "WeightedWorlds":
        if len(self.weights) <= count:
            return self
        places, copies = np.unique(self.draw(count), return_counts=True)
        return self.take(places)._replace(weights=copies * (self.weights.sum() / count))


def joined(first: WeightedWorlds, second: WeightedWorlds) -> WeightedWorlds:
    states = first.states.with_rows(np.concatenate([first.states.rows, second.states.rows]))
    return WeightedWorlds(
        states, np.concatenate([first.recall, second.recall]), np.append(first.weights, second.weights)
    )


class Range(NamedTuple):
    ours: WeightedWorlds  # they all have the role's own history
    theirs: WeightedWorlds  # none has


class RangeTracker:
    """Follows a match from its start. It goes on from the last history if it can."""

    def __init__(self, start: Batch, role: int) -> None:
        first = WeightedWorlds(start, blank_recall(1, len(start.sheet.roles)), np.ones(1))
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
        role, engine = self._role, before.ours.states.engine
        if step.move is None or step.percepts is None:
            raise TooLargeError("a step of the history is in doubt")
        made = {role: np.array([engine.move_id(role, parse_term(step.move))])}
        ours, percepts = _successors(before.ours, made, table, limit, budget)
        ours = _going_on(ours.take(percepts[:, role] == percept_key(map(parse_term, step.percepts))), budget)
        if not len(ours.weights):
            raise TooLargeError("no sampled world fits the history")
        theirs, _ = _successors(joined(*before), {}, table, limit, budget)
        histories, own = theirs.recall[:, :, ORDERED], ours.recall[:, :, ORDERED]
        is_alike = np.any([np.isin(histories[:, other], own[:, other]) for other in self._others], axis=0)
        theirs = _going_on(theirs.take(is_alike & (histories[:, role] != own[0, role])), budget)
        scale = ours.weights.sum() + theirs.weights.sum()
        return Range(ours._replace(weights=ours.weights / scale), theirs._replace(weights=theirs.weights / scale))


def _going_on(worlds: WeightedWorlds, budget: Budget) -> WeightedWorlds:
    """Those in which the match has not ended, with equal ones merged."""
    worlds = worlds.take(~worlds.states.view(budget, moves=False).ended)
    numbers, firsts = distinct(hashes(worlds.states.rows, worlds.recall[:, :, ORDERED]))
    return worlds.take(firsts)._replace(weights=np.bincount(numbers, worlds.weights, len(firsts)))


def _successors(
    worlds: WeightedWorlds, made: dict[int, Array], table: RegretTable, limit: int, budget: Budget
) -> tuple[WeightedWorlds, Array]:
    """After every joint move with the moves that were `made`, in as many of the worlds as the limit allows."""
    budget.check()
    branching = joint_counts(restricted(worlds.thinned(32).states.view(budget), made)).mean()
    if branching > 4 * MAX_STEPS:
        raise TooLargeError("a state has too many joint moves")
    worlds = worlds.thinned(max(1, int(limit / max(branching, 1))))
    view, keys = worlds.states.view(budget), move_keys(worlds.states)
    odds = (1 - FLOOR) * listed_odds(table, worlds.recall, view, keys)[0] + FLOOR / view.counts().ravel()[owners(view)]
    places = np.arange(len(view.moves), dtype=np.int32)  # these stand in for the moves, to find the odds again
    options = restricted(view._replace(moves=places), {role: places[view.moves == made[role]] for role in made})
    if (sizes := joint_counts(options)).sum() > 16 * MAX_STEPS:
        raise TooLargeError("a state has too many joint moves")
    parents, chosen = joint_moves(options, sizes)
    joint, recall = view.moves[chosen], worlds.recall[parents]
    states, percepts = worlds.states.successors(parents, joint, budget, percepts=True)
    remember(recall, np.arange(len(parents)), keys, joint, percepts)
    return WeightedWorlds(states, recall, worlds.weights[parents] * odds[chosen].prod(axis=1)), percepts
