"""Whose each kind of piece and each side is, and which way words point."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable

from ggp.boards.board import Board, Key, Offset
from ggp.boards.families import Family
from ggp.boards.layouts import NEIGHBOURS
from ggp.boards.samples import Samples
from ggp.gdl.goals import score
from ggp.gdl.sheet import Sheet
from ggp.gdl.terms import Term, subterms
from ggp.reasoner.engine import Facts
from ggp.reasoner.interpreter.engine import Interpreter
from ggp.system.graphs import reachable

MIN_SHARE = 0.95
MIN_TIMES = 2


def find_owners(sheet: Sheet, board: Board, samples: Samples, kinds: Iterable[Key]) -> dict[Key, int]:
    """By a role's name among its words, by who alone puts it down, or by a fact of the rules that names both."""
    players = {sheet.roles[role]: role for role in sheet.players}
    placers: defaultdict[Key, Counter[int]] = defaultdict(Counter)
    for step in samples.steps:
        for mark in filter(None, map(board.mark, step.after - step.before)):
            placers[mark.words].update(step.choices.keys())
    stated: defaultdict[Term, set[int]] = defaultdict(set)
    for words in (set(subterms(rule.head)) for rule in sheet.rules if not rule.body and rule.relation[0] != "init"):
        if len(named := words & players.keys()) == 1:
            for word in words:
                stated[word].update(map(players.__getitem__, named))
    at_start = {mark.words for mark in map(board.mark, samples.initial) if mark}

    def candidates(kind: Key) -> Iterable[set[int]]:
        yield {players[word] for word in kind if word in players}
        times = placers[kind]
        yield {role for role, count in times.items() if count >= max(MIN_TIMES, MIN_SHARE * times.total())}
        if len(kind) == 1 and not str(kind[0]).isdecimal():  # a number serves too many ends
            yield stated[kind[0]]
            if kind not in at_start:  # as the x of xplayer, where all move at once
                yield {role for name, role in players.items() if str(name).startswith(str(kind[0]))}

    owners = {}
    for kind in kinds if len(players) > 1 else ():
        if kind and (found := next((roles for roles in candidates(kind) if len(roles) == 1), None)):
            owners[kind] = found.pop()
    return {kind: role for kind, role in owners.items() if role != sheet.chance}


def find_directions(board: Board, families: Iterable[Family]) -> dict[str, Offset]:
    """A word points some way if a piece, whenever it moves at that word of a role, goes one cell that way."""
    offsets: defaultdict[tuple[str, int, Key], Counter[Offset]] = defaultdict(Counter)
    for family in families:
        for step, piece, _ in family.shifts:
            ends = [
                [
                    board.cells[mark.cell]
                    for fact in family.facts & facts
                    if (mark := board.mark(fact)) and mark.words == piece
                ]
                for facts in (step.before - step.after, step.after - step.before)
            ]
            for here, there in zip(*ends, strict=False):
                for role, move in step.choices.items():
                    for word in [move] if isinstance(move, str) else move[1:] if not board.path(move) else ():
                        offsets[word, role, piece][int(there.x - here.x), int(there.y - here.y)] += 1
    found = {}
    for (word, *_), counts in sorted(offsets.items(), key=lambda item: item[1].total()):
        (x, y), *others = counts
        if isinstance(word, str) and not others and abs(x) + abs(y) == 1 and counts.total() > MIN_TIMES:
            found[word] = x, y
    return found


def find_pointers(offsets: dict[Key, set[Offset]]) -> dict[str, Offset]:
    """The words of relations between cells that always lead straight one way."""
    ways: defaultdict[Term, set[Offset]] = defaultdict(set)
    for words, own in offsets.items():
        for word in words:
            ways[word] |= {((x > 0) - (x < 0), (y > 0) - (y < 0)) for x, y in own}
    straight = {str(word): min(own) for word, own in ways.items() if len(own) == 1 and sum(map(abs, min(own))) == 1}
    return dict(sorted(straight.items()))


def find_sides(board: Board, samples: Samples, engine: Interpreter) -> tuple[int, ...]:
    """Of one panel of hexagons, if the last move of each of two roles' wins joins that role's pair of sides."""
    panel = board.panels[0]
    size = len(panel.columns), len(panel.rows)

    def joins(facts: Facts, role: int, axis: int) -> bool:
        marks = (mark for mark in map(board.mark, facts) if mark and mark.owner == role and not mark.is_note)
        own = {(int(board.cells[mark.cell].x), int(board.cells[mark.cell].y)) for mark in marks}
        group = reachable(
            [place for place in own if not place[axis]],
            lambda place: own & {(place[0] + x, place[1] + y) for x, y in NEIGHBOURS[panel.shear]},
        )
        return any(place[axis] == size[axis] - 1 for place in group)

    def fits(sides: tuple[int, ...]) -> bool:
        goals = ((step, [score(engine.goals(step.after, role)) for role in sides]) for step in samples.ends)
        wins = [(step, sides[axis], axis) for step, own in goals for axis in (0, 1) if own[axis] > own[1 - axis]]
        return all(joins(step.after, role, axis) > joins(step.before, role, axis) for step, role, axis in wins)

    roles = set(board.owners.values())
    if len(board.panels) > 1 or not panel.shear or len(roles) != 2:
        return ()
    fitting = list(filter(fits, itertools.permutations(sorted(roles))))
    return fitting[0] if len(fitting) == 1 else ()
