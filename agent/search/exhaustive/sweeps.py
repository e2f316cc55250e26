"""Works the values of a graph out backwards, and then how soon each state leads to the end.

States on a cycle are swept until nothing changes (value iteration). They start at the value of endless play, which is
below every goal. Between two opposed players, each one's value is what it can secure whatever the other does.
In other games each player maximises its own goal, and between equals picks what is worst for the others together,
and then for each in the order of the roles.
"""

from typing import NamedTuple

import numpy as np

from agent.search.aids import TILT
from agent.search.exhaustive.components import CYCLE, INSIDE, Components
from agent.search.exhaustive.graph import StateGraph
from agent.search.exhaustive.matrix import CHECKED_EVERY, Matrix, expect, extent, solve_matrix, worst_cases
from ggp.kernels.arrays import BOOL_1D, F64_1D, F64_2D, I64_1D, Array
from ggp.kernels.jit import helper, kernel

TIE = 1e-10  # values this close differ only by rounding
DISCOUNT = 0.999
MAX_ROUNDS = 5_000
WORK_BETWEEN_CHECKS = 1_000_000
SPEED, ENDING = range(2)  # columns of `Table.tempo`
MIXED, UNSETTLED = range(2)  # places in `Table.flags`


class Table(NamedTuple):
    values: F64_2D  # [state, role]
    tempo: F64_2D  # [state]: the mean of DISCOUNT to the power of the steps left, and the probability of an end
    mix_starts: I64_1D  # [state]: where its strategy starts in `mixes`; only simultaneous states have one
    mixes: F64_1D
    rivals: I64_1D  # the two players if their goals are opposed, and else empty
    effort: float  # cell visits to spend on one simultaneous state, at most
    flags: BOOL_1D  # some state needs a mixed strategy; some state has no pure equilibrium that was found


@helper
def _enter(graph: StateGraph, matrix: Matrix, state: int) -> tuple[int, int, int]:
    """Sets the matrix's shape. Gives the last player with a choice, how many have one, and their joint moves."""
    mover, movers, size = 0, 0, 1
    for role in range(len(matrix.counts)):
        count = matrix.counts[role] = 1 if role == graph.chance else graph.counts[state, role]
        if count > 1:
            mover, movers, size = role, movers + 1, size * count
    return mover, movers, size


@helper
def _gather(graph: StateGraph, state: int, source: Array, column: int, cells: Array, row: int) -> None:
    """Fills a row of cells with a column of the children's figures, averaged over chance's moves."""
    first, last = graph.starts[state], graph.starts[state + 1]
    throws = graph.counts[state, graph.chance] if graph.chance >= 0 else 1
    if throws == 1:
        for edge in range(first, last):
            cells[row, edge - first] = source[graph.children[edge], column]
        return
    inner = extent(graph.counts[state], graph.chance)[2]
    for cell in range((last - first) // throws):
        edge = first + cell // inner * inner * throws + cell % inner
        base, excess = source[graph.children[edge], column], 0.0  # the mean of equals then has no rounding error
        for other in range(edge, edge + throws * inner, inner):
            odds = graph.odds[other] if len(graph.odds) else 1 / throws
            excess += (source[graph.children[other], column] - base) * odds
        cells[row, cell] = base + excess


@helper
def _rounds(table: Table, size: int) -> int:
    return int(min(table.effort / size, MAX_ROUNDS)) + CHECKED_EVERY


@helper
def _secure(graph: StateGraph, table: Table, matrix: Matrix, state: int) -> bool:
    """A strategy is replaced only by a better one. So on a cycle it makes progress, and does not just wait."""
    _, movers, size = _enter(graph, matrix, state)
    has_changed = False
    for role in table.rivals:
        _gather(graph, state, table.values, role, matrix.cells, role)
        pure = worst_cases(matrix, role)
        value = matrix.gains[pure]
        if movers > 1:
            rival = table.rivals[0] + table.rivals[1] - role
            for cell in range(size):
                matrix.cells[rival, cell] = -matrix.cells[role, cell]
            if value + matrix.gains[worst_cases(matrix, rival)] < -TIE:
                solve_matrix(matrix, _rounds(table, size), 0.0)
                table.flags[MIXED] = True
                mixed = -expect(matrix, rival, matrix.best)[1]
                if mixed > value:
                    pure, value = -1, mixed
        if value > table.values[state, role] + (TIE if movers > 1 else 0):
            table.values[state, role], has_changed = value, True
            first = extent(matrix.counts, role)[0]
            for move in range(matrix.counts[role] if movers > 1 else 0):
                odds = matrix.best[first + move] if pure < 0 else 1.0 * (move == pure)
                table.mixes[table.mix_starts[state] + first + move] = odds
    return has_changed


@helper
def _maximise(graph: StateGraph, table: Table, matrix: Matrix, state: int) -> bool:
    mover, movers, size = _enter(graph, matrix, state)
    roles, cells = len(matrix.counts), matrix.cells
    for role in range(roles):
        _gather(graph, state, table.values, role, cells, role)
    best, best_total = 0, np.inf
    if movers > 1:
        excess = solve_matrix(matrix, _rounds(table, size), TILT)
        for place in range(table.mix_starts[state + 1] - table.mix_starts[state]):
            table.mixes[table.mix_starts[state] + place] = matrix.best[place]
            table.flags[UNSETTLED] |= excess > TIE or 0 < matrix.best[place] < 1
    else:
        top = matrix.gains[worst_cases(matrix, mover)]
        for cell in range(size):
            total = 0.0
            for role in range(roles):
                total += 0.0 if role in (mover, graph.chance) else cells[role, cell]
            gain = best_total - total
            for role in range(roles):
                if abs(gain) <= TIE and role != mover and role != graph.chance:
                    gain = cells[role, best] - cells[role, cell]
            is_better = gain > TIE or (gain >= -TIE and cells[mover, cell] > cells[mover, best])
            if cells[mover, cell] >= top - TIE and is_better:
                best, best_total = cell, total
    has_changed = False
    for role in range(roles):
        value = expect(matrix, role, matrix.best)[0] if movers > 1 else cells[role, best]
        change = abs(value - table.values[state, role])
        has_changed |= role != graph.chance and change > (TIE if movers > 1 else 1e-15 * abs(value))
        table.values[state, role] = value
    return has_changed


@helper
def _is_losing(graph: StateGraph, table: Table, state: int, role: int) -> bool:
    own, is_behind = table.values[state, role], False
    for other in range(table.values.shape[1]):
        is_behind |= other != graph.chance and table.values[state, other] > own + 1e-6
    return bool(is_behind and (len(table.rivals) > 0 or own <= 0))


@helper
def _rank_moves(graph: StateGraph, table: Table, matrix: Matrix, state: int, role: int, ranks: Array) -> None:
    """Moves that lose value get minus infinity. The others rank by how soon they win, or by how late they lose."""
    _, _, size = _enter(graph, matrix, state)
    _gather(graph, state, table.tempo, SPEED, matrix.cells, role)
    for cell in range(size if _is_losing(graph, table, state, role) else 0):
        matrix.cells[role, cell] *= -1
    worst_cases(matrix, role)
    for move in range(matrix.counts[role]):
        ranks[move] = matrix.gains[move]
    for column in range(len(matrix.counts)):
        if column == role or (not len(table.rivals) and column != graph.chance):
            _gather(graph, state, table.values, column, matrix.cells, role)
            worst_cases(matrix, role)
            for move in range(matrix.counts[role]):
                loss = table.values[state, column] - matrix.gains[move]
                if loss > TIE or (column != role and loss < -TIE):
                    ranks[move] = -np.inf


@helper
def _choose(graph: StateGraph, table: Table, matrix: Matrix, state: int) -> None:
    _, movers, _ = _enter(graph, matrix, state)
    first, ranks = 0, matrix.work[0]
    for role in range(len(matrix.counts)):
        count, is_mixed = matrix.counts[role], False
        for place in range(first, first + count):
            odds = matrix.best[place] = table.mixes[table.mix_starts[state] + place] if movers > 1 else 0.0
            is_mixed |= 0 < odds < 1
        if count == 1:
            matrix.best[first] = 1.0
        elif movers == 1 or (len(table.rivals) and not is_mixed):
            _rank_moves(graph, table, matrix, state, role, ranks)
            top = 0
            for move in range(count):
                top, matrix.best[first + move] = move if ranks[move] > ranks[top] else top, 0.0
            matrix.best[first + top] = 1.0
        first += count


@kernel
def strategy_at(graph: StateGraph, table: Table, matrix: Matrix, state: int) -> None:
    """Leaves the strategy of all players in `matrix.best`, and on a turn the ranks of its moves in `matrix.work[0]`."""
    _choose(graph, table, matrix, state)


@helper
def _hasten(graph: StateGraph, table: Table, matrix: Matrix, state: int) -> bool:
    _choose(graph, table, matrix, state)
    has_changed = False
    for column in (SPEED, ENDING):
        _gather(graph, state, table.tempo, column, matrix.cells, 0)
        figure = min(expect(matrix, 0, matrix.best)[0], 1.0) * (DISCOUNT if column == SPEED else 1.0)
        has_changed |= figure > table.tempo[state, column] * (1 + 1e-14)
        table.tempo[state, column] = max(figure, table.tempo[state, column])
    return has_changed


@kernel
def sweep(graph: StateGraph, found: Components, table: Table, matrix: Matrix, for_tempo: bool, cursor: I64_1D) -> int:
    """Goes on for a while, and returns the work done.

    `cursor` holds the next place in the order, the first of its component, and whether this sweep changed anything.
    """
    place, first, has_changed, matrix.visits[0] = cursor[0], cursor[1], cursor[2] != 0, 0
    while place < len(found.order) and matrix.visits[0] < WORK_BETWEEN_CHECKS:
        state = found.order[place]
        edges = graph.starts[state + 1] - graph.starts[state]
        if edges:
            if for_tempo:
                has_changed |= _hasten(graph, table, matrix, state)
            elif len(table.rivals):
                has_changed |= _secure(graph, table, matrix, state)
            else:
                has_changed |= _maximise(graph, table, matrix, state)
            matrix.visits[0] += edges
        place += 1
        if found.marks[place - 1] != INSIDE:
            place = first = first if has_changed and found.marks[place - 1] == CYCLE else place
            has_changed = False
    cursor[0], cursor[1], cursor[2] = place, first, has_changed
    return int(matrix.visits[0])
