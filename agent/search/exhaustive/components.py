"""Orders a graph's states so that each can be valued after those that it leads to (Tarjan, 1972)."""

from typing import NamedTuple

import numpy as np

from agent.search.exhaustive.graph import StateGraph
from ggp.budget import Budget
from ggp.kernels.arrays import I8_1D, I32_1D, I32_2D, I64_1D
from ggp.kernels.jit import kernel

INSIDE, SINGLE, CYCLE = range(3)  # a state is not the last of its component; is alone in it; or ends one with a cycle
DONE = 2**31 - 1
STEPS_BETWEEN_CHECKS = 1_000_000


class Components(NamedTuple):
    """States that can reach each other stand together, after all others that they can reach."""

    order: I32_1D
    marks: I8_1D  # [place in the order]

    @property
    def has_cycle(self) -> bool:
        return bool((self.marks == CYCLE).any())


@kernel
def _walk(graph: StateGraph, found: Components, work: I32_2D, cursors: I64_1D, sizes: I64_1D) -> None:
    """Goes on for a while. `sizes` counts the path, the stack, the states that were seen and those that are placed."""
    ranks, lowest, path, stack = work[0], work[1], work[2], work[3]
    height, stacked, seen, placed = sizes[0], sizes[1], sizes[2], sizes[3]
    spent = 0
    while height and spent < STEPS_BETWEEN_CHECKS:
        state = path[height - 1]
        if not ranks[state]:
            seen += 1
            ranks[state], lowest[state], stack[stacked] = seen, DONE, state
            stacked += 1
        edge, last = cursors[state], graph.starts[state + 1]
        while edge < last and ranks[graph.children[edge]]:
            child = graph.children[edge]
            if ranks[child] != DONE:
                lowest[state] = min(lowest[state], ranks[child], lowest[child])
            edge += 1
        spent += 1 + edge - cursors[state]
        cursors[state] = edge
        if edge < last:
            path[height] = graph.children[edge]
            height += 1
            continue
        height -= 1
        if lowest[state] >= ranks[state]:
            while ranks[state] != DONE:
                stacked -= 1
                found.order[placed], ranks[stack[stacked]] = stack[stacked], DONE
                placed += 1
            found.marks[placed - 1] = SINGLE if lowest[state] == DONE else CYCLE
    sizes[0], sizes[1], sizes[2], sizes[3] = height, stacked, seen, placed


def components(graph: StateGraph, budget: Budget) -> Components:
    count = len(graph.counts)
    found = Components(np.zeros(count, np.int32), np.full(count, INSIDE, np.int8))
    work, cursors, sizes = np.zeros((4, count), np.int32), graph.starts.copy(), np.array([1, 0, 0, 0])
    while sizes[0]:
        budget.check()
        _walk(graph, found, work, cursors, sizes)
    return found
