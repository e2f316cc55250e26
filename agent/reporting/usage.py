"""Which moves, cells and rules the matches made use of."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from agent.reporting.bouts import Bout, Course, Venue
from agent.reporting.figures import Cited, Figure, Report, figure
from ggp.boards.board import Board
from ggp.budget import Budget
from ggp.checker.slips.exploring import Ply
from ggp.checker.slips.playing import unfired
from ggp.gdl import rules as gdl
from ggp.gdl.rules import Rule
from ggp.gdl.sheet import Sheet
from ggp.gdl.terms import Term, arguments, signature
from ggp.state import facts_of
from ggp.system.text import excerpt
from ggp.why.questions import Questions

MAX_VARIANTS = 12  # with more, all moves of one name are one kind
MAX_REPLAYED = 600


def move_kinds(bout: Bout) -> dict[str, Figure]:
    """Of each kind that a player was offered, the share of the matches in which one chose it."""
    start, board, sheet = bout.venue.start, bout.venue.game.board, bout.venue.game.sheet
    made = [set(own.joint[:, sheet.players][own.counts[:, sheet.players] > 1].tolist()) for own in bout.courses]
    shapes = {move: _without_cells(start.move(move), board) for move in bout.offered.union(*made)}
    variants = Counter(map(signature, set(shapes.values())))
    kinds = {
        move: sheet.text(own if variants[signature(own)] <= MAX_VARIANTS else (own[0], *"_" * len(own[1:])))
        for move, own in shapes.items()
    }
    used = [{kinds[move] for move in own} for own in made]
    return {kind: figure([kind in own for own in used]) for kind in sorted(set(kinds.values()))}


def _without_cells(move: Term, board: Board | None) -> Term:
    parts = list(arguments(move))
    for address in board.moves.get(signature(move), ()) if board else ():
        parts[address.start : address.start + address.length] = "_" * address.length
    return (move[0], *parts) if parts else move


def _plies(venue: Venue, course: Course, budget: Budget) -> Iterator[Ply]:
    """Played again, since a search's rows lack the facts that are only for show. They stop when the time is up."""
    engine = venue.game.interpreter
    facts = engine.initial
    for joint in course.joint:
        if budget.is_spent:
            return
        yield Ply(facts, moves := tuple(map(venue.start.move, joint)))
        facts = engine.next(facts, moves)
    yield from [Ply(facts, None)] * (not course.is_cut)


def note_cells(report: Report, bout: Bout, board: Board, budget: Budget) -> None:
    """A cell is used in a match if a move names it, or what is on it changes."""
    sheet, used = bout.venue.game.sheet, []
    for course in bout.courses[:MAX_REPLAYED]:
        plies = list(_plies(bout.venue, course, budget))
        if budget.is_spent:
            break
        changed = frozenset[Term]().union(*(ply.facts ^ plies[0].facts for ply in plies))
        moves = {move for ply in plies for move in ply.moves or ()}
        named = {cell for move in moves for cell in board.path(move)}
        used.append(named | {mark.cell for mark in map(board.mark, changed) if mark})
    ever, lefts = set[int]().union(*used), [0.0]
    for panel in board.panels:
        lefts.append(
            lefts[-1] + 2 + max((cell.x for cell in board.cells if board.panels[cell.panel] is panel), default=0)
        )
    for number, cell in enumerate(board.cells if used else ()):
        if number in ever or (cell.is_used and cell.kind != "point"):
            name = " ".join(map(sheet.text, cell.key))
            name = f"{name} ({number})" if name in report.cells or not name else name
            report.cells[name] = figure([number in own for own in used])
            report.places[name] = lefts[cell.panel] + cell.x + board.panels[cell.panel].shear * cell.y, cell.y


def _cited(sheet: Sheet, rule: Rule, share: Figure, *, with_head: bool) -> Cited:
    parts = [own.atom if own.positive else ("not", own.atom) for own in rule.body]
    text = sheet.text(("<=", rule.head, *parts)) if with_head else " ".join(map(sheet.text, parts))
    return Cited(sheet.source.line_of(rule.offset), excerpt(text or sheet.text(rule.head), 120), share)


def idle_rules(venue: Venue, played: Sequence[Bout], budget: Budget) -> list[Cited] | None:
    """In matches of all strengths in turn. None if the time suffices for no match."""
    turns = itertools.chain(*itertools.zip_longest(*(bout.courses for bout in played)))
    sheet, done = venue.game.sheet, 0

    def plies() -> Iterator[Ply]:
        nonlocal done
        for course in itertools.islice(filter(None, turns), MAX_REPLAYED):
            yield from _plies(venue, course, budget)
            if budget.is_spent:
                return
            done += 1

    idle = {rule.offset: rule for rule in unfired(sheet, plies())}
    if idle and not done:
        return None
    return [_cited(sheet, rule, figure(np.zeros(done)), with_head=True) for rule in idle.values()]


def endings(venue: Venue, played: dict[str, Bout], budget: Budget) -> dict[str, list[Cited]]:
    """Where the one rule for `terminal` only passes the question on, the rules that answer it."""
    sheet, found = venue.game.sheet, {}
    relations = defaultdict(list, gdl.by_relation(sheet.rules))
    rules = relations[gdl.TERMINAL]
    if len(rules) == 1 == len(body := rules[0].body) and body[0].binds and not arguments(body[0].atom):
        rules = relations[body[0].relation] or rules
    questions = Questions(sheet, [Rule(str(number), rule.body) for number, rule in enumerate(rules)])
    for place, (strength, bout) in enumerate(played.items()):
        share, answers = budget.share(1 / (len(played) - place)), []
        for course in bout.courses:
            answers.append(questions.answers(facts_of(venue.start.with_rows(course.rows).state(-1))))
            if share.is_spent:
                break
        shares = (figure([str(number) in own for own in answers]) for number in range(len(rules)))
        found[strength] = [_cited(sheet, *pair, with_head=False) for pair in zip(rules, shares, strict=True)]
    return found
