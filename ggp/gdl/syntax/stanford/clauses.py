"""The sentences of a sheet in Stanford's language, with their conditions in the order written."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ggp.gdl.findings import Source
from ggp.gdl.sentences import MAX_CONDITIONS
from ggp.gdl.syntax.infix_grammar import DEFINITION, OPERATION, TRANSITION
from ggp.gdl.syntax.kif import Group, Node
from ggp.gdl.syntax.prefix import CONNECTIVES, SentenceReader, name_of
from ggp.gdl.terms import Bindings, Signature, Term, is_variable, signature, substitute


class Formula(NamedTuple):
    """A connective with its parts, or an atom. In `countofall` and `evaluate`, conditions stay terms."""

    term: Term
    offset: int
    parts: tuple["Formula", ...] = ()

    @property
    def name(self) -> str:
        return signature(self.term)[0]

    def bound(self, bindings: Bindings) -> "Formula":
        return Formula(substitute(self.term, bindings), self.offset, tuple(part.bound(bindings) for part in self.parts))

    def atoms(self) -> Iterator["Formula"]:
        yield from (atom for part in self.parts for atom in part.atoms()) if self.parts else (self,)


def formula_of(term: Term, offset: int) -> Formula:
    """For a condition that was written as an argument."""
    is_connective = not isinstance(term, str) and term[0] in ("and", "or", "not")
    return Formula(term, offset, tuple(formula_of(part, offset) for part in term[1:]) if is_connective else ())


class WrittenRule(NamedTuple):
    head: Term
    body: Formula | None
    offset: int


class Clauses:
    def __init__(self, source: Source, nodes: list[Node]) -> None:
        self._source, self.reader = source, SentenceReader()
        self.views: defaultdict[Signature, list[WrittenRule]] = defaultdict(list)
        self.operations: defaultdict[Signature, list[WrittenRule]] = defaultdict(list)
        self.strays: list[int] = []  # conditions that stand outside any rule, which Stanford's player passes over
        for node in nodes:
            kind = name_of(node)
            if kind == DEFINITION:
                raise source.error(node.offset, "functions that are defined with ':=' are not supported")
            head, *body = node.items[1:] if isinstance(node, Group) and kind in ("<=", OPERATION) else [node]
            if kind in ("and", "or", "not"):
                self.strays.append(node.offset)
                continue
            if (name := name_of(head)) is None or is_variable(name) or name in (*CONNECTIVES, TRANSITION):
                raise source.error(head.offset, "a fact or a head must start with the name of a relation")
            clause = WrittenRule(self._term(head), self._formula(body[0]) if body else None, node.offset)
            if clause.body and sum(1 for _ in clause.body.atoms()) > MAX_CONDITIONS:
                raise source.error(node.offset, f"more conditions than the limit of {MAX_CONDITIONS}")
            (self.operations if kind == OPERATION else self.views)[signature(clause.head)].append(clause)
        self.names = {name for name, _ in self.views}  # a relation of any other name is looked up in the state

    def _term(self, node: Node) -> Term:
        term, faults = self.reader.term(node)
        if faults:
            raise self._source.error(*faults[0])
        return term

    def _formula(self, node: Node) -> Formula:
        name = name_of(node)
        if name is None or name in ("<=", OPERATION, DEFINITION):
            raise self._source.error(node.offset, "a condition or an effect must start with the name of a relation")
        parts = node.items[1:] if isinstance(node, Group) and name in ("and", "or", "not", TRANSITION) else []
        return Formula(self._term(node), node.offset, tuple(map(self._formula, parts)))
