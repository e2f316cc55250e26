"""Plays by a blueprint, refined by more regret minimisation from the present information set."""

import contextlib
from collections.abc import Iterator

import numpy as np

from agent.hidden.blueprint.mccfr import Roots, own_set, sample
from agent.hidden.blueprint.policies import listed_odds
from agent.hidden.blueprint.ranges import Range, RangeTracker, joined
from agent.hidden.blueprint.table import ODDS, VALUE, new_table, with_room
from agent.hidden.blueprint.training import MAX_BATCH, MIN_BATCH, Blueprint
from agent.moves import restricted
from agent.search.method import Decision, Method, mixture
from agent.worlds.position import Position
from agent.worlds.recall import move_keys, own_recall
from ggp.batch import Batch
from ggp.budget import Budget, OutOfBudgetError
from ggp.kernels.arrays import Array
from ggp.reasoner.batches import View

NAME = "sampled regret minimisation"
FOLLOWING_SHARE = 0.35
OUR_SHARE = 0.75  # of the matches in which the role learns, those that start in a world that it holds possible
MIN_VISITS = 100  # with fewer, the blueprint is no guide without a search
# The search sees only a part of the game, so on its own it is easier to exploit than a well-trained blueprint.
LOYALTY = 20.0  # a visit of the blueprint counts as much as so many of the search
MAX_COUNT = 40_000  # however long the search is, it counts as no more
TRAINING_VISITS, TRAINING_SHARE = 20_000, 0.8  # with so many, the search would change little, and training pays better


class BlueprintSearch(Method):
    def __init__(self, start: Batch, blueprint: Blueprint, threads: int, memory: int) -> None:
        self._start, self._blueprint, self._threads, self._memory = start, blueprint, threads, memory
        self._trackers: dict[int, RangeTracker] = {}

    def decide(self, position: Position, budget: Budget, incumbent: Decision | None) -> Iterator[Decision]:
        if incumbent is not None:
            return
        role, moves = position.role, np.array(position.moves, np.int32)
        planned, visits = self._plan(position, moves)
        if visits >= MIN_VISITS:
            yield Decision(NAME, _policy(moves, planned))
        if visits >= TRAINING_VISITS:
            self._blueprint.train(self._start, self._threads, self._memory, budget.share(TRAINING_SHARE))
            planned, visits = self._plan(position, moves)
        tracker = self._trackers.setdefault(role, RangeTracker(self._start, role))
        found = tracker.follow(position.history, self._blueprint.table, budget.share(FOLLOWING_SHARE))
        searched, values, count = self._search(found, role, moves, budget)
        odds = planned + (searched - planned) / (1 + LOYALTY * visits / min(count, MAX_COUNT))
        policy, worth = _policy(moves, odds), dict(zip(position.moves, values.tolist(), strict=True))
        yield Decision(NAME, policy, sum(share * worth[move] for move, share in policy.items()), worth, playouts=count)

    def _plan(self, position: Position, moves: Array) -> tuple[Array, float]:
        """The blueprint's odds, and the visits behind them."""
        recall = own_recall(self._start, position.role, position.history)[None, None]
        view = View(np.zeros(1, np.bool_), np.zeros((1, 1)), np.array([0, len(moves)]), moves)
        odds, visits = listed_odds(self._blueprint.table, recall, view, move_keys(self._start))
        return odds, visits.item()

    def _search(self, found: Range, role: int, moves: Array, budget: Budget) -> tuple[Array, Array, int]:
        """Each move's average probability and its value, and the number of matches that they were learnt from."""
        blueprint, worlds, table = self._blueprint, joined(*found), new_table()
        node = own_set(table, blueprint.table, found.ours.recall, role, moves, move_keys(self._start))
        rows, average, count = slice(node + 1, node + 1 + len(moves)), np.zeros(len(moves)), 0
        players, rng = np.array(self._start.sheet.players), self._start.rng
        with contextlib.suppress(OutOfBudgetError):
            while not budget.is_spent:
                size = min(MAX_BATCH // 2, 4 * MIN_BATCH + count // 8)
                learners, roots = players[rng.integers(len(players), size=size)], worlds.draw(size)
                is_ours = (learners == role) & (rng.random(size) < OUR_SHARE)
                roots[is_ours] = found.ours.draw(int(is_ours.sum()))
                states = worlds.states.take(roots)
                view = restricted(states.view(budget), {role: moves}, roots < len(found.ours.weights))
                start = Roots(states, view, worlds.recall[roots], learners)
                sample(table, blueprint.table, start, blueprint.schedule(), budget)
                budget.charge(size)
                count += int(is_ours.sum())
                average += count * size * table.rows[rows, ODDS]
                table = with_room(table, self._memory // 2, budget)
        if not count:
            raise OutOfBudgetError
        return average / average.sum(), np.clip(table.rows[rows, VALUE], 0, 100), count


def _policy(moves: Array, odds: Array) -> dict[int, float]:
    return mixture(dict(zip(moves.tolist(), odds.tolist(), strict=True)))
