"""Lays out the places of one family of facts: as a grid, layers, boards within a board, hexagons or edges."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ggp.boards.axes import Axes, Axis, rank_of
from ggp.boards.board import Cell, Key, Offset, Panel
from ggp.boards.families import Family, is_named
from ggp.boards.links import CellSpace, Links
from ggp.gdl.sheet import Sheet
from ggp.gdl.terms import Term, signature, variables

MIN_SIDE, MAX_LAYERS, MAX_NESTED_SIDE = 3, 9, 4
MAX_LAYERED_CELLS = 100  # small layers may be more
_SQUARE = {(1, 0), (-1, 0), (0, 1), (0, -1)}
NEIGHBOURS = {0.5: _SQUARE | {(1, -1), (-1, 1)}, -0.5: _SQUARE | {(1, 1), (-1, -1)}}  # of a hexagon, by the shear


class Arrangement(NamedTuple):
    """Its cells count its own panels from 0."""

    panels: list[Panel]
    cells: list[Cell]


def lay_out(family: Family, sheet: Sheet, axes: Axes, links: Links) -> Arrangement | None:
    if family.is_edges:
        return _edges(*family.axes)
    # Two by two is weak evidence, unless every cell has a fact and moves name it.
    least = 2 if family.is_total and is_named(family.space, family.samples, links) else MIN_SIDE
    if len(family.axes) == 2:
        return _plane(family, sheet, links) if min(map(len, family.axes)) >= least else None
    return _joined(family, axes, links) or (
        _layers(family.axes, least) if len(family.axes) == 3 else _nested(family, sheet)
    )


def _labels(axis: Axis) -> tuple[Key, ...]:
    return tuple((value,) for value in axis)


def _places(columns: Axis, rows: Axis) -> Iterable[tuple[int, int, Key]]:
    return ((x, y, (column, row)) for y, row in enumerate(rows) for x, column in enumerate(columns))


def _plane(family: Family, sheet: Sheet, links: Links) -> Arrangement:
    columns, rows, is_transposed = _upright(family, sheet)
    cells = [Cell(0, x, y, key[::-1] if is_transposed else key) for x, y, key in _places(columns, rows)]
    return Arrangement([Panel((), _labels(columns), _labels(rows), _shear(family, cells, links))], cells)


def _upright(family: Family, sheet: Sheet) -> tuple[Axis, Axis, bool]:
    """The first argument runs right and the second up, unless a rule lists tiles that read in order another way."""
    first, second = family.axes
    turns = [
        (columns[::right], rows[::up], is_transposed)
        for columns, rows, is_transposed in ((first, second, False), (second, first, True))
        for right, up in itertools.product((1, -1), repeat=2)
    ]
    for rule in sheet.rules:
        facts = [literal.atom[1] for literal in rule.body if literal.positive and literal.relation == ("true", 1)]
        own = (fact for fact in facts if signature(fact) == family.shape and not variables(fact))
        tiles = {family.key(fact): rank for fact in own if (rank := _number(family.run.rest(fact))) is not None}
        if len(set(tiles.values())) == len(tiles) >= len(first) * len(second) - 1:
            for columns, rows, is_transposed in turns:
                keys = (key[::-1] if is_transposed else key for *_, key in _places(columns, rows[::-1]))
                if (read := [tiles[key] for key in keys if key in tiles]) == sorted(read):
                    return columns, rows, is_transposed
    return turns[0]


def _number(content: tuple[Term, ...]) -> int | None:
    rank = rank_of(content[0]) if len(content) == 1 else None
    return rank[1] if rank and rank[0] != " " else None


def offsets_by_words(space: CellSpace, at: Mapping[Key, Cell], links: Links) -> dict[Key, set[Offset]]:
    """Where each relation between two cells leads, by its name and its other arguments."""
    found: defaultdict[Key, set[Offset]] = defaultdict(set)
    for relation in links.static_relations():
        if space.length == 2 and len(starts := links.runs(relation, space)) == 2:
            for row in links.rows(relation):
                here, there = (at.get(row[start : start + 2]) for start in starts)
                others = row[: starts[0]] + row[starts[0] + 2 : starts[1]] + row[starts[1] + 2 :]
                if here and there:
                    found[relation[0], *others].add((int(there.x - here.x), int(there.y - here.y)))
    return found


def _shear(family: Family, cells: list[Cell], links: Links) -> float:
    """Cells are hexagons if the relations between neighbours give each just six."""
    by_name: defaultdict[Term, set[Offset]] = defaultdict(set)
    for words, own in offsets_by_words(family.space, {cell.key: cell for cell in cells}, links).items():
        by_name[words[0]] |= own | {(-x, -y) for x, y in own}
    near = [own for own in by_name.values() if all(max(map(abs, offset)) == 1 for offset in own)]
    return next((shear for shear, offsets in NEIGHBOURS.items() if offsets == set[Offset]().union(*near)), 0.0)


def _joined(family: Family, axes: Axes, links: Links) -> Arrangement | None:
    """Small boards that a relation of the rules places on one large one."""
    length, keys = len(family.axes), set(itertools.product(*family.axes))
    for relation in links.static_relations():
        if relation[1] == length + 2 and (starts := links.runs(relation, family.space)) in ([0], [2]):
            start, rows = starts[0], links.rows(relation)
            placed = {row[:start] + row[start + length :]: row[start : start + length] for row in rows}
            across, up = (axes.ordered({place[number] for place in placed}) for number in (0, 1))
            if across and up and len(across) * len(up) == len(rows) == len(placed) and set(placed.values()) == keys:
                cells = [Cell(0, x, y, placed[place]) for x, y, place in _places(across, up)]
                block = len(family.axes[-2]), len(family.axes[-1])
                tiles = (len(across) % block[0], len(up) % block[1]) == (0, 0)
                return Arrangement(
                    [Panel((), ((),) * len(across), ((),) * len(up), 0.0, block if tiles else (0, 0))], cells
                )
    return None


def _layers(axes: list[Axis], least: int) -> Arrangement | None:
    """The layer is named first or last: by the argument that is unlike the other two, or has the fewest values."""
    first, middle, last = map(len, axes)
    is_first = (middle == last != first) or (first != middle and first < last) or first == middle == last < MIN_SIDE
    layers, columns, rows = axes if is_first else (axes[2], *axes[:2])
    if min(len(columns), len(rows)) < least or len(layers) > max(
        MAX_LAYERS, MAX_LAYERED_CELLS // len(columns) // len(rows)
    ):
        return None
    cells = [
        Cell(panel, x, y, (layer, *key) if is_first else (*key, layer))
        for panel, layer in enumerate(layers)
        for x, y, key in _places(columns, rows)
    ]
    return Arrangement([Panel((layer,), _labels(columns), _labels(rows)) for layer in layers], cells)


def _nested(family: Family, sheet: Sheet) -> Arrangement | None:
    """Two arguments name a small board, and the others a cell of it."""
    order = _nesting(family, sheet)
    large_x, large_y, small_x, small_y = (family.axes[place] for place in order)
    if max(map(len, family.axes)) > MAX_NESTED_SIDE or family.contents == {()}:
        return None
    columns, rows = tuple(itertools.product(large_x, small_x)), tuple(itertools.product(large_y, small_y))
    cells = [
        Cell(0, x, y, tuple((column[0], row[0], column[1], row[1])[order.index(place)] for place in range(4)))
        for x, y, (column, row) in _places(columns, rows)
    ]
    return Arrangement([Panel((), columns, rows, 0.0, (len(small_x), len(small_y)))], cells)


def _nesting(family: Family, sheet: Sheet) -> tuple[int, ...]:
    """The small board's arguments come first, unless the rules group cells by columns, rows and boxes across both."""
    groups = set()
    for rule in sheet.rules:
        for literal in rule.body:
            if literal.relation == ("true", 1) and signature(literal.atom[1]) == family.shape:
                parts, kept = family.key(literal.atom[1]), variables(rule.head)
                groups.add(tuple(place for place, part in enumerate(parts) if part in kept))
    pairs = sorted(group for group in groups if len(group) == 2)
    if len(pairs) == 3 and (pairs[0], pairs[2]) == ((0, 1), (2, 3)):
        return *pairs[1], 1 - pairs[1][0], 5 - pairs[1][1]
    return 0, 1, 2, 3


def _edges(columns: Axis, rows: Axis) -> Arrangement:
    points = [Cell(0, x, y, key, "point") for x, y, key in _places(columns, rows)]
    edges = [
        Cell(0, (here.x + there.x) / 2, (here.y + there.y) / 2, here.key + there.key, "edge")
        for here, there in itertools.combinations(points, 2)
        if abs(here.x - there.x) + abs(here.y - there.y) == 1
    ]
    return Arrangement([Panel((), _labels(columns), _labels(rows))], points + edges)


def between_points(family: Family, layout: Arrangement) -> list[Cell]:
    """The squares that edges enclose, if the family names those: it then lacks the points' last column and row."""
    panel = layout.panels[0]
    columns, rows = (tuple(value for (value,) in labels[:-1]) for labels in (panel.columns, panel.rows))
    if any(x not in columns or y not in rows for x, y in map(family.key, family.facts)):
        return []
    return [Cell(0, x + 0.5, y + 0.5, key) for x, y, key in _places(columns, rows)]
