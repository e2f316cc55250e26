"""The agent's methods at a set strength. No search learns from another, so that matches are independent samples."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from agent.hidden.ismcts import InformationSetSearch
from agent.planner import Planner
from agent.search.evaluator import Playouts
from agent.search.exhaustive.search import ExhaustiveSearch
from agent.search.mcts.search import TreeSearch
from agent.search.mcts.walker import MAX_ROOTS
from agent.search.method import Champion, Decision
from agent.settings import Settings
from agent.worlds.position import Information, Position
from ggp.batch import Batch
from ggp.budget import Budget
from ggp.kernels.arrays import Array

MAX_LEAVES = 60_000  # of the searches that share a tree
LEAF_BYTES, TREE_BYTES = 3_000, (1 << 22, 200 << 20)
TIE_BREAK = 100  # so few playouts leave some variety among equally good moves


def _searches(states: Batch, settings: Settings, playouts: int, budget: Budget) -> Iterator[tuple[int, TreeSearch]]:
    """A search of each state. They come in trees of some roots each."""
    playouts_of = Playouts(states, replace(settings, playout_tree=settings.playout_tree._replace(learning_rate=0.0)))
    playouts_of.fit(playouts)
    leaves = -(-playouts // playouts_of.effort)
    for part in budget.slices(len(states), min(MAX_ROOTS, max(1, MAX_LEAVES // leaves))):
        roots = states.take(part).told_apart()
        memory = int(np.clip(len(roots) * (leaves + 8) * (LEAF_BYTES + 24 * roots.words), *TREE_BYTES))
        tree = TreeSearch(roots.take(slice(1)), replace(settings, memory=memory), Champion(playouts_of))
        tree.search_evenly(roots, playouts, budget)
        yield len(roots), tree


def appraised(states: Batch, settings: Settings, playouts: int, budget: Budget) -> tuple[Array, Array]:
    """The goals of each state if all knew it, and whether they are proven. Raises OutOfBudgetError."""
    goals, proofs = zip(*(tree.outcomes() for _, tree in _searches(states, settings, playouts, budget)), strict=True)
    return np.concatenate(goals), np.concatenate(proofs)


def by_search(settings: Settings, playouts: int, budget: Budget, positions: Sequence[Position]) -> list[Decision]:
    start = positions[0].states.take(slice(1))
    if positions[0].information is Information.PERFECT:
        states, roles = start.with_rows(np.concatenate([each.states.rows for each in positions])), iter(positions)
        searches = _searches(states, settings, playouts, budget)
        return [tree.decision(next(roles).role, root) for count, tree in searches for root in range(count)]
    settings, found = replace(settings, memory=TREE_BYTES[1] // 4), []
    for position in positions:
        method = InformationSetSearch(start, settings, Champion(Playouts(start, settings)))
        found.append(_last(method.decide(position, Budget(budget.seconds_left, playouts), None), position, budget))
    return found


def by_solution(planner: Planner, budget: Budget, positions: Sequence[Position]) -> list[Decision]:
    work = TIE_BREAK if isinstance(planner.proof, ExhaustiveSearch) else None
    return [_last(planner.decide(each, Budget(budget.seconds_left, work)), each, budget) for each in positions]


def _last(decisions: Iterator[Decision], position: Position, budget: Budget) -> Decision:
    *_, found = Decision("random", dict.fromkeys(position.moves, 1.0)), *decisions
    budget.check()
    return found
