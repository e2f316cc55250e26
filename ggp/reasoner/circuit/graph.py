"""A graph of gates that simplifies as it is built.

A wire is twice a node's number, plus one if it is inverted. Equal gates are shared and constants fold.
Inputs of which at most one is true (a role's moves, the values of a counter) form a group, and any
function of one group is kept as a set of its members: "any of most moves" becomes "none of the rest".
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import NamedTuple

FALSE, TRUE = 0, 1
MAX_SET_MEMBERS = 20_000  # each member's mask is as long as the group, so a larger one has no sets
# Truth tables over (a, b, c), with a as the lowest bit of the index.
A, B, C = 0xAA, 0xCC, 0xF0
XOR3, MAJORITY, SELECT = A ^ B ^ C, A & B | A & C | B & C, A & B | ~A & C
AND_OR, AND_XOR = A & B | C, A & B ^ C


class ExclusiveGroup(NamedTuple):
    members: list[int]  # wires
    everything: int  # a bit for each member, and one more for "none" unless exactly one is always true

    @property
    def is_moves(self) -> bool:
        """Only of moves is exactly one true; a counter may run out."""
        return self.everything.bit_length() == len(self.members)


class Graph:
    def __init__(self) -> None:
        # For each node: () for an input or a set, two wires for an AND, or three wires and a truth table.
        self.gates: list[tuple[int, ...]] = [()]
        self.groups: list[ExclusiveGroup] = []
        self.sets: dict[int, tuple[int, int]] = {}  # wire to its group and its mask of members
        self._set_wires: dict[tuple[int, int], int] = {}
        self._known: dict[tuple[int, ...], int] = {}

    def input(self) -> int:
        self.gates.append(())
        return 2 * len(self.gates) - 2

    def operands(self, node: int) -> list[int]:
        gate = self.gates[node]
        return [gate[0] >> 1, gate[1] >> 1] if len(gate) == 2 else [wire >> 1 for wire in gate[:3]]

    def exclusive(self, members: list[int], exactly_one: bool) -> list[int]:
        """Declares that at most one of these inputs is true. Returns the wires to use for them."""
        group = len(self.groups)
        self.groups.append(ExclusiveGroup(members, (1 << len(members) + (not exactly_one)) - 1))
        if len(members) > MAX_SET_MEMBERS:
            return members
        return [self.among(group, 1 << place) for place in range(len(members))]

    def among(self, group: int, mask: int) -> int:
        members, everything = self.groups[group]
        if mask in (0, everything):
            return TRUE if mask else FALSE
        wire = self._set_wires.get((group, mask))
        if wire is None:
            rest = everything ^ mask
            if mask >> len(members) or (not rest >> len(members) and rest.bit_count() < mask.bit_count()):
                return self.among(group, rest) ^ 1
            wire = members[mask.bit_length() - 1] if mask.bit_count() == 1 else self.input()
            self._set_wires[group, mask], self._set_wires[group, rest] = wire, wire ^ 1
            self.sets[wire], self.sets[wire ^ 1] = (group, mask), (group, rest)
        return wire

    def _gate(self, gate: tuple[int, ...]) -> int:
        wire = self._known.get(gate)
        if wire is None:
            wire = self._known[gate] = 2 * len(self.gates)
            self.gates.append(gate)
        return wire

    def both(self, a: int, b: int) -> int:
        if a > b:
            a, b = b, a
        if a <= TRUE:
            return b if a else FALSE
        if a >> 1 == b >> 1:
            return a if a == b else FALSE
        return self._gate((a, b))

    def either(self, a: int, b: int) -> int:
        return self.both(a ^ 1, b ^ 1) ^ 1

    def table(self, table: int, a: int, b: int, c: int) -> int:
        """Any function of three wires. It need not share an equal gate."""
        if a > TRUE < b and c > TRUE and a >> 1 != b >> 1 != c >> 1 != a >> 1:  # the common case, made quick
            self.gates.append((a, b, c, table))
            return 2 * len(self.gates) - 2
        nodes = sorted({a >> 1, b >> 1, c >> 1} - {0})
        columns = dict(zip(nodes, (A, B, C), strict=False))
        folded = evaluate(table, *[columns.get(wire >> 1, 0) ^ -(wire & 1) for wire in (a, b, c)])
        for node, column in ((0, 0), *columns.items()):
            if folded in (column, column ^ 0xFF):
                return 2 * node + (folded != column)
        return self._gate((*[2 * node for node in [*nodes, 0, 0][:3]], folded))

    def conjuncts(self, wires: Iterable[int]) -> tuple[int, ...] | None:
        """The same conjunction in its simplest form, or None if it is false."""
        plain = set(wires)
        if len(in_sets := self.sets.keys() & plain) > 1:
            masks: dict[int, int] = {}
            for wire in in_sets:
                group, mask = self.sets[wire]
                masks[group] = masks.get(group, -1) & mask
                plain.remove(wire)
            plain.update(self.among(group, mask) for group, mask in masks.items())
        plain.discard(TRUE)
        for wire in plain:
            if wire == FALSE or wire ^ 1 in plain:
                return None
        return tuple(sorted(plain))

    def all(self, wires: Iterable[int]) -> int:
        conjuncts = self.conjuncts(wires)
        return FALSE if conjuncts is None else self.chain(conjuncts)

    def chain(self, wires: Iterable[int]) -> int:
        """Their AND as it stands. A chain fuses into three-input gates better than a balanced tree does."""
        result = TRUE
        for wire in wires:
            result = self.both(result, wire)
        return result

    def any(self, wires: Iterable[int]) -> int:
        return self.all([wire ^ 1 for wire in wires]) ^ 1

    def any_of_all(self, products: Iterable[Iterable[int]]) -> int:
        """A sum of products, with common factors taken out."""
        terms = dict.fromkeys(map(self.conjuncts, products))
        return self._factored([term for term in terms if term is not None])

    def _factored(self, terms: Sequence[tuple[int, ...]]) -> int:
        if len(terms) <= 1:
            return self.chain(terms[0]) if terms else FALSE
        if () in terms:
            return TRUE
        if len(terms) == 2 and set(terms[0]).isdisjoint(terms[1]):  # the common case, made quick
            return self.any([self.chain(terms[0]), self.chain(terms[1])])
        holders = defaultdict(list)
        for term in terms:
            for wire in term:
                holders[wire].append(term)
        left = dict.fromkeys(terms)
        parts = []
        for wire in sorted(holders, key=lambda wire: -len(holders[wire])):
            if len(holders[wire]) < 2:
                break
            sharing = [term for term in holders[wire] if term in left]
            if len(sharing) > 1:
                for term in sharing:
                    del left[term]
                quotient = self._factored([tuple([w for w in term if w != wire]) for term in sharing])
                parts.append(self.all((wire, quotient)))
        return self.any(parts + [self.chain(term) for term in left])

    def cone(self, wires: Iterable[int], first: int = 0, most: float = math.inf) -> list[int]:
        """The nodes from `first` on that the wires depend on, each after its operands. Empty if there are too many."""
        is_read, node = bytearray(len(self.gates)), len(self.gates)
        found: list[int] = []
        for wire in wires:
            is_read[wire >> 1] = 1
        while len(found) <= most and (node := is_read.rfind(1, first, node)) >= 0:  # a gate is made after its operands
            found.append(node)
            for wire in self.gates[node][:3]:
                is_read[wire >> 1] = 1
        return found[::-1] if len(found) <= most else []


def postorder(roots: list[int], operands: Callable[[int], Sequence[int]], seen: set[int]) -> list[int]:
    order = []
    stack = roots[::-1]
    while stack:
        node = stack.pop()
        if node < 0:
            order.append(~node)
        elif node not in seen:
            seen.add(node)
            stack.append(~node)
            stack += operands(node)[::-1]
    return order


@cache
def evaluate(table: int, a: int, b: int, c: int) -> int:
    """The truth table of a gate whose operands have the given truth tables."""
    result = 0
    for row in range(8):
        result |= (table >> ((a >> row & 1) | (b >> row & 1) << 1 | (c >> row & 1) << 2) & 1) << row
    return result
