"""Lays a game's facts out as planes over its board, as a convolutional network takes them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ggp.boards.board import Board, Mark
from ggp.gdl.sheet import Sheet
from ggp.gdl.terms import Term, arguments, signature
from ggp.kernels.arrays import Array

NO_FACT = -1


class PlaneMap(NamedTuple):
    names: tuple[str, ...]
    facts: Array  # [plane, row, column]: the number of the fact that shows there, or NO_FACT


def plane_map(sheet: Sheet, board: Board, facts: Sequence[Term]) -> PlaneMap:
    """Each kind of thing on a cell has a plane. Every other fact then has one to itself, which it fills."""
    places = _places(board)
    shape = tuple(np.max(places, axis=0) + 1)
    on_board: dict[str, Array] = {}
    others = {}
    for number, fact in enumerate(facts):
        if (mark := board.mark(fact)) is not None:
            plane = on_board.setdefault(_name(sheet, board, fact, mark), np.full(shape, NO_FACT))
            if plane[places[mark.cell]] == NO_FACT:
                plane[places[mark.cell]] = number
                continue
        others[sheet.text(fact)] = np.full(shape, number)
    planes = dict(sorted(on_board.items())) | dict(sorted(others.items()))
    return PlaneMap(tuple(planes), np.array(list(planes.values()), np.int64).reshape(-1, *shape))


def _places(board: Board) -> list[tuple[int, int]]:
    """Each cell's row from the top and its column from the left. Whatever lies between cells gets its own."""
    rows = sorted({cell.y for cell in board.cells}, reverse=True)
    columns = sorted({cell.x for cell in board.cells})
    return [(rows.index(cell.y), columns.index(cell.x)) for cell in board.cells]


def _name(sheet: Sheet, board: Board, fact: Term, mark: Mark) -> str:
    """The fact with `?` for what names its cell."""
    address, words = board.facts[signature(fact)], list(map(sheet.text, arguments(fact)))
    hidden = range(len(words)) if mark.side else range(address.start, address.start + address.length)
    words = ["?" if place in hidden else word for place, word in enumerate(words)]
    name = f"({' '.join([sheet.text(signature(fact)[0]), *words])})"
    name += f" towards {mark.side[0]},{mark.side[1]}" if mark.side else ""
    panel = board.cells[mark.cell].panel
    return f"{name} on {' '.join(map(sheet.text, board.panels[panel].title)) or panel}" if board.panels[1:] else name
