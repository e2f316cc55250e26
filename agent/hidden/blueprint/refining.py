"""Plays by a blueprint, refined by more regret minimisation from the present information set."""

import contextlib
from collections.abc import Iterator

import numpy as np

from agent.hidden.blueprint.mccfr import Roots, own_set, sample
from agent.hidden.blueprint.policies import listed_odds
from agent.hidden.blueprint.ranges import Range, RangeTracker
from agent.hidden.blueprint.table import ODDS, VALUE, new_table, with_room
from agent.hidden.blueprint.training import MAX_BATCH, MIN_BATCH, Blueprint
from agent.search.method import Champion, Decision, Method, mixture
from agent.settings import Settings
from agent.worlds.belief import joined
from agent.worlds.position import Position
from agent.worlds.recall import own_recall
from ggp.batch import Batch, View
from ggp.budget import Budget, OutOfBudgetError
from ggp.kernels.arrays import Array

NAME = "sampled regret minimisation"
OUR_SHARE = 0.75  # of the matches in which the role learns, those that start in a world that it holds possible
MIN_VISITS = 100  # with fewer, the blueprint is no guide without a search
MAX_COUNT = 40_000  # however long the search is, it counts as no more


class BlueprintSearch(Method):
    """The search sees only a part of the game, so on its own it is easier to exploit than a well-trained blueprint."""

    gains_by_learning = True

    def __init__(self, start: Batch, settings: Settings, champion: Champion) -> None:
        super().__init__(start, settings, champion)
        self._trackers: dict[int, RangeTracker] = {}

    def decide(self, position: Position, budget: Budget, incumbent: Decision | None) -> Iterator[Decision]:
        blueprint, settings = self.champion.policy, self.settings
        if incumbent is not None or not isinstance(blueprint, Blueprint) or not blueprint.covers_game:
            return
        role, moves = position.role, np.array(position.moves, np.int32)
        planned, visits = planned_odds(blueprint, position)
        if visits >= MIN_VISITS:
            yield Decision(NAME, _policy(moves, planned))
        if visits >= settings.training_visits and settings.uses_store:
            blueprint.train(self.start, settings, budget.share(settings.training_share))
            planned, visits = planned_odds(blueprint, position)
        tracker = self._trackers.setdefault(role, RangeTracker(self.start, role))
        found = tracker.follow(position.history, blueprint.table, budget.share(settings.range_share))
        searched, values, count = self._search(blueprint, found, role, moves, budget)
        odds = planned + (searched - planned) / (1 + settings.loyalty * visits / min(count, MAX_COUNT))
        policy, worth = _policy(moves, odds), dict(zip(position.moves, values.tolist(), strict=True))
        yield Decision(NAME, policy, sum(share * worth[move] for move, share in policy.items()), worth, playouts=count)

    def _search(
        self, blueprint: Blueprint, found: Range, role: int, moves: Array, budget: Budget
    ) -> tuple[Array, Array, int]:
        """Each move's average probability and its value, and the number of matches that they were learnt from."""
        worlds, table = joined(*found), new_table()
        node = own_set(table, blueprint.table, found.ours.recall, role, moves, self.start.move_keys())
        rows, average, count = slice(node + 1, node + 1 + len(moves)), np.zeros(len(moves)), 0
        players, rng = np.array(self.start.sheet.players), self.start.rng
        with contextlib.suppress(OutOfBudgetError):
            while not budget.is_spent:
                size = int(min(MAX_BATCH // 2, 4 * MIN_BATCH + count // 8, budget.work_left))
                learners, roots = players[rng.integers(len(players), size=size)], worlds.sample(size)
                is_ours = (learners == role) & (rng.random(size) < OUR_SHARE)
                roots[is_ours] = found.ours.sample(int(is_ours.sum()))
                states = worlds.states.take(roots)
                view = states.view(budget).restricted({role: moves}, roots < len(found.ours))
                start = Roots(states, view, worlds.recall[roots], learners)
                sample(table, blueprint.table, start, blueprint.schedule(), budget)
                budget.charge(size)
                count += int(is_ours.sum())
                average += count * size * table.rows[rows, ODDS]
                table = with_room(table, self.settings.bytes_for(self.settings.hidden_memory / 2), budget)
        if not count:
            raise OutOfBudgetError
        return average / average.sum(), np.clip(table.rows[rows, VALUE], 0, 100), count


def planned_odds(blueprint: Blueprint, position: Position) -> tuple[Array, float]:
    """The blueprint's odds of the position's moves, and the visits behind them."""
    recall, moves = own_recall(position.role, position.history), np.array(position.moves, np.int32)
    view = View(np.zeros(1, np.bool_), np.zeros((1, 1)), np.array([0, len(moves)]), moves)
    odds, visits = listed_odds(blueprint.table, recall, view, position.states.move_keys())
    return odds, visits.item()


def _policy(moves: Array, odds: Array) -> dict[int, float]:
    return mixture(dict(zip(moves.tolist(), odds.tolist(), strict=True)))
