"""Gates that pick one of a role's legal moves uniformly at random, in every lane at once.

The moves stand in rows. Adders count each row, a random index below the total picks a row, and what is
left of the index picks a column. Numbers are lists of wires, lowest bit first.
"""

import math
from itertools import zip_longest

from ggp.reasoner.circuit.graph import FALSE, MAJORITY, SELECT, TRUE, XOR3, Graph

Number = list[int]
SPARE_RANDOM_BITS = 12  # no move's chance is off by more than one part in 2**12


def random_bits_needed(moves: int) -> int:
    return moves.bit_length() + SPARE_RANDOM_BITS if moves > 1 else 0


def choose(graph: Graph, legal: list[int], random: list[int]) -> tuple[list[int], int]:
    """A wire for each move that tells whether it was chosen, and a wire for "there was a move"."""
    if len(legal) <= 1:
        return legal, graph.any(legal)
    width = 1 if len(legal) < 24 else 2 ** min(round(math.log2(len(legal)) / 2) + 1, 6) - 1
    rows = [legal[start : start + width] for start in range(0, len(legal), width)]
    tree = _sum_tree(graph, [_total(graph, [row], len(row)) for row in rows], len(legal))
    count = tree[-1][0]
    products: list[list[int]] = [[] for _ in range(len(random) + len(count))]
    for shift, bit in enumerate(count):
        for place, coin in enumerate(random):
            products[shift + place].append(graph.both(bit, coin))
    index = _total(graph, products, len(legal) << len(random))[len(random) :]
    in_row, index = _descend(graph, tree, index)
    if width == 1:
        return in_row, graph.any(count)
    columns = [_selected(graph, in_row, column) for column in zip_longest(*rows, fillvalue=FALSE)]
    in_column, _ = _descend(graph, _sum_tree(graph, [[wire] for wire in columns], width), index)
    chosen = [graph.both(in_row[move // width], in_column[move % width]) for move in range(len(legal))]
    return chosen, graph.any(count)


def _total(graph: Graph, columns: list[list[int]], at_most: int) -> Number:
    """Adds wires, given by weight, with full adders."""
    total = []
    carries: list[int] = []
    for place in range(at_most.bit_length()):
        bits = [wire for wire in (columns[place] if place < len(columns) else []) + carries if wire != FALSE]
        carries = []
        while len(bits) > 1:
            a, b, c = [*bits[:3], FALSE][:3]
            bits = [graph.table(XOR3, a, b, c), *bits[3:]]
            carries.append(graph.table(MAJORITY, a, b, c))
        total.append(bits[0] if bits else FALSE)
    return total


def _sum_tree(graph: Graph, counts: list[Number], at_most: int) -> list[list[Number]]:
    """Levels of pairwise sums, from the counts up to their total."""
    levels = [counts]
    while len(levels[-1]) > 1:
        pairs: list[tuple[Number, Number]] = list(zip_longest(levels[-1][::2], levels[-1][1::2], fillvalue=[]))
        columns = [[list(bits) for bits in zip_longest(*pair, fillvalue=FALSE)] for pair in pairs]
        levels.append([_total(graph, sums, min(at_most, 1 << len(sums))) for sums in columns])
    return levels


def _selected(graph: Graph, selectors: list[int], wires: tuple[int, ...]) -> int:
    return graph.any([graph.both(selector, wire) for selector, wire in zip(selectors, wires, strict=True)])


def _descend(graph: Graph, tree: list[list[Number]], index: Number) -> tuple[list[int], Number]:
    """The leaf that the index falls in, as one wire a leaf, and the index within that leaf."""
    here = [TRUE]
    for level in tree[-2::-1]:
        left = [_selected(graph, here, bits) for bits in zip_longest(*level[::2], fillvalue=FALSE)]
        borrow, difference = FALSE, []
        for a, b in zip_longest(index, left, fillvalue=FALSE):
            difference.append(graph.table(XOR3, a, b, borrow))
            borrow = graph.table(MAJORITY, a ^ 1, b, borrow)
        index = [graph.table(SELECT, borrow, a, b) for a, b in zip(index, difference, strict=False)]
        index = index[: len(left)]
        here = [graph.both(wire, side) for wire in here for side in (borrow, borrow ^ 1)][: len(level)]
    return here, index
