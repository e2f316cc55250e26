"""A mixed strategy for a whole game, found once and kept for its later matches."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from agent.batches import pace
from agent.hidden import sequence_form
from agent.hidden.cfr import RegretSolver
from agent.memo import memo
from ggp.arrays import Array
from ggp.budget import Budget
from ggp.cache import CacheEntry
from ggp.errors import TooLargeError
from ggp.gdl.terms import Term
from ggp.history import Step
from ggp.reasoner.model import Model

TOLERANCE = 5e-4  # goal points
MIN_ROUNDS = 60  # with fewer, tree search plays better


@dataclass
class Equilibrium:
    values: Array  # [role]
    exploitability: float
    is_constant_sum: bool  # between two players; only then is convergence certain
    rounds: int
    set_keys: Array
    set_starts: Array
    strategy: Array
    move_values: Array
    moves: Array  # [sequence]: a key of `terms`
    terms: dict[int, Term]

    def policy(self, role: int, history: Sequence[Step]) -> dict[Term, tuple[float, float]]:
        """Each move's probability and value. Empty if the role has no choice there, or the history cannot happen."""
        return {
            self.terms[int(self.moves[sequence])]: (float(self.strategy[sequence]), float(self.move_values[sequence]))
            for place in np.flatnonzero(self.set_keys == sequence_form.history_key(role, history))[:1]
            for sequence in range(*self.set_starts[place : place + 2])
        }


def _key(model: Model) -> tuple[object, ...]:
    return "equilibrium", model.reasoner.sheet.digest, model.chance


def known_equilibrium(model: Model, budget: Budget) -> Equilibrium | None:
    found: Equilibrium | None = memo(model, budget).get(_key(model))
    if found is None and not budget.counted:
        found = CacheEntry[Equilibrium](__name__, _key(model)).read()
    return found


def find_equilibrium(model: Model, budget: Budget, memory: int, tolerance: float = TOLERANCE) -> Equilibrium:
    """Raises TooLargeError or OutOfBudgetError."""
    limit = min(
        budget.affords(pace(model) / 30 if model.on_lanes else pace(model) / 4),
        memory // (200 + 100 * model.roles + 16 * model.words),
    )
    form, labels = sequence_form.build(model, budget.share(0.5), limit)
    solver = RegretSolver(form, [role for role in range(model.roles) if role != model.chance], labels.is_constant_sum)
    has_converged = solver.run(budget.share(0.9), tolerance)
    if not has_converged and solver.rounds < MIN_ROUNDS:
        raise TooLargeError("the game's tree is too large")
    strategy = solver.strategy()
    terms = {move: model.move(move) for move in np.unique(labels.moves[1:]).tolist()}
    values, exploitability = solver.evaluate(strategy)
    found = Equilibrium(
        values,
        exploitability,
        labels.is_constant_sum,
        solver.rounds,
        labels.set_keys,
        form.set_starts,
        strategy,
        solver.move_values(strategy, labels.odds),
        labels.moves,
        terms,
    )
    memo(model, budget)[_key(model)] = found
    if has_converged and not budget.counted:
        CacheEntry[Equilibrium](__name__, _key(model)).write(found)
    return found
