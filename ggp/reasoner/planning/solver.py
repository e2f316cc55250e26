"""Finds values for the inputs of a formula with clingo's solver. It is handed nothing but numbers."""

import itertools
from functools import cache

import clingo
import numpy as np

from ggp.budget import Budget, OutOfBudgetError
from ggp.errors import TooLargeError
from ggp.kernels.arrays import Array
from ggp.reasoner.circuit.graph import FALSE
from ggp.reasoner.planning.formula import TABLE, Cone

# Which of these is quick differs from puzzle to puzzle. The first branches on the inputs, and tries true first.
STYLES = ["--configuration=crafty", "--heuristic=domain"], ["--configuration=trendy"], ["--configuration=jumpy"]
NOGOODS_PER_SECOND = 200_000  # a cautious pace for loading, which cannot be stopped
BYTES_PER_NOGOOD = 400
WORK_PER_NOGOOD, WORK_PER_CONFLICT = 2, 50
POLL_SECONDS = 0.01


@cache
def _least_nogoods(table: int) -> list[tuple[list[int], list[int]]]:
    """The smallest sets of values that a gate rules out, as places and values. The last place is the result's."""
    rows = [(row & 1, row >> 1 & 1, row >> 2, table >> row & 1) for row in range(8)]
    found: list[dict[int, int]] = []
    for places in sorted((own for size in (2, 3, 4) for own in itertools.combinations(range(4), size)), key=len):
        for values in itertools.product((0, 1), repeat=len(places)):
            own = dict(zip(places, values, strict=True))
            is_ruled_out = not any(all(row[place] == value for place, value in own.items()) for row in rows)
            found += [own] * (is_ruled_out and not any(less.items() <= own.items() for less in found))
    return [(list(own), list(own.values())) for own in found]


def _nogoods(cone: Cone) -> list[Array]:
    """Rows of atoms, negative if false, that must not all hold. Node n is atom n + 1.

    A gate is tied to its operands only in the direction that something relies on (Plaisted and Greenbaum).
    """
    found = [np.append(((cone.required >> 1) + 1) * (2 * (cone.required & 1) - 1), 1)[:, None]]
    tables = cone.gates[:, TABLE]
    for table in np.unique(tables[tables > 0]).tolist():
        own = np.flatnonzero(tables == table)
        atoms = 1 + np.column_stack([cone.gates[own, :TABLE], own])
        for places, values in _least_nogoods(table):
            found.append(atoms[cone.needs[own] >> values[-1] & 1 > 0][:, places] * (2 * np.array(values) - 1))
    return found


def _lines(pattern: str, rows: Array) -> str:
    return (pattern + "\n") * len(rows) % tuple(rows.ravel().tolist())


def _aspif(cone: Cone, nogoods: list[Array]) -> str:
    """Every atom is free to choose, and each nogood is a constraint. The inputs are shown, by their places."""
    atoms, inputs = len(cone.gates), cone.inputs + 1
    parts = [f"asp 1 0 0\n1 1 {atoms} {' '.join(map(str, range(1, atoms + 1)))} 0 0\n"]
    parts += [_lines(f"1 0 0 0 {rows.shape[1]}" + " %d" * rows.shape[1], rows) for rows in nogoods]
    parts += [f"4 {len(str(place))} {place} 1 {atom}\n7 4 {atom} 1 0 0\n" for place, atom in enumerate(inputs.tolist())]
    return "".join([*parts, "0\n"])


def loading_seconds(cone: Cone) -> float:
    return 0.0 if FALSE in cone.required else sum(map(len, _nogoods(cone))) / NOGOODS_PER_SECOND


def satisfy(cone: Cone, style: int, memory: int, budget: Budget) -> list[int] | None:
    """The places of the inputs that are true in a solution, or None if it is proven that there is none.

    Raises OutOfBudgetError or TooLargeError.
    """
    if FALSE in cone.required:
        return None
    size = sum(map(len, nogoods := _nogoods(cone)))
    if size * BYTES_PER_NOGOOD > memory:
        raise TooLargeError
    budget.spend(WORK_PER_NOGOOD * size, WORK_PER_NOGOOD * NOGOODS_PER_SECOND)
    limit = [f"--solve-limit={min(int(budget.work_left) // WORK_PER_CONFLICT + 1, 1 << 30)}"] if budget.counted else []
    control = clingo.Control([*STYLES[style % len(STYLES)], f"--seed={style}", *limit])
    control.add(_aspif(cone, nogoods))
    with control.solve(yield_=True, async_=True) as search:
        search.resume()
        while not search.wait(POLL_SECONDS):
            budget.check()
        model = search.model()
        found = model and sorted(symbol.number for symbol in model.symbols(shown=True))
        is_refuted = model is None and search.get().unsatisfiable
    budget.charge(WORK_PER_CONFLICT * control.statistics["solving"]["solvers"]["conflicts"])
    if found is None and not is_refuted:
        raise OutOfBudgetError
    return found
