"""What each role learns in a game with hidden information, and the slips that show in that."""

import itertools
from collections import defaultdict
from collections.abc import Iterator

from ggp.checker.slips.exploring import Survey
from ggp.checker.slips.slip import Rank, Slip, shown
from ggp.gdl import rules as gdl
from ggp.gdl.goals import score
from ggp.gdl.sheet import Sheet
from ggp.gdl.terms import Signature, Term, arguments, can_match, is_variable, signature, subterms, variables
from ggp.reasoner.interpreter.engine import Interpreter

Topic = tuple[Signature, Term | None]  # facts of one name, and the role that they name first, if any
MIN_COMPARISONS = 30  # of matches that look alike to a role, before it is said to know something


class Secrets:
    """Two matches that look alike to a role show what it does not know: whatever differs between them."""

    def __init__(self, sheet: Sheet, found: Survey, engine: Interpreter) -> None:
        self._sheet, self._found, self._engine = sheet, found, engine
        self._percepts: defaultdict[int, set[Term]] = defaultdict(set)
        self._unknown: defaultdict[int, set[Topic]] = defaultdict(set)
        self._whole_moves: dict[tuple[int, int, Signature], tuple[Term, Term]] = {}  # by seer, mover and name of move
        self._comparisons = dict.fromkeys(sheet.players, 0)
        first: dict[tuple[int, int], frozenset[Term]] = {}
        for match in found.matches:
            told = dict.fromkeys(sheet.players, 0)
            for (facts, moves, choosers), following in itertools.pairwise(match):
                assert moves is not None
                for role in sheet.players:
                    percepts = frozenset(engine.sees(facts, moves, role))
                    self._note(role, percepts, {mover: moves[mover] for mover in choosers if mover != role})
                    told[role] = hash((told[role], moves[role], percepts))
                    if (other := first.setdefault((role, told[role]), following.facts)) is not following.facts:
                        self._comparisons[role] += 1
                        self._unknown[role].update(map(self._topic, other ^ following.facts))

    def _topic(self, fact: Term) -> Topic:
        return signature(fact), next((part for part in arguments(fact)[:1] if part in self._sheet.roles), None)

    def _note(self, role: int, percepts: frozenset[Term], choices: dict[int, Term]) -> None:
        self._percepts[role].update(percepts)
        for percept in percepts:
            for mover, move in choices.items():
                if arguments(move) and move in subterms(percept):
                    self._whole_moves.setdefault((role, mover, signature(move)), (percept, move))

    def _words(self, topic: Topic) -> str:
        (name, arity), role = topic
        parts = [shown(self._sheet, role)] if role else []
        return (
            f"({' '.join([self._sheet.text(name), *parts, *'_' * (arity - len(parts))])})"
            if arity
            else self._sheet.text(name)
        )

    def summary(self) -> Iterator[str]:
        for role in self._sheet.players if self._found.matches else ():
            told = sorted({self._words((signature(percept), None)) for percept in self._percepts[role]})
            hidden = sorted(map(self._words, self._unknown[role]))
            none = (
                "nothing was found that it cannot work out"
                if self._comparisons[role]
                else "too few matches were alike to say what it misses"
            )
            unknown = f"it cannot always tell {' '.join(hidden[:12])}" if hidden else none
            yield f"{self._sheet.role_name(role)} is told {' '.join(told[:12]) or 'nothing'}; {unknown}"

    def slips(self) -> Iterator[Slip]:
        yield from self._unequal_peers()
        yield from self._leaks()
        yield from self._chance_by_another_name()

    def _unequal_peers(self) -> Iterator[Slip]:
        sheet = self._sheet
        for role in sheet.players:
            for shape in sorted(shape for shape, owner in self._unknown[role] if owner == sheet.roles[role]):
                for peer in sheet.players:
                    own = shape, sheet.roles[peer]
                    if own in self._unknown[role] - self._unknown[peer] and self._comparisons[peer] >= MIN_COMPARISONS:
                        makers = (
                            rule
                            for rule in sheet.rules
                            if rule.relation == gdl.NEXT and self._topic(rule.head[1]) == (shape, sheet.roles[role])
                        )
                        message = (
                            f"{sheet.role_name(peer)} is told of {self._words(own)}, but {sheet.role_name(role)} "
                            f"is not told of {self._words((shape, sheet.roles[role]))}; is a 'sees' rule missing?"
                        )
                        yield Slip(
                            next((rule.offset for rule in makers), sheet.place(gdl.SEES, sheet.roles[role])),
                            message,
                            Rank.LIKELY,
                        )

    def _leaks(self) -> Iterator[Slip]:
        """One rule takes care to tell a role only a part of some move, and another tells it all of that move."""
        sheet = self._sheet
        rules = [rule for rule in sheet.rules if rule.relation == gdl.SEES]
        for (role, mover, shape), (percept, move) in sorted(self._whole_moves.items(), key=str):
            name = sheet.roles[role]
            for careful in (
                rule for rule in sheet.rules if rule.relation == gdl.SEES and can_match(rule.head[1], name)
            ):
                made = [
                    own.atom[2]
                    for own in careful.body
                    if own.binds and own.relation == gdl.DOES and own.atom[1] == sheet.roles[mover]
                ]
                shared = set(variables(careful.head))
                if any(
                    signature(own) == shape and shared & set(variables(own)) and set(variables(own)) - shared
                    for own in made
                ):
                    leaky = next(rule for rule in rules if can_match(rule.head, ("sees", name, percept)))
                    line, mover_name = sheet.source.line_of(careful.offset), sheet.role_name(mover)
                    message = (
                        f"{shown(sheet, percept)} tells {sheet.role_name(role)} all of the move {shown(sheet, move)} "
                        f"of {mover_name}, though line {line} shows it only a part"
                    )
                    yield Slip(leaky.offset, message, Rank.LIKELY)
                    break

    def _chance_by_another_name(self) -> Iterator[Slip]:
        sheet, matches = self._sheet, self._found.matches
        if sheet.chance is not None:
            return
        goals = [{score(self._engine.goals(match[-1].facts, role)) for match in matches} for role in sheet.players]
        for role, name in enumerate(sheet.roles):
            is_told = any(
                rule.relation == gdl.SEES and not is_variable(rule.head[1]) and rule.head[1] == name
                for rule in sheet.rules
            )
            chooses = any(role in ply.choosers for ply in self._found.plies)
            if (
                chooses
                and not is_told
                and len(goals[role]) == 1 < max(map(len, goals))
                and len(matches) >= MIN_COMPARISONS
            ):
                message = (
                    f"{sheet.role_name(role)} makes choices but always gets the same goal; "
                    "if it stands for chance it must be called 'random', or else a player will take its seat"
                )
                yield Slip(sheet.place(gdl.ROLE, name), message, Rank.LIKELY)
