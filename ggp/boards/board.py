"""A board: its cells, which facts stand on them, and which moves name them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ggp.gdl.terms import Signature, Term, arguments, signature

Key = tuple[Term, ...]  # the arguments that name a cell
Offset = tuple[int, int]  # to the right and up


class Cell(NamedTuple):
    """`x` counts columns from the left and `y` rows from the bottom. What lies between points has halves.

    A spot lies anywhere, and lines join it to others. A pit is one of a row.
    """

    panel: int
    x: float
    y: float
    key: Key
    kind: Literal["square", "edge", "point", "spot", "pit"] = "square"
    is_used: bool = True  # False for the rest of the rectangle around, say, a cross


class Panel(NamedTuple):
    """One of several boards or layers. Labels and titles are tuples of symbols."""

    title: Key
    columns: tuple[Key, ...]
    rows: tuple[Key, ...]
    shear: float = 0.0  # how far each row lies to the right of the one below; not 0 for hexagons
    block: Offset = (0, 0)  # the size of the small boards that it is made of, if it is
    lines: tuple[tuple[float, float, float, float], ...] = ()  # between spots
    sides: tuple[int, ...] = ()  # the role that joins left to right, and the one that joins bottom to top


class Address(NamedTuple):
    """Where a run of arguments names a cell, in the facts or moves of one name."""

    start: int
    length: int
    cells: Mapping[Key, int]

    def cell(self, term: Term) -> int | None:
        return self.cells.get(arguments(term)[self.start : self.start + self.length])

    def rest(self, term: Term) -> Key:
        return arguments(term)[: self.start] + arguments(term)[self.start + self.length :]


class Mark(NamedTuple):
    """A fact on its cell."""

    cell: int
    words: Key  # its other arguments
    is_note: bool  # it says something about its cell, and is no piece
    is_filler: bool = False  # its relation has a fact for every cell, so it may stand for an empty one
    owner: int | None = None  # a role
    side: Offset | None = None  # for a wall


@dataclass
class Board:
    panels: list[Panel] = field(default_factory=list)
    cells: list[Cell] = field(default_factory=list)
    facts: dict[Signature, Address] = field(default_factory=dict)
    notes: set[Signature] = field(default_factory=set)
    fillers: set[Signature] = field(default_factory=set)
    namesakes: set[Signature] = field(default_factory=set)  # relations whose name alone tells their kind of piece
    moves: dict[Signature, list[Address]] = field(default_factory=dict)
    walls: dict[Term, tuple[int, Offset]] = field(default_factory=dict)
    owners: dict[Key, int] = field(default_factory=dict)  # by a mark's words
    directions: dict[str, Offset] = field(default_factory=dict)  # words that point some way, those of moves first

    def mark(self, fact: Term) -> Mark | None:
        """None for a fact that is not on the board."""
        if (address := self.facts.get(signature(fact))) is None:
            return None
        words = address.rest(fact) or signature(fact)[:1] * (signature(fact) in self.namesakes)
        if fact in self.walls:
            return Mark(self.walls[fact][0], words, False, side=self.walls[fact][1])
        if (cell := address.cell(fact)) is None:
            return None
        return Mark(cell, words, signature(fact) in self.notes, signature(fact) in self.fillers, self.owners.get(words))

    def path(self, move: Term) -> list[int]:
        """The cells that a move names, in order."""
        cells = (address.cell(move) for address in self.moves.get(signature(move), ()))
        return [cell for cell in cells if cell is not None]
