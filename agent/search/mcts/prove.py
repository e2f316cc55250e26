"""Proves the values of turns from those of their moves (Winands et al., "Monte-Carlo Tree Search Solver")."""

import numpy as np

from agent.search.aids import is_ideal
from agent.search.mcts.tree import Tree
from agent.search.mcts.walks import SearchParameters
from ggp.kernels.bits import publish
from ggp.kernels.jit import helper, kernel

TIE = 3e-7  # values this close differ only by rounding
MAX_LENGTH = 2**15 - 1


@helper
def _best_proven(tree: Tree, chance: int, node: int) -> int:
    """The proven edge that the mover takes, or -1.

    Between equal values it takes what is worst for the others together, and then for each in the order of the roles.
    Then it takes the shortest win, or the longest loss.
    """
    record = tree.nodes[node]
    best, best_own, best_others, best_haste = -1, -np.inf, 0.0, 0
    for number in range(record.first, record.first + record.count):
        length = tree.edges[number].proven
        if length:
            own, others, is_behind = tree.outcomes[number, record.mover], 0.0, False
            for role in range(tree.values.shape[1]):
                if role != record.mover and role != chance:
                    others += tree.outcomes[number, role]
                    is_behind |= tree.outcomes[number, role] > own + TIE
            gain = own - best_own if abs(own - best_own) > TIE else best_others - others
            for role in range(tree.values.shape[1]):
                if abs(gain) <= TIE and role != record.mover and role != chance:
                    gain = tree.outcomes[best, role] - tree.outcomes[number, role]
            haste = length if is_behind else -length
            if gain > TIE or (gain >= -TIE and haste > best_haste):
                best, best_own, best_others, best_haste = number, own, others, haste
    return best


@kernel
def best_proven(tree: Tree, chance: int, node: int) -> int:
    return _best_proven(tree, chance, node)


@helper
def prove(tree: Tree, parameters: SearchParameters, node: int) -> None:
    """Solves the node if all its moves are proven, or if one is proven to be ideal for the mover."""
    record = tree.nodes[node]
    first, last = record.first, record.first + record.count
    is_open, is_won, length = False, False, 0
    for number in range(first, last):
        proven = tree.edges[number].proven
        is_open, length = is_open | (proven == 0), max(length, proven)
        is_won |= proven != 0 and is_ideal(parameters.ideals, record.mover, tree.outcomes, number)
    if is_open and (record.mover == parameters.chance or not is_won):
        return
    if record.mover != parameters.chance:
        first = _best_proven(tree, parameters.chance, node)
        last, length = first + 1, tree.edges[first].proven
    for role in range(tree.values.shape[1]):
        total = 0.0
        for number in range(first, last):
            total += tree.outcomes[number, role]
        tree.values[node, role] = total / (last - first)
    publish()
    record.solved = min(length + 1, MAX_LENGTH)
