"""Gates that pick one of a role's legal moves uniformly at random, in every lane at once.

The moves stand in rows. Adders count each row, a random index below the total picks a row, and what is
left of the index picks a column. Numbers are lists of wires, lowest bit first.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import NamedTuple

from ggp.reasoner.circuit.graph import AND_OR, AND_XOR, FALSE, MAJORITY, TRUE, XOR3, Graph

Number = list[int]
SPARE_RANDOM_BITS = 12  # no move's chance is off by more than one part in 2**12
STRIP = 12  # wires


class RandomMove(NamedTuple):
    """One wire is true among the rows, and one among the columns."""

    rows: list[int]
    columns: list[int]
    chosen: list[int]  # for each move
    can_move: int

    def any_of(self, graph: Graph, moves: Iterable[int]) -> list[int]:
        """Wires of which one is true if one of the moves was chosen. Moves in a line share their gates."""
        in_row, alike = defaultdict(list), defaultdict(list)
        for move in moves:
            row, column = divmod(move, len(self.columns))
            in_row[row].append(self.columns[column])
        for row, columns in in_row.items():
            alike[tuple(columns) if len(columns) < len(self.columns) else (TRUE,)].append(self.rows[row])
        return [graph.both(graph.any(rows), graph.any(columns)) for columns, rows in alike.items()]


def random_bits_needed(moves: int) -> int:
    return (moves - 1).bit_length() + SPARE_RANDOM_BITS if moves > 1 else 0


def choose(graph: Graph, legal: list[int], random: list[int]) -> RandomMove:
    if len(legal) <= 1:
        return RandomMove(legal, [TRUE], legal, graph.any(legal))
    width = 1 if len(legal) < 16 else 2 ** round(math.log2(len(legal)) / 2 + 0.7) - 1
    rows = [legal[start : start + width] for start in range(0, len(legal), width)]
    tree = _sum_tree(graph, [_count(graph, row) for row in rows], len(legal))
    count = tree[-1][0]
    index: Number = []
    for coin in random:  # long multiplication, of which only the whole part is kept
        index = _sum(graph, index, [graph.both(bit, coin) for bit in count])[1:]
    in_row, index = _descend(graph, tree, index[: (len(legal) - 1).bit_length()])
    if width == 1:
        return RandomMove(in_row, [TRUE], in_row, graph.any(count))
    columns = _selected(graph, in_row, rows)
    in_column, _ = _descend(graph, _sum_tree(graph, [[wire] for wire in columns], width), index)
    chosen = [graph.both(row, column) for row in in_row for column in in_column][: len(legal)]
    return RandomMove(in_row, in_column, chosen, graph.any(count))


def _add(graph: Graph, a: int, b: int, c: int) -> tuple[int, int]:
    return graph.table(XOR3, a, b, c), graph.table(MAJORITY, a, b, c)


def _count(graph: Graph, wires: list[int]) -> Number:
    """Three bits of one weight are added as soon as there are three, so that the rest fits the registers."""
    waiting: list[list[int]] = [[] for _ in range(len(wires).bit_length() + 1)]

    def put(wire: int, weight: int) -> None:
        while len(bits := waiting[weight]) == 2:
            low, wire = _add(graph, bits[0], bits[1], wire)
            waiting[weight] = [low]
            weight += 1
        bits.append(wire)

    for wire in wires:
        put(wire, 0)
    for weight in range(len(waiting) - 1):
        if len(waiting[weight]) == 2:
            put(FALSE, weight)
    return [bits[0] for bits in waiting[:-1]]


def _sum(graph: Graph, left: Number, right: Number) -> Number:
    total, carry = [], FALSE
    for a, b in zip_longest(left, right, fillvalue=FALSE):
        low, carry = _add(graph, a, b, carry)
        total.append(low)
    return [*total, carry]


def _sum_tree(graph: Graph, counts: list[Number], at_most: int) -> list[list[Number]]:
    """Levels of pairwise sums, from the counts up to their total."""
    levels = [counts]
    while len(levels[-1]) > 1:
        pairs: list[tuple[Number, Number]] = list(zip_longest(levels[-1][::2], levels[-1][1::2], fillvalue=[]))
        levels.append([_sum(graph, a, b)[: at_most.bit_length()] if b else a for a, b in pairs])
    return levels


def _selected(graph: Graph, selectors: list[int], rows: Sequence[list[int]]) -> list[int]:
    """The row whose selector is true. A strip of columns is done at a time, so that it stays in registers."""
    selected = []
    for first in range(0, len(rows[0]), STRIP):
        strip = [FALSE] * len(rows[0][first : first + STRIP])
        for selector, row in zip(selectors, rows, strict=True):
            for place, wire in enumerate(row[first : first + STRIP]):
                strip[place] = graph.table(AND_OR, selector, wire, strip[place])
        selected += strip
    return selected


def _descend(graph: Graph, tree: list[list[Number]], index: Number) -> tuple[list[int], Number]:
    """The leaf that the index falls in, as one wire a leaf, and the index within that leaf."""
    here = [TRUE]
    for level in tree[-2::-1]:
        left = _selected(graph, here, level[::2])
        borrow, changes = FALSE, []  # the bits that subtracting it would flip
        for a, b in zip_longest(index, left, fillvalue=FALSE):
            changes.append(graph.table(XOR3, b, borrow, FALSE))
            borrow = graph.table(AND_XOR, graph.table(XOR3, a, b, TRUE), changes[-1], b)
        index = [graph.table(AND_XOR, borrow ^ 1, change, bit) for bit, change in zip(index, changes, strict=False)]
        index = index[: len(left)]
        here = [graph.both(wire, side) for wire in here for side in (borrow, borrow ^ 1)][: len(level)]
    return here, index
