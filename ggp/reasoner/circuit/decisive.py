"""Gates that mark the moves that look like an immediate win, for playouts that take one and avoid giving one.

A fact is critical if it alone is missing for the role's best goal, which one backward sweep over the goal's
gates tells for all facts at once. A move is decisive if it makes a critical fact. This is a heuristic
(it misses wins that need two new facts), so it only steers playouts and never proves anything.
"""

from collections import defaultdict

from ggp.reasoner.circuit.graph import FALSE, TRUE, Graph

MAX_GOAL_GATES = 4_000
MAX_WORK = 150_000


def decisive_moves(graph: Graph, goal: int, successor: dict[int, int], group: int) -> list[int] | None:
    """A wire for each move of the group, or None if there is nothing to find at a fair price.

    `successor` maps the input wire of each fact to the wire of its next value.
    """
    makers: list[list[tuple[int, int]]] = [[] for _ in graph.groups[group].members]
    work = 0
    for fact, critical in _critical_inputs(graph, goal).items():
        if fact not in successor:
            continue
        cone = graph.cone([successor[fact]])
        moves = 0
        for node in cone:
            owner, mask = graph.sets.get(2 * node, (-1, 0))
            moves |= mask if owner == group else 0
        work += len(cone) * (1 + moves.bit_count())
        if work > MAX_WORK:
            return None
        for move in range(moves.bit_length()):
            if moves >> move & 1:
                makers[move].append((critical, _given(graph, cone, fact, group, move) ^ successor[fact] & 1))
    wires = [graph.any_of_all(products) for products in makers]
    return wires if any(wire != FALSE for wire in wires) else None


def _critical_inputs(graph: Graph, goal: int) -> dict[int, int]:
    """For each input wire, when its turning true would turn the goal true."""
    cone = graph.cone([goal], most=MAX_GOAL_GATES)
    reasons = defaultdict(list, {goal: [TRUE]})
    critical = {}
    for node in reversed(cone):
        rises, falls = graph.any(reasons[2 * node]), graph.any(reasons[2 * node + 1])
        if gate := graph.gates[node]:
            for operand, other in (gate, gate[::-1]):
                reasons[operand].append(graph.both(rises, other))
                reasons[operand ^ 1].append(falls)
        elif rises != FALSE:
            critical[2 * node] = rises
    return critical


def _given(graph: Graph, cone: list[int], absent: int, group: int, move: int) -> int:
    """The cone's last node, given that a fact is absent, the move is made, and the other roles idle."""
    wires: dict[int, int] = {}
    for node in cone:
        wire = 2 * node
        if gate := graph.gates[node]:
            wires[node] = graph.both(wires[gate[0] >> 1] ^ gate[0] & 1, wires[gate[1] >> 1] ^ gate[1] & 1)
        elif wire in graph.sets and graph.groups[graph.sets[wire][0]].is_moves:
            owner, mask = graph.sets[wire]
            wires[node] = mask >> move & 1 if owner == group else FALSE
        else:
            wires[node] = FALSE if wire == absent else wire
    return wires[cone[-1]]


def one_step_later(graph: Graph, wire: int, successor: dict[int, int]) -> int:
    """What a wire that depends on the state alone will be in the next state."""
    later = {0: FALSE}
    for node in graph.cone([wire], first=1):
        if gate := graph.gates[node]:
            later[node] = graph.both(later[gate[0] >> 1] ^ gate[0] & 1, later[gate[1] >> 1] ^ gate[1] & 1)
        elif 2 * node in successor:
            later[node] = successor[2 * node]
        else:
            group, mask = graph.sets[2 * node]
            members = graph.groups[group].members
            later[node] = graph.any([successor[member] for place, member in enumerate(members) if mask >> place & 1])
    return later[wire >> 1] ^ wire & 1
