"""Nested rollout policy adaptation (Rosin, 2011), for puzzles of score. A policy is moved towards the best line so far.

The lowest level plays a whole batch of rollouts at a time. A move has a weight, and one more after each other move.
"""

import itertools
from collections.abc import Generator
from typing import NamedTuple

import numpy as np

from agent.search.puzzles.progress import Progress, Searcher
from ggp.batch import MAX_ROLLOUT_STEPS, Batch, View
from ggp.budget import Budget
from ggp.kernels.arrays import Array

WEIGHTS = 1 << 16
MAX_MOVES = 50_000  # of all rollouts at their first step; each step's are kept until the end
LEAST_ROUNDS, MORE_ROUNDS = 32, 8  # of the lower level, and so many more with each restart


class _Rollout(NamedTuple):
    goal: float = -np.inf
    moves: Array = np.zeros(0, np.int64)
    legal: Array = np.zeros(0, np.int64)  # at all steps, one after the other
    steps: Array = np.zeros(0, np.int64)  # of each of those


def _places(last: Array, moves: Array) -> Array:
    """Of the two weights of each move. A few may coincide, which does little harm."""
    return np.stack([moves % WEIGHTS, ((last.astype(np.int64) + 2) * 2_741 + moves) % WEIGHTS])


def _best_rollout(root: Batch, weights: Array, budget: Budget) -> _Rollout:
    """A move that ends the match is noted, and then the rollout draws another, so it goes on for as long as it can."""
    states = root.take(np.zeros(min(root.width, 1 + MAX_MOVES // max(1, len(root.view(budget).moves))), np.int64))
    last = np.full(len(states), -1)
    trail: list[tuple[View, Array]] = []  # for each step, a view and the places of the moves in it that led on
    best = -np.inf, 0, 0  # a goal, with the step and the place of its last move
    while len(states) and len(trail) < MAX_ROLLOUT_STEPS:
        view = states.view(budget)
        owners, rows, places = view.owners(), [states.rows[:0]], [last[:0]]
        # With this noise, the highest weight is a draw from the softmax.
        draws = weights[_places(last[owners], view.moves)].sum(axis=0) + states.rng.gumbel(size=len(owners))
        left = np.arange(len(owners))
        while len(left):
            np.maximum.at(tops := np.full(len(states), -np.inf), owners[left], draws[left])
            drawn = left[is_drawn := draws[left] == tops[owners[left]]]
            budget.spend(len(drawn))
            following, _ = states.successors(owners[drawn], view.moves[drawn, None], budget)
            ended, goals, _, _ = following.view(budget, moves=False)
            if ended.any():
                best = max(best, (goals[ended].max(), len(trail), drawn[ended][goals[ended].argmax()]))
            rows.append(following.rows[~ended])
            places.append(drawn[~ended])
            left = left[~is_drawn & np.isin(owners[left], owners[drawn[ended]])] if ended.any() else left[:0]
        trail.append((view, np.concatenate(places)))
        states, last = states.with_rows(np.vstack(rows)), view.moves[trail[-1][1]]
    return _Rollout() if best[0] == -np.inf else _traced(trail, *best)


def _traced(trail: list[tuple[View, Array]], goal: float, last_step: int, place: int) -> _Rollout:
    moves, legal = list[int](), list[Array]()
    for step in range(last_step, -1, -1):
        view = trail[step][0]
        state = int(view.starts.searchsorted(place, "right")) - 1
        moves.insert(0, view.moves[place])
        legal.insert(0, view.legal(state, 0))
        place = trail[step - 1][1][state] if step else 0
    steps = np.arange(len(moves)).repeat(list(map(len, legal)))
    return _Rollout(float(goal), np.array(moves), np.concatenate(legal), steps)


def _adapted(weights: Array, towards: _Rollout) -> Array:
    places = _places(np.append(-1, towards.moves)[towards.steps], towards.legal)
    odds = np.exp(np.clip(weights[places].sum(axis=0), -300, 300))
    change = (towards.legal == towards.moves[towards.steps]) - odds / np.bincount(towards.steps, odds)[towards.steps]
    return np.asarray(weights + np.bincount(places.ravel(), np.tile(change, 2), WEIGHTS))


def _level(progress: Progress, weights: Array, rounds: list[int], budget: Budget) -> Generator[float, None, _Rollout]:
    if not rounds:
        yield 0.0
        found = _best_rollout(progress.root, weights, budget)
        progress.offer(found.moves.tolist(), found.goal, "nested rollouts")
        return found
    best = _Rollout()
    for _ in range(rounds[0]):
        found = yield from _level(progress, weights, rounds[1:], budget)
        best = max(found, best, key=lambda rollout: rollout.goal)
        weights = _adapted(weights, best)
    return best


def nested_rollouts(progress: Progress, budget: Budget) -> Searcher:
    for restarts in itertools.count():
        yield from _level(progress, np.zeros(WEIGHTS), [1 << restarts, LEAST_ROUNDS + MORE_ROUNDS * restarts], budget)
