"""Plays by a learnt strategy, after one more step of its training for the position at hand (Sokota and others, 2024).

Each move is tried in worlds of the belief, and from there every role follows the strategy with its own history. So
nobody acts on what it cannot know, and information has the worth that the strategy can make of it.
"""

import contextlib
import threading
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from agent.search.method import Decision, Method, mixture
from agent.settings import Settings
from agent.worlds.position import Position
from agent.worlds.strategy import Episodes, LearntStrategy
from ggp.batch import Batch
from ggp.budget import Budget, OutOfBudgetError, Stride
from ggp.kernels.arrays import Array
from ggp.system.threads import run_together

BATCH_SECONDS = 0.02
HOPELESS = 4.0  # a move is no longer tried once its logit cannot get within so much of the highest
FIRST_DOUBT = 40.0  # goal points: the error of a single match, even if all so far have agreed


class PolicySearch(Method):
    gains_by_learning = True

    def decide(self, position: Position, budget: Budget, incumbent: Decision | None) -> Iterator[Decision]:
        if (strategy := self.champion.policy) is None:
            return
        search = _Search(position, strategy, self.settings)
        if incumbent is not None:  # its value can be had for sure, so this search goes on only if it promises more
            found, error = search.decision(budget.share(self.settings.glance_shares[1]))
            if found is None or (found.value or 0) - 3 * error <= (incumbent.value or 0):
                return
        elif search.loyalty:
            yield Decision(
                search.strategy.label, mixture(dict(zip(position.moves, search.prior.tolist(), strict=True)))
            )
        if (found := search.decision(budget)[0]) is not None:
            yield found


class _Search:
    def __init__(self, position: Position, strategy: LearntStrategy, settings: Settings) -> None:
        self._position, self.strategy, self._settings = position, strategy, settings
        self._moves, self._memory = (
            np.array(position.moves, np.int32),
            strategy.recalled(position.role, position.history),
        )
        self.prior, self.loyalty = strategy.prior(position.role, self._memory, self._moves)
        self._sums, self._lock = np.zeros((3, len(self._moves))), threading.Lock()  # of ones, goals, and their squares

    def decision(self, budget: Budget) -> tuple[Decision | None, float]:
        """After more search; with the standard error of its value."""
        position, states = self._position, self._position.states
        threads = self._settings.threads if not budget.counted else 1
        run_together([partial(self._run, states[:]) for _ in range(threads)], budget)
        counts, means, errors = self._estimates()
        if not counts.any():
            return None, np.inf
        logits, is_alone = self._logits(means, errors), len(states.sheet.players) == 1
        odds = logits == logits.max() if is_alone else np.exp(logits - logits.max())
        policy = mixture(dict(zip(position.moves, odds.astype(float).tolist(), strict=True)))
        values = dict(zip(position.moves, means.tolist(), strict=True))
        value = sum(share * values[move] for move, share in policy.items())
        values = {move: values[move] for move in self._moves[counts > 0].tolist()}
        found = Decision(f"search with {self.strategy.label}", policy, value, values, playouts=int(counts.sum()))
        return found, float(errors[logits.argmax()])

    def _estimates(self) -> tuple[Array, Array, Array]:
        """[move]: its matches, their mean goal, and the standard error of that. An untried move counts as usual."""
        counts, goals, squares = self._sums.copy()
        means = np.where(counts > 0, goals / np.maximum(counts, 1), goals.sum() / max(counts.sum(), 1))
        return counts, means, np.sqrt(np.maximum(squares - goals * means, 0) + FIRST_DOUBT**2) / np.maximum(counts, 1)

    def _logits(self, values: Array, errors: Array) -> Array:
        """The less sure the values are, the closer it keeps to the strategy."""
        logits: Array = np.log(self.prior + self._settings.least_prior) + values / (self.loyalty + errors.min())
        return logits

    def _run(self, states: Batch, budget: Budget) -> None:
        """On one of the threads, with its own copy of the belief's states."""
        belief, width = replace(self._position.belief, states=states), states.width
        sizes = Stride(width // 4 + 1, BATCH_SECONDS).sizes(budget, lambda: self._batch(width))
        with contextlib.suppress(OutOfBudgetError):
            for size in sizes:
                counts, means, errors = self._estimates()
                bar = self._logits(means - 2 * errors, errors).max() - HOPELESS
                tried = np.flatnonzero(self._logits(means + 2 * errors, errors) >= bar)
                tried = tried[np.argsort(counts[tried] + states.rng.random(len(tried)))[:size]]
                worlds = belief.sample(size // len(tried))
                goals = self._goals(states, worlds, self._moves[tried], budget).reshape(len(worlds), len(tried))
                budget.charge(goals.size)
                with self._lock:
                    self._sums[:, tried] += [(goals**power).sum(axis=0) for power in range(3)]

    def _batch(self, width: int) -> int:
        """Small at first, so that poor moves are soon dropped."""
        return min(width // 4 + len(self._moves) + int(self._sums[0].sum()) // 2, 4 * width)

    def _goals(self, states: Batch, worlds: Array, moves: Array, budget: Budget) -> Array:
        """After each move in each world, with the same luck. An illegal move is replaced at random."""
        role, belief, roots = self._position.role, self._position.belief, worlds.repeat(len(moves))
        memories = {other: memory[roots] for other, memory in belief.memories.items()}
        seats = dict.fromkeys(memories, belief.strategy) | {role: self.strategy}
        straying = dict.fromkeys(memories, self._settings.straying)
        memories[role] = self._memory.repeat(len(roots), axis=0)
        matches = Episodes(states.take(roots), seats, straying, memories)
        view, wanted = matches.states.view(budget), np.tile(moves, len(worlds))
        going, joint = matches.draw(
            view, states.rng.random((len(worlds), view.goals.shape[1])).repeat(len(moves), axis=0)
        )
        is_legal = view.places(going, role, wanted[going]) >= 0
        joint[:, role] = np.where(is_legal, wanted[going], view.random_moves(going, states.rng)[:, role])
        matches.make(going, joint, budget)
        return matches.finish(budget, twins=len(moves))[:, role]
