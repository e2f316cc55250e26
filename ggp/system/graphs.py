"""Strongly connected components, for rules, calls and ground atoms alike."""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

Node = TypeVar("Node", bound=Hashable)


def components(roots: Iterable[Node], successors: Callable[[Node], Iterable[Node]]) -> list[list[Node]]:
    """The components that the roots reach, each after all that it points to (Tarjan, without recursion)."""
    finished = 1 << 62
    low: dict[Node, int] = {}
    open_nodes: list[Node] = []
    result: list[list[Node]] = []
    for root in roots:
        if root in low:
            continue
        low[root] = 0
        open_nodes.append(root)
        path = [(root, 0, iter(successors(root)))]
        while path:
            node, position, remaining = path[-1]
            for child in remaining:
                child_low = low.get(child)
                if child_low is None:
                    low[child] = len(open_nodes)
                    path.append((child, len(open_nodes), iter(successors(child))))
                    open_nodes.append(child)
                    break
                if child_low < low[node]:
                    low[node] = child_low
            else:
                path.pop()
                if low[node] == position:
                    result.append(open_nodes[position:])
                    del open_nodes[position:]
                    for member in result[-1]:
                        low[member] = finished
                elif low[node] < low[path[-1][0]]:
                    low[path[-1][0]] = low[node]
    return result


def reachable(roots: Iterable[Node], successors: Callable[[Node], Iterable[Node]]) -> set[Node]:
    seen = set(roots)
    stack = list(seen)
    while stack:
        for child in successors(stack.pop()):
            if child not in seen:
                seen.add(child)
                stack.append(child)
    return seen
