"""Writes rules in the infix syntax."""

import re

from ggp.gdl.syntax.infix_grammar import NAME
from ggp.gdl.terms import Term, is_variable, variables


def to_infix(rule: Term) -> str:
    """`rule` is a fact, or `<=` with a head and conditions of which some may be under `not`."""
    names = variables(rule)
    plain = {name: name[1:].capitalize() for name in names if re.fullmatch(r"\?[a-z][a-z0-9_]*", name)}
    plain |= {name: f"_{number}" for number, name in enumerate(names) if name not in plain}

    def word(symbol: str) -> str:
        if is_variable(symbol):
            return plain[symbol]
        if re.fullmatch(NAME, symbol) and not re.match(r"_|//|/\*|not$", symbol) and not symbol[0].isupper():
            return symbol
        return f"'{symbol}'" if '"' in symbol else f'"{symbol}"'

    def term(part: Term) -> str:
        return word(part) if isinstance(part, str) else f"{word(part[0])}({','.join(map(term, part[1:]))})"

    if isinstance(rule, str) or rule[0] != "<=":
        return term(rule)
    body = (f"~{term(part[1])}" if not isinstance(part, str) and part[0] == "not" else term(part) for part in rule[2:])
    return f"{term(rule[1])} :- {' & '.join(body)}"
