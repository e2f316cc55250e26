"""Asks the interpreter questions that the keywords of GDL do not, such as how far a rule's body holds."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from ggp.gdl import rules as gdl
from ggp.gdl.rules import Literal, Rule
from ggp.gdl.sheet import Sheet
from ggp.gdl.terms import Term, arguments, signature
from ggp.reasoner.engine import Facts
from ggp.reasoner.interpreter.engine import Interpreter

NO_MOVE = "no move"


def _ordinary(atom: Term) -> Term:
    """A keyword as a relation like any other, so that only what a question rests on is compiled."""
    return (f"{signature(atom)[0]} asked", "of", *arguments(atom)) if signature(atom) in gdl.QUERIES else atom


class Questions:
    """Each question is a rule, whose head is the answer that it gives where its body holds."""

    def __init__(self, sheet: Sheet, questions: Iterable[Rule], rules: Iterable[Rule] | None = None) -> None:
        def ordinary(rule: Rule, head: Term) -> Rule:
            return Rule(
                head, tuple(literal._replace(atom=_ordinary(literal.atom)) for literal in rule.body), rule.offset
            )

        own = [ordinary(rule, _ordinary(rule.head)) for rule in (sheet.rules if rules is None else rules)]
        own += [ordinary(rule, ("sees", sheet.roles[0], rule.head)) for rule in questions]
        own.append(Rule(("next", "?fact"), (Literal(("true", "?fact")),)))  # so that a state may hold any fact
        self._engine, self._idle = Interpreter(replace(sheet, rules=own)), [NO_MOVE] * len(sheet.roles)

    def answers(self, facts: Facts = frozenset(), moves: Sequence[Term] | None = None) -> set[Term]:
        return set(self._engine.sees(facts, moves or self._idle, 0))
