"""Gates for what a player might notice in a state beyond its facts: what each role could do, and lines in the making.

They are worked out from the gates of the rules alone. They only feed learning, so they need not be complete.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from ggp.gdl.terms import Term, symbol_paths
from ggp.reasoner.batches import Feature
from ggp.reasoner.circuit.graph import FALSE, TRUE, Graph

CAN_MAKE, CAN_END = "can make", "can end"
MAX_FEATURES = 4_096
MAX_GRAPH_NODES = 3_000_000  # a larger circuit is too slow to learn on, and near the caps on making it
MAX_LINE_WORK = 200_000  # products, in the search for one role's lines
MAX_LINES = 1_200  # of one role
LINE_LENGTHS = range(3, 7)
MAX_MISSING = 3
Line = frozenset[int]  # of input wires


def move_features(
    graph: Graph, facts: dict[int, Term], successor: dict[int, int], group: int, legal: list[int], mover: str
) -> Iterator[tuple[Feature, int]]:
    """The facts that one of a role's legal moves would make, and those that one would end.

    In a board game these are the squares that it can reach, and the pieces that it can move or take.
    """
    surely = _surely_true(graph, [successor[wire] for wire in facts], group)

    @cache
    def any_legal(moves: int) -> int:
        """By halves, since many facts share most of their moves."""
        first, last = (moves & -moves).bit_length() - 1, moves.bit_length() - 1
        if first == last:
            return legal[first] if moves else FALSE
        half = (first ^ last).bit_length() - 1
        lower = moves & (1 << (last >> half << half)) - 1
        return graph.either(any_legal(lower), any_legal(moves ^ lower))

    for wire, fact in facts.items():
        for verb, before, after in ((CAN_MAKE, wire ^ 1, successor[wire]), (CAN_END, wire, successor[wire] ^ 1)):
            if 2 * surely[after].bit_count() <= len(legal):  # what most moves do tells nothing
                yield Feature(f"{mover} {verb}", (fact,)), graph.both(before, any_legal(surely[after]))


def rough_features(facts: list[Term], phases: int) -> list[Feature]:
    """For games with too many moves for those: the facts that would change if all legal moves were made at once."""
    found = [Feature(f"in phase {phase} moves {CAN_MAKE} or {CAN_END}", (f,)) for phase in range(phases) for f in facts]
    return found if len(found) <= MAX_FEATURES else []


def _surely_true(graph: Graph, wires: list[int], group: int) -> dict[int, int]:
    """For each wire, a bit for each of the group's moves that makes it true in every state."""
    surely = defaultdict(int, {TRUE: graph.groups[group].everything})
    for node in graph.cone(wires):
        wire = 2 * node
        if gate := graph.gates[node]:
            a, b = gate
            surely[wire], surely[wire + 1] = surely[a] & surely[b], surely[a ^ 1] | surely[b ^ 1]
        elif wire in graph.sets and graph.sets[wire][0] == group:
            surely[wire], surely[wire + 1] = graph.sets[wire][1], graph.sets[wire + 1][1]
    return surely


def line_features(graph: Graph, facts: dict[int, Term], goals: list[int]) -> Iterator[tuple[Feature, int]]:
    """A line is a few facts that together give a role its best goal, whose wires are `goals`.

    It is open while no other role's line has a fact that differs from one of its own in just one symbol.
    The features are the open lines that lack at most one, two or three facts, and the facts that would complete one.
    """
    lines = [_lines(graph, facts, goal) for goal in goals]
    members = [set().union(*own) for own in lines]
    alike = defaultdict(set)
    for wire in set().union(*members):
        for pattern in _patterns(facts[wire]):
            alike[pattern].add(wire)
    for role, own in enumerate(lines):
        rivals = {wire: set().union(*map(alike.__getitem__, _patterns(facts[wire]))) for wire in members[role]}
        blocked = {wire: graph.any(others - members[role]) for wire, others in rivals.items()}
        completing = defaultdict(list)
        for line in sorted(map(sorted, own)):
            is_open = graph.any([blocked[wire] for wire in line]) ^ 1
            named = tuple(facts[wire] for wire in line)
            at_least = [is_open] + [FALSE] * len(line)
            for wire in line:
                at_least[1:] = [graph.either(b, graph.both(a, wire)) for a, b in itertools.pairwise(at_least)]
            for missing in range(1, min(MAX_MISSING, len(line) - 1) + 1):
                yield Feature(f"role {role} lacks {missing} of", named), at_least[-1 - missing]
            for wire in line:
                completing[wire].append(at_least[-2])
        for wire, nearly in completing.items():
            yield Feature(f"role {role} threatens", (facts[wire],)), graph.both(wire ^ 1, graph.any(nearly))


def _patterns(fact: Term) -> list[object]:
    """The fact with each of its symbols left out in turn."""
    symbols = tuple(symbol_paths(fact))
    return [(symbols[:place], path, symbols[place + 1 :]) for place, (path, _) in enumerate(symbols)]


def _lines(graph: Graph, facts: dict[int, Term], goal: int) -> list[Line]:
    """The goal as a sum of products of facts. Whatever else it needs, such as a fact's absence, is taken to hold."""
    always: set[Line] = {frozenset()}
    products = defaultdict(lambda: always, {FALSE: set(), **{wire: {frozenset([wire])} for wire in facts}})
    work = 0
    for node in graph.cone([goal]):
        if gate := graph.gates[node]:
            a, b = gate
            work += min(len(products[a]) * len(products[b]), MAX_LINES) + len(products[a ^ 1]) + len(products[b ^ 1])
            if work > MAX_LINE_WORK:
                return []
            pairs = itertools.product(products[a], products[b])
            if len(products[a]) * len(products[b]) <= MAX_LINES:
                products[2 * node] = {both for x, y in pairs if len(both := x | y) <= LINE_LENGTHS[-1]}
            if frozenset() not in (either := products[a ^ 1] | products[b ^ 1]) and len(either) <= MAX_LINES:
                products[2 * node + 1] = either
    return [line for line in products[goal] if len(line) in LINE_LENGTHS]
