"""Reasons about many states at once, from the facts that hold in all of them and those that hold in some.

Each rule gets two copies. Its head surely holds if its positive conditions surely do and no negated one can. It may
hold if its positive conditions may and no negated one surely does. So answers can be cautious, but never wrong.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from ggp.gdl import rules as gdl
from ggp.gdl.rules import Literal, Rule
from ggp.gdl.sheet import Sheet
from ggp.gdl.terms import Term, arguments, signature, substitute
from ggp.reasoner.engine import Facts
from ggp.reasoner.interpreter.engine import Interpreter

SURE, MAYBE = "is sure", "may be"
ANY_MOVE = "any move"  # in a joint move, it stands for each move that may be legal
_NEXT, _FATE, _SEES, _OWN, _LEGAL, _ENDS = map(str, range(6))  # questions are asked as the percepts of these roles


class Doubtful(NamedTuple):
    """What holds in all cases, and what holds in some at most. The second includes the first."""

    sure: Facts
    maybe: Facts

    @classmethod
    def among(cls, cases: Iterable["Doubtful"]) -> "Doubtful":
        sure, maybe = zip(*cases, strict=True)
        return cls(frozenset.intersection(*sure), frozenset().union(*maybe))


class DoubtfulRules:
    """`questions` are rules of the caller's own, whose heads are their answers."""

    def __init__(self, sheet: Sheet, questions: Sequence[Rule] = ()) -> None:
        self._roles = sheet.roles
        self._changing = gdl.dependents(sheet.rules, gdl.TRUE, gdl.DOES) | set(gdl.QUERIES) - {gdl.ROLE}
        rules = [rule for rule in sheet.rules if rule.relation not in self._changing]
        changing = [rule for rule in sheet.rules if rule.relation in self._changing]
        made, chosen = Literal(("does", _NEXT, ("joint", *(f"?{n}" for n in range(len(self._roles)))))), ("?r", "?m")
        for kind in (SURE, MAYBE):
            rules += [Rule(self._atom(rule.head, kind), self._body(rule.body, kind), rule.offset) for rule in changing]
            asked: dict[str, Term] = {_NEXT: ("next", "?f"), _SEES: ("sees", *chosen), _LEGAL: ("legal", *chosen)}
            for role, atom in (asked | {_ENDS: "terminal"}).items():
                rules.append(Rule(("sees", role, (kind, atom)), (Literal(self._atom(atom, kind)),)))
            for number, role_name in enumerate(self._roles):
                is_named = Literal(("distinct", f"?{number}", ANY_MOVE))
                rules.append(Rule(self._atom(("does", role_name, f"?{number}"), kind), (made, is_named)))
        for number, role_name in enumerate(self._roles):
            is_open = Literal(substitute(made.atom, {f"?{number}": ANY_MOVE}))
            may_be_legal = Literal(self._atom(("legal", role_name, "?m"), MAYBE))
            rules.append(Rule(self._atom(("does", role_name, "?m"), MAYBE), (is_open, may_be_legal)))
        for kind, body in ((SURE, ()), (MAYBE, (Literal(("true", (SURE, "?f"))),))):
            follows = Literal(self._atom(("next", "?f"), kind))
            rules.append(Rule(("sees", _FATE, (kind, ("next", "?f"))), (*body, follows)))
        rules += [Rule(("sees", _OWN, rule.head), self._body(rule.body, MAYBE), rule.offset) for rule in questions]
        self._engine = Interpreter(replace(sheet, rules=rules, roles=(_NEXT, _FATE, _SEES, _OWN, _LEGAL, _ENDS)))
        self._last: tuple[Doubtful | None, Facts] = None, frozenset()

    def _atom(self, atom: Term, kind: str) -> Term:
        if signature(atom) == gdl.TRUE:
            return "true", (kind, atom[1])
        return (f"{signature(atom)[0]} {kind}", "of", *arguments(atom)) if signature(atom) in self._changing else atom

    def _body(self, body: Iterable[Literal], kind: str) -> tuple[Literal, ...]:
        other = MAYBE if kind == SURE else SURE
        return tuple(lit._replace(atom=self._atom(lit.atom, kind if lit.positive else other)) for lit in body)

    def _ask(self, question: str, state: Doubtful, moves: Sequence[Term] = ()) -> Collection[Term]:
        if self._last[0] is not state:  # the interpreter keeps its work on the last state
            facts = [(SURE, fact) for fact in state.sure] + [(MAYBE, fact) for fact in state.maybe]
            self._last = state, frozenset(facts)
        joint = ("joint", *(moves or [ANY_MOVE] * len(self._roles)))
        return self._engine.sees(self._last[1], [joint] * len(self._engine.roles), int(question))

    def _split(self, answers: Collection[Term], role: int | None = None) -> Doubtful:
        own = answers if role is None else [answer for answer in answers if answer[1][1] == self._roles[role]]
        return Doubtful(*(frozenset(answer[1][-1] for answer in own if answer[0] == kind) for kind in (SURE, MAYBE)))

    def legal(self, state: Doubtful, role: int) -> Doubtful:
        return self._split(self._ask(_LEGAL, state), role)

    def sees(self, state: Doubtful, moves: Sequence[Term], role: int) -> Doubtful:
        return self._split(self._ask(_SEES, state, moves), role)

    def next(self, state: Doubtful, moves: Sequence[Term] = ()) -> Doubtful:
        return self._split(self._ask(_NEXT, state, moves))

    def next_in_any(self, state: Doubtful, joint_moves: Iterable[Sequence[Term]]) -> Doubtful:
        """After one of these. Only sure facts are followed through each move, since the others can be very many."""
        fates = Doubtful.among(self._split(self._ask(_FATE, state, moves)) for moves in joint_moves)
        return Doubtful(fates.sure, self.next(state).maybe - (state.sure - fates.maybe))

    def surely_ends(self, state: Doubtful) -> bool:
        return (SURE, "terminal") in self._ask(_ENDS, state)

    def answers(self, state: Doubtful) -> Collection[Term]:
        """All that the questions may have, whichever moves are made."""
        return self._ask(_OWN, state)
