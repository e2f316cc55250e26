"""A finished graph as one array, for the passes that must get through millions of gates.

A netlist has a row for each node: three operand nodes and a truth table. Node 0, the constant, pads a gate to three
operands. A leaf has no table.
"""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from ggp.kernels.arrays import I8_1D, I32_1D, I32_2D, I64_1D, Array, stable_order
from ggp.kernels.sweeps import Sweep
from ggp.reasoner.circuit.graph import A, B, C

TABLE, LEAF, MERGED = 3, -1, -2
MAX_READERS = 64  # of a gate that is merged into them
_ROWS = np.arange(8)
# [table, mask]: the table that gives the same results when the operands in the mask are inverted.
WITH_INVERTED = ((np.arange(256)[:, None, None] >> (_ROWS[:, None] ^ _ROWS) & 1) << _ROWS).sum(axis=2, dtype=np.int32)


def netlist_rows(gates: Sequence[tuple[int, ...]]) -> Array:
    """The rows for some of `Graph.gates`."""
    lengths = np.fromiter(map(len, gates), np.int32, len(gates))
    rows = np.zeros((len(gates), 4), np.int32)
    rows[np.arange(4) < lengths[:, None]] = np.fromiter(chain.from_iterable(gates), np.int32, int(lengths.sum()))
    tables = np.where(lengths == 2, A & B, rows[:, TABLE])
    inverted = rows[:, 0] & 1 | (rows[:, 1] & 1) << 1 | (rows[:, 2] & 1) << 2
    rows >>= 1
    rows[:, TABLE] = np.where(lengths, WITH_INVERTED[tables, inverted], LEAF)
    return rows


def copies(nodes: Array, is_inverted: Array | int = 0) -> Array:
    """The rows of gates that pass these nodes on."""
    rows = np.zeros((len(nodes), 4), np.int32)
    rows[:, 0], rows[:, TABLE] = nodes, A ^ 0xFF * is_inverted
    return rows


@Sweep
def _walk(netlist: I32_2D, depths: I32_1D, roots: I32_1D, seen: I8_1D, stack: I32_1D, order: I32_1D) -> int:
    count = 0
    for root in roots:
        stack[0], height = root, 0 if seen[root] else 1
        while height:
            node, deepest = stack[height - 1], -1
            for place in range(3):
                operand = netlist[node, place]
                if not seen[operand] and (deepest < 0 or depths[operand] > depths[deepest]):
                    deepest = operand
            if deepest < 0:
                seen[node], order[count] = 1, node
                count, height = count + 1, height - 1
            else:
                stack[height] = deepest
                height += 1
    return count


def postorder(job: int, netlist: Array, roots: Array, seen: Array, depths: Array | None = None) -> Array:
    """The nodes that the roots read, each after its operands. It stops at the `seen` ones, and marks the others.

    The deepest operand goes first, so that few results wait at a time.
    """
    depths = np.zeros(len(netlist), np.int32) if depths is None else depths
    stack, order = np.empty(len(netlist), np.int32), np.empty(len(netlist), np.int32)
    return order[: _walk(job, netlist, depths, np.ascontiguousarray(roots, np.int32), seen, stack, order)]


def cone(job: int, netlist: Array, roots: Array) -> Array:
    """The nodes that the roots read, leaves included, each after its operands."""
    seen = np.zeros(len(netlist), np.int8)
    seen[0] = 1
    return postorder(job, netlist, roots, seen)


@Sweep
def _fuse(netlist: I32_2D, order: I32_1D, starts: I64_1D, readers: I64_1D, room: I32_2D) -> None:
    """`readers[starts[node]:starts[node + 1]]` read the node. `room` is for six operands and their columns."""
    for node in order:
        table, fits = netlist[node, TABLE], True
        for turn in range(2):  # first see whether all its readers have room, and then rewrite them
            for at in range(starts[node], starts[node + 1]):
                if not fits:
                    break
                reader, count = readers[at], 0
                for place in range(6):
                    operand, column = netlist[node if place < 3 else reader, place % 3], 0
                    if operand != 0 and operand != node:
                        while column < count and room[0, column] != operand:
                            column += 1
                        room[0, column], count = operand, max(count, column + 1)
                        column = A if column == 0 else B if column == 1 else C
                    room[1, place] = column
                fits = count <= 3
                if turn:
                    fused = 0
                    for row in range(8):
                        inner = outer = 0
                        for place in range(3):
                            inner |= (room[1, place] >> row & 1) << place
                        for place in range(3):
                            is_inner = netlist[reader, place] == node
                            outer |= ((table >> inner if is_inner else room[1, 3 + place] >> row) & 1) << place
                        fused |= (netlist[reader, TABLE] >> outer & 1) << row
                    for place in range(3):
                        netlist[reader, place] = room[0, place] if place < count else 0
                    netlist[reader, TABLE] = fused
        if fits:
            netlist[node, 0] = netlist[node, 1] = netlist[node, 2] = 0
            netlist[node, TABLE] = MERGED


@Sweep
def _measure(netlist: I32_2D, order: I32_1D, depths: I32_1D) -> None:
    for node in order:
        depths[node] = 1 + max(depths[netlist[node, 0]], depths[netlist[node, 1]], depths[netlist[node, 2]])


def fused(job: int, netlist: Array, roots: Array) -> tuple[Array, Array, Array]:
    """Merges a gate into its readers wherever all of them then have three inputs at most.

    Gives the netlist of what the roots read, each old node's number in it (or 0), and the depth of each new node.
    """
    order = cone(job, netlist, roots)
    old = np.concatenate([[0], np.sort(order)])  # gates keep the order in which they were made
    numbers = np.zeros(len(netlist), np.int32)
    numbers[old] = np.arange(len(old))
    small, order = netlist[old], numbers[order]
    small[:, :TABLE] = numbers[small[:, :TABLE]]
    stays = small[:, TABLE] == LEAF
    stays[numbers[roots]] = True
    for most_readers in (1, MAX_READERS):  # a gate with one reader takes up the least room, and so goes first
        read = small[:, :TABLE].ravel()
        counts = np.bincount(read, minlength=len(small))
        starts, readers = np.concatenate([[0], np.cumsum(counts)]), stable_order(read) // 3
        tried = order[(counts[order] <= most_readers) & ~stays[order]]
        _fuse(job, small, tried, starts, readers, np.zeros((2, 6), np.int32))
        order = order[small[order, TABLE] != MERGED]
    _measure(job, small, order, depths := np.zeros(len(small), np.int32))
    return small, numbers, depths
