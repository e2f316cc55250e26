"""Writes rules as the plainest KIF, which strict parsers and simple provers take, and which plays the same game."""

import contextlib
import itertools
from collections.abc import Iterator, Mapping

from ggp.gdl import rules as gdl
from ggp.gdl.flatten import TooManyRulesError, flatten
from ggp.gdl.rules import Literal, Rule
from ggp.gdl.sentences import Sentence
from ggp.gdl.terms import Signature, Term, arguments, signature, substitute, to_kif, variables
from ggp.system.graphs import reachable

HINTS = (("base", 1), ("input", 2))  # they do not affect play, but some players build on them
KEYWORDS = (*gdl.QUERIES, *HINTS, gdl.TRUE, gdl.DOES, gdl.DISTINCT)
NOT_IN_BODIES = (gdl.INIT, gdl.NEXT, gdl.SEES, *HINTS)


def strict_kif(rules: list[Rule], sentences: list[Sentence], spelling: Mapping[str, str]) -> list[str]:
    """A line for each rule."""
    written = {word: own for word, own in spelling.items() if word not in dict(KEYWORDS)}
    return [to_kif(term, written) for term in strict_rules(rules, sentences, spelling)]


def strict_rules(rules: list[Rule], sentences: list[Sentence], spelling: Mapping[str, str]) -> list[Term]:
    """No `or` is left, each test follows what binds it, and no relation has two arities."""
    rules = sorted(rules + hint_rules(rules, sentences), key=lambda rule: rule.offset)
    names = _new_names(rules, spelling)

    def renamed(atom: Term) -> Term:
        name = names.get(signature(atom))
        return atom if name is None else (name, *arguments(atom)) if arguments(atom) else name

    written: list[Term] = []
    for rule in rules:
        body = [renamed(lit.atom) if lit.positive else ("not", renamed(lit.atom)) for lit in in_safe_order(rule.body)]
        written.append(("<=", renamed(rule.head), *body) if body else renamed(rule.head))
    for keyword, arity in filter(names.__contains__, NOT_IN_BODIES):
        atom = (keyword, *(f"?x{place}" for place in range(arity)))
        written.append(("<=", atom, renamed(atom)))
    return list(dict.fromkeys(map(_with_plain_variables, written)))


def _with_plain_variables(term: Term) -> Term:
    """Those that a translation made up have characters in their names that strict parsers refuse."""
    names = variables(term)
    free = (f"?v{number}" for number in itertools.count(1) if f"?v{number}" not in names)
    return substitute(term, {name: next(free) for name in names if " " in name or "'" in name})


def hint_rules(rules: list[Rule], sentences: list[Sentence]) -> list[Rule]:
    """The rules that only `base` and `input` need."""
    played, found = {rule.offset for rule in rules}, []
    for sentence in sentences:
        if sentence.head is not None and sentence.offset not in played:
            with contextlib.suppress(TooManyRulesError):
                found += flatten(sentence.head, sentence.body, sentence.offset)
    needed = reachable(HINTS, gdl.dependencies(found).__getitem__)
    return [rule for rule in found if rule.relation in needed]


def _new_names(rules: list[Rule], spelling: Mapping[str, str]) -> dict[Signature, str]:
    """For our own helper relations, for a name's further arities, and for keywords that a body reads."""
    read = {literal.relation for rule in rules for literal in rule.body}
    arities, names = dict(KEYWORDS), {}
    numbers = itertools.count(1)
    for relation in dict.fromkeys([*(rule.relation for rule in rules), *sorted(read)]):
        name, arity = relation
        if " " in name or arities.setdefault(name, arity) != arity or (relation in NOT_IN_BODIES and relation in read):
            options = (f"{name.partition(' ')[0]}_{number}" for number in numbers)
            names[relation] = next(option for option in options if option not in spelling)
    return names


def in_safe_order(body: tuple[Literal, ...]) -> Iterator[Literal]:
    """The author's order, but a negation or `distinct` waits until its variables have values."""
    bound: set[str] = set()
    waiting: list[tuple[Literal, list[str]]] = []
    for literal in body:
        if literal.binds:
            bound.update(variables(literal.atom))
            yield literal
        else:
            waiting.append((literal, variables(literal.atom)))
        yield from (test for test, names in waiting if bound.issuperset(names))
        waiting = [(test, names) for test, names in waiting if not bound.issuperset(names)]
