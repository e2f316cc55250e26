"""Finds a grid in a game's facts, by their shape alone, so that any game with one can be drawn."""

import random
import re
import time
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations

from ggp.gdl.sheet import Sheet
from ggp.gdl.syntax.kif import parse_term
from ggp.gdl.terms import Signature, Term, signature
from ggp.reasoner.interpreter.engine import Interpreter

MAX_SIDE = 32
SAMPLING_SECONDS = 0.4


@dataclass(frozen=True)
class Grid:
    shape: Signature  # of the facts on it
    places: tuple[int, int]  # of the column and the row among a fact's parts
    columns: tuple[Term, ...]
    rows: tuple[Term, ...]  # from the bottom up

    def cells(self, sheet: Sheet, facts: Iterable[str]) -> tuple[dict[tuple[int, int], str], list[str]]:
        """What stands at each column and row, and the facts that are not on the grid."""
        contents = defaultdict(list)
        others = []
        for fact in facts:
            term = parse_term(fact) if fact.count("(") < 100 else ""
            if (
                signature(term) == self.shape
                and term[self.places[0]] in self.columns
                and term[self.places[1]] in self.rows
            ):
                rest = [part for place, part in enumerate(term) if place and place not in self.places] or term[:1]
                square = self.columns.index(term[self.places[0]]), self.rows.index(term[self.places[1]])
                contents[square].append(" ".join(map(sheet.text, rest)))
            else:
                others.append(fact)
        return {square: ", ".join(texts) for square, texts in contents.items()}, others


def _natural(term: Term) -> list[tuple[int, str]]:
    return [(int(part) if part.isdecimal() else -1, part) for part in re.split(r"(\d{1,9})", str(term))]


def _sample_states(engine: Interpreter) -> list[frozenset[Term]]:
    """From matches of our own, so that the layout gives nothing away about a real one."""
    rng = random.Random(0)
    deadline = time.monotonic() + SAMPLING_SECONDS
    states = [engine.initial]
    facts = engine.initial
    while len(states) < 1_500 and time.monotonic() < deadline:
        legal = [sorted(engine.legal(facts, role), key=str) for role in range(len(engine.roles))]
        is_over = engine.is_terminal(facts) or not all(legal)
        facts = engine.initial if is_over else engine.next(facts, [rng.choice(moves) for moves in legal])
        states.append(facts)
    return states


def find_grid(engine: Interpreter) -> Grid | None:
    """The two argument places that span the most squares, with few facts sharing one."""
    states = _sample_states(engine)
    families = defaultdict(set)
    for fact in frozenset().union(*states):
        if not isinstance(fact, str) and 3 <= len(fact) <= 6 and all(isinstance(part, str) for part in fact):
            families[signature(fact)].add(fact)
    best, best_score = None, 0.0
    for shape, facts in sorted(families.items()):
        snapshots = [[fact for fact in state if fact in facts] for state in states[:: 1 + len(states) // 60]]
        for x, y in combinations(range(1, shape[1] + 1), 2):
            columns, rows = (tuple(sorted({fact[place] for fact in facts}, key=_natural)) for place in (x, y))
            if not (3 <= len(columns) <= MAX_SIDE and 3 <= len(rows) <= MAX_SIDE):
                continue
            fullest = max((Counter((fact[x], fact[y]) for fact in shot) for shot in snapshots), key=Counter.total)
            coverage = len({(fact[x], fact[y]) for fact in facts}) / (len(columns) * len(rows))
            # Coordinates are numbers or letters, in order; the names of pieces are not.
            orderly = sum(all(len(str(v)) == 1 or str(v)[-1].isdigit() for v in axis) for axis in (columns, rows))
            score = len(fullest) ** 2 / max(fullest.total(), 1) * (1 + orderly) / (1 + 0.1 * (x + y))
            if coverage >= 0.4 and orderly and score > best_score:
                best, best_score = Grid(shape, (x, y), columns, rows), score
    return best


def draw(sheet: Sheet, grid: Grid | None, facts: Iterable[str]) -> list[str]:
    """Lines of text: the grid, if there is one, then the other facts."""
    if grid is None:
        return [" ".join(facts)]
    cells, others = grid.cells(sheet, facts)
    text = sheet.text
    width = min(12, max(map(len, [*cells.values(), *map(text, grid.columns), *map(text, grid.rows)])))
    table = [
        [text(row), *(cells.get((x, y), ".") for x in range(len(grid.columns)))] for y, row in enumerate(grid.rows)
    ]
    lines = [
        " ".join(cell[:width].rjust(width) for cell in line) for line in [*table[::-1], ["", *map(text, grid.columns)]]
    ]
    return [*lines, " ".join(others)]
