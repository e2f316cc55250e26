"""One role against chance, where a belief can come back: lists all beliefs, and values them as a graph."""

from collections import deque
from typing import NamedTuple

import numpy as np

from agent.hidden.expectimax.outcomes import belief_key, list_outcomes
from agent.search.exhaustive.graph import StateGraph
from agent.search.exhaustive.values import GraphValues
from agent.worlds.belief import Belief
from ggp.budget import Budget
from ggp.errors import TooLargeError


class BeliefValue(NamedTuple):
    move: int
    values: dict[int, float]  # by move
    is_endless: bool


def value_beliefs(root: Belief, role: int, room: int, max_nodes: int, budget: Budget) -> dict[int, BeliefValue]:
    """By the key of each belief. In the graph, a belief leads to its moves, and a move to beliefs or to an end."""
    goals: list[float] = []
    edges: list[list[tuple[int, float]]] = []  # [node]: its children, with their odds

    def new_node(goal: float = 0.0) -> int:
        goals.append(goal)
        edges.append([])
        return len(goals) - 1

    nodes, moves = {belief_key(root): new_node()}, {}
    waiting = deque([(0, root)])
    while waiting:
        node, belief = waiting.popleft()
        room += len(belief)
        outcomes = list_outcomes(belief, role, room, budget)
        moves[node] = outcomes.moves[outcomes.order].tolist()
        for place in outcomes.order.tolist():
            edges[node].append((throw := new_node(), 1.0))
            for part in outcomes.parts(place):
                if (key := int(outcomes.keys[part])) not in nodes:
                    nodes[key] = new_node()
                    waiting.append((nodes[key], outcomes.belief(place, part)))
                    room -= len(waiting[-1][1])
                edges[throw].append((nodes[key], float(outcomes.masses[part])))
            if (ending := 1 - sum(odds for _, odds in edges[throw])) > 1e-12:
                edges[throw].append((new_node(outcomes.rewards[place] / ending), ending))
            budget.check()
        if len(goals) > max_nodes:
            raise TooLargeError("the search over beliefs does not fit in memory")
    counts = [(len(own), 1) if node in moves else (1, len(own)) for node, own in enumerate(edges)]
    children, odds = map(np.array, zip(*(edge for own in edges for edge in own), strict=True))
    starts = np.cumsum([0, *map(len, edges)])
    table = np.column_stack([goals, np.zeros(len(goals))])
    found = GraphValues(
        StateGraph(table, np.array(counts, np.int32), starts, children.astype(np.int32), odds, 1), budget
    )
    result = {}
    for key, node in nodes.items():
        budget.check()
        strategy, worth = found.strategy(node, 0)
        values = dict(zip(moves[node], worth.tolist(), strict=True))
        result[key] = BeliefValue(moves[node][strategy.argmax()], values, found.is_endless(node))
    return result
