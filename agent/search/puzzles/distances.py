"""How many steps each fact is from turning into one that the best goal needs, as a tile is from its place.

To see what a fact leads to, it is planted in many states, and their steps are compared with and without it. Where
facts are too many for that, each is taken to lead to those whose rules read it.
"""

from collections.abc import Callable

import numpy as np

from ggp.batch import Batch
from ggp.budget import Budget
from ggp.gdl.terms import signature
from ggp.kernels.arrays import Array

MAX_WORDS = 3_000_000  # of all rows that are stepped
MAX_ROUNDS = 200


def _bits(rows: Array) -> Array:
    return np.unpackbits(rows.view(np.uint8), axis=-1, bitorder="little").view(np.bool_)


def _rows(bits: Array) -> Array:
    return np.packbits(bits, axis=-1, bitorder="little").view(np.int64)


def _varied_states(start: Batch, budget: Budget) -> Batch:
    """By a breadth-first search that keeps only the first state with each fact."""
    layers, seen = [start.rows], _bits(start.rows[0] | ~start.goal_analysis.timeless)
    while len(layers[-1]) and len(layers) < MAX_ROUNDS:
        states = start.with_rows(layers[-1])
        parents, joint = states.view(budget).joint_moves()
        kept = start.rng.permutation(len(parents))[: MAX_WORDS // MAX_ROUNDS // start.words]
        rows = states.successors(parents[kept], joint[kept], budget)[0].rows
        is_new = _bits(rows) & ~seen
        layers.append(rows[np.unique(is_new[:, is_new.any(axis=0)].argmax(axis=0))] if is_new.any() else rows[:0])
        seen |= is_new.any(axis=0)
    return start.with_rows(np.vstack(layers))


def _consequences(start: Batch, facts: Array, budget: Budget) -> Array:
    """bool [one of those bits, bit]: what can hold a step later because of it."""
    states, found = _varied_states(start, budget), np.zeros((len(facts), start.words), np.int64)
    planted, view = _rows(np.arange(64 * start.words) == facts[:, None]), states.view(budget)
    most = MAX_WORDS // (len(facts) * start.words * (1 + int(view.counts().max())))
    for place in start.rng.permutation(np.flatnonzero(~view.ended))[: 1 + most].tolist():
        row = states.rows[place]
        with_fact = start.with_rows(row | planted)
        own = with_fact.view(budget)
        parents, joint = own.joint_moves(np.minimum(own.joint_counts(), MAX_WORDS // planted.size))
        budget.spend(2 * len(parents))
        without = states.successors(np.full(len(parents), place), joint, budget)[0].rows
        without[~np.isin(joint[:, 0], view.legal(place, 0))] = row  # all that such a move does is due to the fact
        np.bitwise_or.at(found, parents, with_fact.successors(parents, joint, budget)[0].rows & ~without)
    return _bits(found)


def _causes(start: Batch, facts: Array, budget: Budget) -> Callable[[Array], Array]:
    """From a mask of those bits, the mask of those that lead to one of them."""
    if len(facts) * start.words * max(64, len(start.view(budget).moves)) > MAX_WORDS:
        return lambda is_near: np.isin(facts, start.read_for(facts[is_near]))
    leads_to = _consequences(start, facts, budget)[:, facts]
    return lambda is_near: leads_to @ is_near


def distances(start: Batch, budget: Budget) -> Array:
    """[bit of a row]. Only facts of one relation turn into each other, and those that never get there count as far."""
    goals, found = start.goal_analysis, np.zeros(64 * start.words)
    is_wanted = (goals.credit > 0) & _bits(goals.timeless)
    relations = {bit: signature(fact.facts[0]) for bit, fact in start.layout.features.items() if bit < len(found)}
    for relation in dict.fromkeys(own for bit, own in relations.items() if is_wanted[bit]):
        facts = np.array([bit for bit, own in relations.items() if own == relation])
        causes, is_near, steps = _causes(start, facts, budget), is_wanted[facts], 1
        while (is_next := causes(is_near) & ~is_near).any():
            budget.check()
            found[facts[is_next]], is_near, steps = steps, is_near | is_next, steps + 1
        found[facts[~is_near]] = 2 * steps
    return found
