"""Puts the values of an argument in order, as the rules do or as their names do."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator

from ggp.gdl.sheet import Sheet
from ggp.gdl.terms import Signature, Term, arguments, subterms

MAX_SIDE = 32
Axis = tuple[Term, ...]


def rank_of(word: Term) -> tuple[str, int] | None:
    """The series that a name such as 7, c7 or g belongs to, and its place in it."""
    if not isinstance(word, str):
        return None
    if numbered := re.fullmatch(r"(\D*)([0-9]{1,4})", word):
        return numbered[1], int(numbered[2])
    return (" ", ord(word)) if len(word) == 1 and word.isalpha() else None


class Axes:
    def __init__(self, sheet: Sheet) -> None:
        self._roles = set(sheet.roles)
        self._named = {rank_of(word): word for rule in sheet.rules for word in subterms(rule.head)}
        tables: defaultdict[Signature, list[tuple[Term, ...]]] = defaultdict(list)
        for rule in sheet.rules:
            if not rule.body and rule.relation[1] == 2:
                tables[rule.relation].append(arguments(rule.head))
        self._chains = [chain for pairs in tables.values() for chain in runs(pairs)]
        self._known: dict[frozenset[Term], Axis | None] = {}

    def ordered(self, values: Collection[Term]) -> Axis | None:
        """The values in order, with those that lie between them. None if they are no coordinates."""
        values = frozenset(values)
        if values not in self._known:
            is_possible = 2 <= len(values) <= MAX_SIDE and not values & self._roles
            self._known[values] = self._ordered(values) if is_possible else None
        return self._known[values]

    def _ordered(self, values: frozenset[Term]) -> Axis | None:
        by_name, by_rules = self._by_name(values), []
        for chain in self._chains:
            if values <= chain.keys():
                places = [chain[value] for value in values]
                by_rules.append(tuple(chain)[min(places) : max(places) + 1])
        longest = min(MAX_SIDE, 2 * len(values))
        by_rules = [axis for axis in by_rules if len(axis) <= longest]
        if by_name and len(by_name) <= longest and (not by_rules or {by_name, by_name[::-1]} & set(by_rules)):
            return by_name
        return by_rules[0] if by_rules else None

    def _by_name(self, values: frozenset[Term]) -> Axis | None:
        ranks = {rank: value for value in values if (rank := rank_of(value))}
        if len(ranks) < len(values) or min(ranks)[0] != max(ranks)[0]:
            return None
        (series, low), (_, high) = min(ranks), max(ranks)
        words = [ranks.get((series, place)) or self._named.get((series, place)) for place in range(low, high + 1)]
        return tuple(word for word in words if word) if all(words) else None


def runs(pairs: list[tuple[Term, ...]]) -> Iterator[dict[Term, int]]:
    """If the pairs are a table of successors, each of its runs, with every value's place in it. A ring is no run."""
    following = {pair[0]: pair[1] for pair in pairs}
    followers = set(following.values())
    if len(pairs) == len(following) == len(followers):
        for value in (first for first in following if first not in followers):
            chain = {value: 0}
            while value in following:
                chain[value := following[value]] = len(chain)
            yield chain
