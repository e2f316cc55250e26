"""Terms as plain data: a symbol is a case-folded string, a compound a tuple of a name and arguments."""

import sys
from collections.abc import Iterator, Mapping
from typing import Any, TypeAlias

Term: TypeAlias = str | tuple[Any, ...]
Signature: TypeAlias = tuple[str, int]
TermPath: TypeAlias = tuple[int, ...]  # leads into a term, by the place of a part at each level
Bindings: TypeAlias = dict[str, Term]


def allow_deep_recursion() -> None:
    """Nested terms and long chains of rules need more frames than Python's default thousand."""
    sys.setrecursionlimit(max(sys.getrecursionlimit(), 12_000))


def fold(word: str) -> str:
    return sys.intern(word.casefold())


def is_variable(term: Term) -> bool:
    return isinstance(term, str) and term[0] == "?"


def signature(term: Term) -> Signature:
    return (term, 0) if isinstance(term, str) else (term[0], len(term) - 1)


def arguments(term: Term) -> tuple[Term, ...]:
    return () if isinstance(term, str) else term[1:]


def subterms(term: Term) -> Iterator[Term]:
    """The term and everything inside it, left to right."""
    stack = [term]
    while stack:
        current = stack.pop()
        yield current
        if not isinstance(current, str):
            stack.extend(current[:0:-1])


def symbol_paths(term: Term, path: TermPath = ()) -> Iterator[tuple[TermPath, str]]:
    if isinstance(term, str):
        yield path, term
    else:
        for place, part in enumerate(term):
            yield from symbol_paths(part, (*path, place))


def variables(*terms: Term) -> list[str]:
    """Each variable once, in order of appearance."""
    found, stack = {}, list(terms[::-1])
    while stack:
        if not isinstance(term := stack.pop(), str):
            stack += term[:0:-1]
        elif term[0] == "?":
            found[term] = True
    return list(found)


def depth(term: Term) -> int:
    return 0 if isinstance(term, str) else 1 + max([depth(argument) for argument in term])


def substitute(term: Term, bindings: Mapping[str, Term]) -> Term:
    if isinstance(term, str):
        return bindings.get(term, term)
    return tuple([substitute(part, bindings) for part in term])


def unify(left: Term, right: Term) -> Bindings | None:
    """The most general unifier, fully resolved, or None."""
    bindings: Bindings = {}
    pairs = [(left, right)]
    while pairs:
        a, b = pairs.pop()
        if bindings:
            a, b = substitute(a, bindings), substitute(b, bindings)
        if a == b:
            continue
        if not is_variable(a):
            a, b = b, a
        if isinstance(a, str) and is_variable(a):
            if not isinstance(b, str) and a in variables(b):
                return None
            bindings = {name: substitute(value, {a: b}) for name, value in bindings.items()}
            bindings[a] = b
        elif isinstance(a, str) or isinstance(b, str) or len(a) != len(b) or a[0] != b[0]:
            return None
        else:
            pairs.extend(zip(a[1:], b[1:], strict=True))
    return bindings


def can_match(left: Term, right: Term) -> bool:
    """Whether two terms from different rules have a common instance."""
    return unify(left, substitute(right, {name: name + " " for name in variables(right)})) is not None


def to_kif(term: Term, spelling: Mapping[str, str] | None = None) -> str:
    """KIF text with single spaces. It does not recurse, since a state may nest without bound."""
    spell = (spelling or {}).get
    pieces: list[str] = []
    stack: list[Term | None] = [term]
    while stack:
        current = stack.pop()
        if current is None:
            pieces.append(")")
        elif isinstance(current, str):
            pieces.append(" " + spell(current, current))
        elif tuple not in map(type, current):  # the common case, made quick
            pieces.append(f" ({' '.join(map(spell, current, current))})")
        else:
            pieces.append(" (" + spell(current[0], current[0]))
            stack.append(None)
            stack.extend(current[:0:-1])
    return "".join(pieces)[1:]
