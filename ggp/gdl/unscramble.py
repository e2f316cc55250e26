"""Finds `sees` and `random` again after a manager has scrambled those keywords along with the game's own words."""

import re

from ggp.gdl import rules as gdl
from ggp.gdl.rules import Rule
from ggp.gdl.sentences import literals
from ggp.gdl.sheet import Sheet
from ggp.gdl.syntax.kif import WORD
from ggp.gdl.terms import Term, arguments, fold, is_variable


def scrambled_sees(sheet: Sheet) -> str | None:
    """The one relation, if any, that nothing reads, that is about a role, and that depends on moves."""
    if any(rule.relation == gdl.SEES for rule in sheet.rules):
        return None
    rules = [Rule(sentence.head, tuple(literals(sentence.body))) for sentence in sheet.sentences if sentence.head]
    read = {literal.relation for rule in rules for literal in rule.body}
    unread = gdl.dependents(rules, gdl.DOES) - read - {gdl.DOES, *gdl.QUERIES}
    for rule in rules:
        parts = arguments(rule.head)
        if len(parts) != 2 or not (is_variable(parts[0]) or parts[0] in sheet.roles):
            unread.discard(rule.relation)
    return unread.pop()[0] if len(unread) == 1 else None


def with_sees_restored(text: str, scrambled: str) -> str:
    def restore(word: re.Match[str]) -> str:
        return "sees" if fold(word[0]) == scrambled else word[0]

    return WORD.sub(restore, text)


def scrambled_chance(sheet: Sheet, own_role: Term) -> int | None:
    """The one other role, if any, whose goal never varies. Only for a sheet in which `sees` was scrambled.

    Every manager that scrambles `random` scrambles `sees` too, so elsewhere such a role is a player like any other.
    """
    goals = [rule.head for rule in sheet.rules if rule.relation == gdl.GOAL]
    indifferent = []
    for number, role in enumerate(sheet.roles):
        values = {head[2] for head in goals if head[1] == role or is_variable(head[1])}
        if role != own_role and len(values) <= 1 and not any(map(is_variable, values)):
            indifferent.append(number)
    return indifferent[0] if len(indifferent) == 1 else None
