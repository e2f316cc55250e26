"""The ways in which a beam picks the states that it keeps. Each gives a rank for each state, and higher is better."""

from collections.abc import Callable
from functools import cache, partial
from typing import TypeAlias

import numpy as np

from agent.search.evaluator import Evaluator
from agent.search.puzzles.distances import distances
from ggp.batch import Batch
from ggp.budget import Budget
from ggp.kernels.arrays import F64_1D, F64_2D, I64_1D, I64_2D, I64_3D, Array
from ggp.kernels.bits import lowest_bit
from ggp.kernels.jit import kernel

Ranking: TypeAlias = Callable[[Batch, Budget], Array]
NOVELTY = 1e6  # more than any distance
LEVELS, MAX_WORDS = 64, 16  # of the table of pairs; longer rows are folded


def by_weights(weights: Array) -> Ranking:
    """By the sum of a weight for each bit of a row."""
    bits = np.arange(256)[:, None] >> np.arange(8) & 1
    places = np.flatnonzero(weights.reshape(-1, 8).any(axis=1))
    scores = weights.reshape(-1, 8)[places] @ bits.T

    def ranks(states: Batch, _budget: Budget) -> Array:
        _add_scores(states.rows, places, scores, found := np.zeros(len(states)))
        return found

    return ranks


@kernel
def _add_scores(rows: I64_2D, places: I64_1D, scores: F64_2D, ranks: F64_1D) -> None:
    """`scores[n, value]` is what byte `places[n]` of a row earns."""
    for row in range(len(rows)):
        for number, place in enumerate(places):
            ranks[row] += scores[number, rows[row, place >> 3] >> 8 * (place & 7) & 0xFF]


def by_novelty(closeness: Ranking, nearness: Ranking, timeless: Array) -> Ranking:
    """By nearness, but first those with a pair of facts that no equally close one had (Lipovetzky and Geffner)."""
    words = min(len(timeless), MAX_WORDS)
    seen = np.zeros((LEVELS, 64 * words, words), np.int64)

    def ranks(states: Batch, budget: Budget) -> Array:
        rows = np.pad(states.rows & timeless, ((0, 0), (0, -len(timeless) % words))).reshape(len(states), -1, words)
        levels = (closeness(states, budget) * 1009).round().astype(np.int64) % LEVELS
        _add_novelty(np.bitwise_or.reduce(rows, axis=1), levels, seen, found := nearness(states, budget))
        return found

    return ranks


@kernel
def _add_novelty(rows: I64_2D, levels: I64_1D, seen: I64_3D, ranks: F64_1D) -> None:
    """`seen[level, fact]` has the facts that it has held with."""
    for row, level in enumerate(levels):
        news = 0
        for word in range(rows.shape[1]):
            bits = rows[row, word]
            while bits:
                fact, bits = 64 * word + lowest_bit(bits), bits & bits - 1
                for other in range(rows.shape[1]):
                    news |= rows[row, other] & ~seen[level, fact, other]
                    seen[level, fact, other] |= rows[row, other]
        ranks[row] += NOVELTY * (news != 0)


def by_playouts(states: Batch, budget: Budget) -> Array:
    return states.rollouts(min(4, states.width), budget)[0][:, 0]


def by_goal(states: Batch, budget: Budget) -> Array:
    """Many rules keep a score as the match goes on. Where they do not, this leaves the choice to chance."""
    return states.view(budget, moves=False, all_goals=True).goals[:, 0]


def by_mobility(states: Batch, budget: Budget) -> Array:
    """Where moves place things, the more are left the better."""
    return states.view(budget).counts()[:, 0].astype(np.float64)


def rankings(start: Batch, evaluator: Evaluator, budget: Budget, *, is_placement: bool) -> list[Callable[[], Ranking]]:
    """What makes each one for a new beam, in the order in which they take turns."""
    found: list[Callable[[], Ranking]] = [lambda: by_playouts, lambda: by_goal]
    if start.has_circuit:
        goals = start.goal_analysis
        closeness, weighed = (
            by_weights(goals.credit),
            cache(lambda: by_weights(goals.credit - distances(start, budget))),
        )

        def nearness(states: Batch, own: Budget) -> Array:
            """The distances are worked out only once a beam has to choose."""
            return weighed()(states, own)

        novelty = partial(by_novelty, closeness, nearness, goals.timeless)
        found = [lambda: nearness, lambda: by_mobility if is_placement else closeness, found[0], novelty, found[1]]
    if evaluator.is_learnt:
        found.insert(0, lambda: lambda states, budget: evaluator.values(states, budget)[:, 0])
    return found
