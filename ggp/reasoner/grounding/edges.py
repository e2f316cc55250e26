"""The searches of `ggp.system.graphs`, for graphs that are too large for Python's own containers."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ggp.kernels.arrays import I32_1D, I64_1D, Array, stable_order
from ggp.kernels.sweeps import Sweep

EDGES_PER_GATE = 4  # a sweep over so many takes as long as one gate does
_NEW, _OPEN = -2, -1  # in place of a component


class Edges(NamedTuple):
    """Node n points to `targets[starts[n]:starts[n + 1]]`."""

    starts: Array
    targets: Array

    @classmethod
    def between(cls, nodes: int, sources: Array, targets: Array) -> "Edges":
        starts = np.concatenate([[0], np.cumsum(np.bincount(sources, minlength=nodes))])
        return cls(starts, targets[stable_order(sources)])

    def reachable(self, roots: Iterable[int]) -> Array:
        """A mask."""
        reached = np.zeros(len(self.starts) - 1, np.bool_)
        reached[self.components(np.fromiter(roots, np.int32))[0]] = True
        return reached

    def components(self, roots: Array) -> tuple[Array, Array]:
        """The nodes that the roots reach, a component after all that it points to; and each node's component."""
        nodes = len(self.starts) - 1
        order, components = np.empty(nodes, np.int32), np.full(nodes, _NEW, np.int32)
        room = np.empty((5, nodes), np.int64)
        count = _tarjan(len(self.targets) // EDGES_PER_GATE, *self, roots.astype(np.int32), *room, order, components)
        return order[:count], components


@Sweep
def _tarjan(
    starts: I64_1D,
    targets: I32_1D,
    roots: I32_1D,
    path: I64_1D,
    cursors: I64_1D,
    waiting: I64_1D,
    places: I64_1D,
    lows: I64_1D,
    order: I32_1D,
    components: I32_1D,
) -> int:
    """`waiting` holds the open nodes, and `places` tells where. `lows` is the lowest place that a node leads to."""
    done = open_nodes = 0
    for root in roots:
        depth, node = 0, root if components[root] == _NEW else -1
        while node >= 0:
            if components[node] == _NEW:
                components[node], cursors[node], waiting[open_nodes] = _OPEN, starts[node], node
                places[node] = lows[node] = open_nodes
                open_nodes += 1
            if cursors[node] < starts[node + 1]:
                target = targets[cursors[node]]
                if components[target] == _NEW:
                    path[depth], depth, node = node, depth + 1, target
                    continue
                if components[target] == _OPEN:
                    lows[node] = min(lows[node], lows[target])
                cursors[node] += 1
                continue
            while lows[node] == places[node] < open_nodes:
                open_nodes -= 1
                order[done], components[waiting[open_nodes]] = waiting[open_nodes], node
                done += 1
            depth -= 1
            node = path[depth] if depth >= 0 else -1
    return done
