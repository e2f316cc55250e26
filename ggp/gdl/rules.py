"""Rules in the plain form that both engines take: a head and a conjunction of literals."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from ggp.gdl.terms import (
    Bindings,
    Signature,
    Term,
    TermPath,
    can_match,
    is_variable,
    signature,
    substitute,
    symbol_paths,
    variables,
)
from ggp.system.graphs import components, reachable

TRUE = ("true", 1)
DOES = ("does", 2)
DISTINCT = ("distinct", 2)
ROLE = ("role", 1)
INIT = ("init", 1)
NEXT = ("next", 1)
LEGAL = ("legal", 2)
GOAL = ("goal", 2)
SEES = ("sees", 2)
TERMINAL = ("terminal", 0)
QUERIES = (ROLE, INIT, NEXT, LEGAL, GOAL, SEES, TERMINAL)
CHANCE_ROLE = "random"
IDLE, MOVER = "noop", "mover role"  # in rules made from Stanford's: what the others play, and who is in control
FEW_RULES = 32


class Literal(NamedTuple):
    atom: Term
    positive: bool = True
    offset: int = 0

    @property
    def relation(self) -> Signature:
        return signature(self.atom)

    @property
    def binds(self) -> bool:
        """Whether it gives values to its variables, rather than testing them."""
        return self.positive and self.relation != DISTINCT


class Rule(NamedTuple):
    head: Term
    body: tuple[Literal, ...] = ()
    offset: int = 0

    @property
    def relation(self) -> Signature:
        return signature(self.head)

    def bound(self, bindings: Bindings) -> "Rule":
        body = tuple(literal._replace(atom=substitute(literal.atom, bindings)) for literal in self.body)
        return Rule(substitute(self.head, bindings), body, self.offset)


class Computed(NamedTuple):
    """A relation with no end of facts, such as a counter's sums. The rules hold only some of them."""

    function: Callable[[tuple[Term, ...]], Term | None]  # gives its last argument from the others
    arity: int  # of the function
    askers: list[Rule]  # their heads hold all inputs that can be asked about in a state
    offset: int


# With these, the rules derive everything that can hold at some time in some match.
FEEDBACK = [
    Rule(("true", "?f"), (Literal(("init", "?f")),)),
    Rule(("true", "?f"), (Literal(("next", "?f")),)),
    Rule(("does", "?r", "?m"), (Literal(("legal", "?r", "?m")),)),
]


def bound_variables(body: Iterable[Literal]) -> set[str]:
    return set(variables(*(literal.atom for literal in body if literal.binds)))


def by_relation(rules: Iterable[Rule]) -> dict[Signature, list[Rule]]:
    grouped = defaultdict(list)
    for rule in rules:
        grouped[rule.relation].append(rule)
    return dict(grouped)


class RuleIndex:
    """The rules of one relation, by the symbols in their heads. Trying each for each call would be quadratic."""

    def __init__(self, rules: list[Rule]) -> None:
        self._rules = rules
        self._at: dict[tuple[TermPath, str], list[int]] = defaultdict(list)  # "?" stands for any variable
        for number, rule in enumerate(rules if len(rules) > FEW_RULES else ()):
            for path, symbol in symbol_paths(rule.head):
                self._at[path, "?" if is_variable(symbol) else symbol].append(number)

    def candidates(self, atom: Term) -> list[Rule]:
        """In their order, the rules whose heads match the atom, and maybe others."""
        options = [
            [self._at.get((path, symbol), []), *(self._at.get((path[:n], "?"), []) for n in range(len(path) + 1))]
            for path, symbol in (symbol_paths(atom) if self._at else ())
            if not is_variable(symbol)
        ]
        if not options:
            return self._rules
        fewest = min(options, key=lambda lists: sum(map(len, lists)))
        return [self._rules[number] for number in sorted(itertools.chain(*fewest))]


def dependencies(rules: Iterable[Rule]) -> defaultdict[Signature, set[Signature]]:
    uses: defaultdict[Signature, set[Signature]] = defaultdict(set)
    for rule in rules:
        uses[rule.relation].update(literal.relation for literal in rule.body)
    return uses


def dependents(rules: Iterable[Rule], *relations: Signature) -> set[Signature]:
    """The given relations and all that are defined through them."""
    users = defaultdict(set)
    for rule in rules:
        for literal in rule.body:
            users[literal.relation].add(rule.relation)
    return reachable(relations, users.__getitem__)


def recursive_literals(rules: list[Rule]) -> set[tuple[Rule, Literal]]:
    """The literals that can lead back to their own rule, judged by argument patterns and not by name alone."""
    uses = dependencies(rules)
    grouped = by_relation(rule for rule in rules if rule.body)
    found: set[tuple[Rule, Literal]] = set()
    for relations in components(list(uses), uses.__getitem__):
        if len(relations) == 1 and relations[0] not in uses[relations[0]]:
            continue
        # A node is a rule or the atom of a literal; rules point to atoms, and atoms to the rules they match.
        edges: dict[Rule | tuple[Term], list[Rule | tuple[Term]]] = {}
        inside = {relation: RuleIndex(grouped[relation]) for relation in relations}
        members = [rule for relation in relations for rule in grouped[relation]]
        for rule in members:
            atoms = [literal.atom for literal in rule.body if literal.relation in inside]
            edges[rule] = [(atom,) for atom in atoms]
            for atom in atoms:
                if (atom,) not in edges:
                    edges[atom,] = [
                        other for other in inside[signature(atom)].candidates(atom) if can_match(atom, other.head)
                    ]
        for cycle in map(set, components(edges, edges.__getitem__)):
            cyclic_rules = (node for node in cycle if isinstance(node, Rule))
            found.update((rule, lit) for rule in cyclic_rules for lit in rule.body if (lit.atom,) in cycle)
    return found
