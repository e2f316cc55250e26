"""Gives gates to the sets of a graph, once it is known which of them are read."""

from collections import defaultdict
from collections.abc import Iterable

from ggp.reasoner.circuit.chooser import RandomMove
from ggp.reasoner.circuit.graph import FALSE, A, B, C, Graph

MAX_TRIED_SUBSETS = 40


def set_gates(graph: Graph, nodes: Iterable[int], choices: dict[int, RandomMove]) -> dict[int, tuple[int, ...]]:
    """A gate for each of the nodes that is a set. Large sets are built from smaller ones.

    For a group of moves that has a choice, they read its rows and columns and not the single moves.
    """
    gates: dict[int, tuple[int, ...]] = {}
    wanted = [(*graph.sets[2 * node], node) for node in nodes if 2 * node in graph.sets]
    built: dict[tuple[int, int], list[tuple[int, int]]] = defaultdict(list)  # by group and lowest member
    for group, mask, node in sorted(wanted, key=lambda item: (item[1].bit_count(), item[2])):
        if mask.bit_count() == 1:
            continue
        parts, singles, rest = [], [], mask
        while rest:
            lowest = (rest & -rest).bit_length() - 1
            known = built.get((group, lowest), [])[-MAX_TRIED_SUBSETS:]
            covered, wire = next((subset for subset in reversed(known) if not subset[0] & ~mask), (1 << lowest, FALSE))
            if wire == FALSE:
                singles.append(lowest)
            else:
                parts.append(wire)
            rest &= ~covered
        members = graph.groups[group].members
        parts += choices[group].any_of(graph, singles) if group in choices else [members[one] for one in singles]
        gates[node] = (graph.chain(wire ^ 1 for wire in parts[:-1]) ^ 1, parts[-1], FALSE, A | B | C)
        built[group, (mask & -mask).bit_length() - 1].append((mask, 2 * node))
    return gates
