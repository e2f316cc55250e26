"""Follows values from one argument place to another, which tells much about rules without grounding them."""

from collections import defaultdict
from collections.abc import Iterator

from ggp.gdl import rules as gdl
from ggp.gdl.rules import Rule
from ggp.gdl.terms import Signature, Term, arguments, is_variable, signature, subterms, variables
from ggp.system.graphs import components, reachable

Place = tuple[Signature, int]  # one argument of a relation or a function
ANY_SYMBOL = "any symbol"


def filled(atom: Term) -> Iterator[tuple[Place, Term]]:
    """Each argument at any depth, with its place."""
    for term in subterms(atom):
        for number, part in enumerate(arguments(term)):
            yield (signature(term), number), part


class Vocabulary:
    """Which symbols may stand at each place. It errs on the side of too many."""

    def __init__(self, rules: list[Rule]) -> None:
        self._sources: defaultdict[Place, set[Place]] = defaultdict(set)
        self._written: defaultdict[Place, set[Signature]] = defaultdict(set)
        self._known: dict[Place, set[Signature]] = {}
        for rule in rules + gdl.FEEDBACK:
            bound = {part: place for literal in rule.body if literal.binds for place, part in filled(literal.atom)}
            for place, part in filled(rule.head):
                if is_variable(part):
                    self._sources[place].add(bound[part])
                else:
                    self._written[place].add(signature(part))

    def at(self, place: Place) -> set[Signature]:
        if place not in self._known:
            origins = reachable([place], self._sources.__getitem__)
            self._known[place] = {shape for origin in origins for shape in self._written[origin]}
        return self._known[place]

    def allows(self, atom: Term) -> bool:
        return all(
            not self.at(place).isdisjoint([signature(part), (ANY_SYMBOL, len(arguments(part)))])
            for place, part in filled(atom)
        )


def growing_rules(rules: list[Rule]) -> set[Rule]:
    """The rules that may wrap a term which they made themselves, and so make ever larger ones."""
    sources: defaultdict[Place, set[Place]] = defaultdict(set)
    wrappings = []
    for rule in rules + gdl.FEEDBACK:
        if not rule.body or not variables(rule.head):
            continue
        bound = defaultdict(list)
        for place, part in (pair for literal in rule.body if literal.binds for pair in filled(literal.atom)):
            bound[part].append(place)
        for place, part in filled(rule.head):
            if is_variable(part):
                sources[place].update(bound[part])
            for number, inner in enumerate(arguments(part)):
                if variables(inner):
                    sources[place].add((signature(part), number))
                    wrappings.append((rule, place, (signature(part), number)))
    cycles = components(list(sources), sources.__getitem__)
    cycle_of = {place: number for number, cycle in enumerate(cycles) for place in cycle}
    return {rule for rule, outer, inner in wrappings if cycle_of[outer] == cycle_of[inner]}
