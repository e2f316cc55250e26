"""Cuts a playout's move into parts, some of which are skipped while a fact is false in every lane.

Rules that keep a record for each step have gates for steps that have not come yet. While the fact that guards them is
false, each only passes an operand on. So it shares that operand's slot, which is right whether it runs or not.
"""

import heapq
import itertools
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from ggp.reasoner.circuit.graph import FALSE, TRUE, Graph, postorder
from ggp.reasoner.circuit.tape import Part, pins

LEAST_GATES = 100  # fewer save less than the test costs
OUTSIDE = -1  # the reader of an output


class _Region(NamedTuple):
    guard: int  # the node of a fact
    gates: set[int]
    needs: list[int]  # the other nodes that they read
    defaults: dict[int, int]  # for each gate that others read, the wire that it equals while the guard is false


def skippable_parts(
    graph: Graph, inputs: dict[int, int], outputs: dict[int, int], guards: Iterable[int], first_free: int
) -> tuple[list[Part], int]:
    """The parts that come before the outputs are written, and the first slot that they leave free.

    `inputs` gives the slot of each fact's node, and `outputs` the wire for each slot.
    """
    readers = _readers(graph, outputs.values())
    owners: dict[int, _Region] = {}
    for guard in guards:
        if len((region := _region(graph, readers, guard, owners)).gates) >= LEAST_GATES:
            owners |= dict.fromkeys(region.gates, region)
    # What may be overwritten: for each node, its slot and the wire that this holds. Sets have readers of their own.
    variables = {n: (slot, 2 * n) for n, slot in inputs.items() if slot in outputs and 2 * n not in graph.sets}
    parts: list[Part] = []
    free, stored = itertools.count(first_free), {0, *inputs, *owners}
    for region in _in_order(graph, outputs.values(), owners):
        before, results = [([2 * node], next(free)) for node in region.needs if node not in stored], []
        stored.update(region.needs)
        # A gate that overwrites what others read as well comes after those.
        for gate, default in sorted(region.defaults.items(), key=lambda pair: len(readers.get(pair[1] >> 1, ()))):
            if default >> 1 in variables and region.gates.issuperset(readers[default >> 1]):
                slot, held = variables.pop(default >> 1)
            else:
                slot, held = next(free), default
                before.append(([default], slot))
            variables[gate] = slot, 2 * gate ^ held ^ default
            results.append(([variables[gate][1]], slot))
        parts += Part(pins(before)), Part(pins(results), inputs[region.guard])
    return parts, next(free)


def _readers(graph: Graph, outputs: Iterable[int]) -> dict[int, list[int]]:
    readers: dict[int, list[int]] = {wire >> 1: [OUTSIDE] for wire in outputs}
    for node in (reached := list(readers)):
        for wire in graph.gates[node]:
            if wire >> 1 in readers:
                readers[wire >> 1].append(node)
            else:
                readers[wire >> 1] = [node]
                reached.append(wire >> 1)
    return readers


def _region(graph: Graph, readers: dict[int, list[int]], guard: int, taken: dict[int, _Region]) -> _Region:
    """The gates that the guard decides or makes pass an operand on, and those that nothing else reads."""
    values, pending = {guard: FALSE}, sorted(readers.get(guard, ()))
    while pending:
        node = heapq.heappop(pending)
        if node != OUTSIDE and node not in values and node not in taken:
            a, b = graph.gates[node]
            a, b = values.get(a >> 1, a & ~1) ^ a & 1, values.get(b >> 1, b & ~1) ^ b & 1
            if a <= TRUE or b <= TRUE:
                values[node] = graph.both(a, b)
                for reader in readers[node]:
                    heapq.heappush(pending, reader)
    del values[guard]
    gates, passed, needs = set(values), {wire >> 1 for wire in values.values()}, set()
    for gate in (reached := list(gates)):
        for wire in graph.gates[gate]:
            if (node := wire >> 1) not in gates:
                if graph.gates[node] and node not in passed and node not in taken and gates.issuperset(readers[node]):
                    gates.add(node)
                    reached.append(node)
                else:
                    needs.add(node)
    defaults = {node: wire for node, wire in values.items() if not gates.issuperset(readers[node])}
    return _Region(guard, gates, sorted(needs - gates), defaults)


def _in_order(graph: Graph, outputs: Iterable[int], owners: dict[int, _Region]) -> list[_Region]:
    """Each after those that it reads, by whatever way. None at all if there is no such order."""
    names = {node: len(graph.gates) + region.guard for node, region in owners.items()}  # a region counts as one node
    regions = {name: owners[node] for node, name in names.items()}

    @cache
    def operands(name: int) -> list[int]:
        return [names.get(node, node) for node in (regions[name].needs if name in regions else graph.operands(name))]

    order = postorder([names.get(wire >> 1, wire >> 1) for wire in outputs if regions], operands, set())
    places = {name: place for place, name in enumerate(order)}
    is_sound = all(places[operand] < place for name, place in places.items() for operand in operands(name))
    return [regions[name] for name in order if name in regions and is_sound]
