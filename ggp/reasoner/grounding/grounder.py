"""Grounds the rules with clingo. Symbols are numbered first, so no text from the rules reaches it."""

from pathlib import Path

import clingo

from ggp.gdl import rules as gdl
from ggp.gdl.rules import Rule
from ggp.gdl.terms import Signature, Term, arguments, is_variable
from ggp.reasoner.grounding.aspif import read_aspif
from ggp.reasoner.grounding.domains import Domains
from ggp.reasoner.grounding.program import GroundProgram
from ggp.reasoner.grounding.splitting import GUARD, Splitter

SHOWN = (gdl.TRUE, gdl.DOES, gdl.NEXT, gdl.LEGAL, gdl.GOAL, gdl.SEES, gdl.TERMINAL)


class _Encoder:
    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}

    def name(self, symbol: str) -> str:
        number = self._numbers.setdefault(symbol, len(self._numbers))
        return f"V{number}" if is_variable(symbol) else f"s{number}"

    def term(self, term: Term) -> str:
        if isinstance(term, str):
            return self.name(term)
        return f"{self.name(term[0])}({','.join([self.term(part) for part in term[1:]])})"

    def rule(self, rule: Rule) -> str:
        head = self.term(rule.head)
        if rule.relation in (gdl.TRUE, gdl.DOES) or rule.relation[0].startswith(GUARD):
            head = "{" + head + "}"
        body = [
            "!=".join(map(self.term, arguments(literal.atom)))
            if literal.relation == gdl.DISTINCT
            else ("" if literal.positive else "not ") + self.term(literal.atom)
            for literal in rule.body
        ]
        return f"{head}:-{','.join(body)}." if body else head + "."

    def symbols(self) -> list[str]:
        return list(self._numbers)


def ground(rules: list[Rule], domains: Domains, output: Path) -> GroundProgram:
    """Every instance that could fire, given that any fact once made and any move once legal may recur.

    It may run without end and cannot be interrupted, so call it in a process that can be killed.
    """
    encoder = _Encoder()
    control = clingo.Control(["--warn=none"])
    control.register_backend(clingo.BackendType.Aspif, str(output), replace=True)
    guards = {rule.relation for rule in rules if rule.relation[0].startswith(GUARD)}
    changing = guards | gdl.dependents(rules, gdl.TRUE, gdl.DOES, *guards)
    static = [rule for rule in rules if rule.relation not in changing]
    shows = [f"#show {encoder.name(name)}/{arity}." for name, arity in SHOWN]
    control.add("static", [], "\n".join([*shows, *map(encoder.rule, static)]))
    control.ground([("static", [])])
    read = {literal.relation for rule in rules if rule.relation in changing for literal in rule.body}
    splitter = Splitter(domains, _sizes(control, encoder, sorted(read - changing - {gdl.DISTINCT})))
    split = splitter.split(rule for rule in rules if rule.relation in changing)
    control.add("changing", [], "\n".join(map(encoder.rule, gdl.FEEDBACK + split)))
    control.ground([("changing", [])])
    control.solve()  # with the solver replaced, this only ends the output
    return read_aspif(output, encoder.symbols(), SHOWN)


def fixed_facts(rules: list[Rule], relation: Signature) -> set[tuple[Term, ...]]:
    """The arguments for which a relation holds, by rules that ask neither the state nor the moves."""
    encoder, control = _Encoder(), clingo.Control(["--warn=none"])
    control.add("\n".join(map(encoder.rule, rules)))
    control.ground()
    atoms = control.symbolic_atoms.by_signature(encoder.name(relation[0]), relation[1])
    symbols = encoder.symbols()

    def term(symbol: clingo.Symbol) -> Term:
        name = symbols[int(symbol.name[1:])]
        return (name, *map(term, symbol.arguments)) if symbol.arguments else name

    return {arguments(term(atom.symbol)) for atom in atoms}


def _sizes(control: clingo.Control, encoder: _Encoder, relations: list[Signature]) -> dict[Signature, int]:
    """The number of facts of each static relation, counted inside clingo, where it is far quicker."""
    counters = []
    for number, (name, arity) in enumerate(relations):
        atom = encoder.term((name, *(f"?{place}" for place in range(arity))) if arity else name)
        counters.append(f"size({number},N):-N=#count{{{atom}:{atom}}}.")
    control.add("sizes", [], "\n".join(counters))
    control.ground([("sizes", [])])
    pairs = (atom.symbol.arguments for atom in control.symbolic_atoms.by_signature("size", 2))
    return {relations[number.number]: count.number for number, count in pairs}
