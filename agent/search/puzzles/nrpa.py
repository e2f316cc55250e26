"""Nested rollout policy adaptation (Rosin, 2011), for puzzles of score. A policy is moved towards the best line so far.

The lowest level plays a whole batch of rollouts at a time. A move has a weight, and one more after each other move.
"""

import itertools
from collections.abc import Generator
from typing import NamedTuple

import numpy as np

from agent.search.puzzles.progress import Progress, Searcher
from ggp.batch import MAX_ROLLOUT_STEPS, View
from ggp.budget import Budget
from ggp.kernels.arrays import Array

WEIGHTS = 1 << 16
LEAST_ROUNDS, MORE_ROUNDS = 32, 8  # of the lower level, and so many more with each restart


class _Rollout(NamedTuple):
    goal: float = -np.inf
    moves: Array = np.zeros(0, np.int64)
    legal: Array = np.zeros(0, np.int64)  # at all steps, one after the other
    steps: Array = np.zeros(0, np.int64)  # of each of those


def _places(last: Array, moves: Array) -> Array:
    """Of the two weights of each move. A few may coincide, which does little harm."""
    return np.stack([moves % WEIGHTS, ((last.astype(np.int64) + 2) * 2_741 + moves) % WEIGHTS])


def _best_rollout(progress: Progress, weights: Array, budget: Budget) -> _Rollout:
    states = progress.root.take(np.zeros(progress.root.width, np.int64))
    lanes, last = np.arange(len(states)), np.full(len(states), -1)
    trail: list[tuple[Array, View, Array]] = []  # for each step: the lanes that go on, their views and their moves
    best = -np.inf, 0, 0  # a goal, with the length and the lane of its line
    while len(states) and len(trail) <= MAX_ROLLOUT_STEPS:
        budget.spend(len(states))
        view = states.view(budget)
        goals = np.where(view.ended, view.goals[:, 0], -np.inf)
        best = max(best, (goals.max(), len(trail), lanes[goals.argmax()]))
        owners, alive = view.owners(), np.flatnonzero(view.counts()[:, 0])
        # With this noise, the highest weight is a draw from the softmax.
        draws = weights[_places(last[owners], view.moves)].sum(axis=0) + states.rng.gumbel(size=len(owners))
        is_top = draws == np.maximum.reduceat(draws, view.starts[alive]).repeat(view.counts()[alive, 0])
        last = np.zeros(len(states), np.int32)
        last[owners[is_top]] = view.moves[is_top]
        trail.append((lanes, view, last))
        (states, _), lanes, last = states.successors(alive, last[alive, None], budget), lanes[alive], last[alive]
    goal, length, lane = best
    if goal == -np.inf:
        return _Rollout()
    places = [int(lanes.searchsorted(lane)) for lanes, _, _ in trail[:length]]
    legal = [view.legal(place, 0) for place, (_, view, _) in zip(places, trail, strict=False)]
    moves = [int(made[place]) for place, (_, _, made) in zip(places, trail, strict=False)]
    progress.offer(moves, float(goal), "nested rollouts")
    return _Rollout(goal, np.array(moves), np.concatenate(legal), np.arange(length).repeat(list(map(len, legal))))


def _adapted(weights: Array, towards: _Rollout) -> Array:
    places = _places(np.append(-1, towards.moves)[towards.steps], towards.legal)
    odds = np.exp(np.clip(weights[places].sum(axis=0), -300, 300))
    change = (towards.legal == towards.moves[towards.steps]) - odds / np.bincount(towards.steps, odds)[towards.steps]
    return np.asarray(weights + np.bincount(places.ravel(), np.tile(change, 2), WEIGHTS))


def _level(progress: Progress, weights: Array, rounds: list[int], budget: Budget) -> Generator[float, None, _Rollout]:
    if not rounds:
        yield 0.0
        return _best_rollout(progress, weights, budget)
    best = _Rollout()
    for _ in range(rounds[0]):
        found = yield from _level(progress, weights, rounds[1:], budget)
        best = max(found, best, key=lambda rollout: rollout.goal)
        weights = _adapted(weights, best)
    return best


def nested_rollouts(progress: Progress, budget: Budget) -> Searcher:
    for restarts in itertools.count():
        yield from _level(progress, np.zeros(WEIGHTS), [1 << restarts, LEAST_ROUNDS + MORE_ROUNDS * restarts], budget)
