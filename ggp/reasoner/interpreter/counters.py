"""Turns computed relations into tables that are shown to suffice, for the circuit and for plain GDL."""

import itertools
import math
from dataclasses import replace
from functools import lru_cache

from ggp.gdl.places import ANY_SYMBOL, filled
from ggp.gdl.rules import Rule
from ggp.gdl.sheet import Sheet
from ggp.gdl.terms import Term
from ggp.reasoner.interpreter.doubt import ANY_MOVE, Doubtful, DoubtfulRules
from ggp.reasoner.interpreter.engine import Interpreter

MAX_WORK = 400_000  # facts and moves, over all steps
STEP_WORK = 20  # what a step counts for by itself
MAX_APART = 300  # states; after these, all of one step are followed as one
MAX_CASES = 5_000  # joint moves that are followed one by one


@lru_cache(maxsize=2)
def tabulated(sheet: Sheet) -> Sheet:
    """Raises RulesError."""
    if not sheet.computed:
        return sheet
    written, rows = {rule.head for rule in sheet.rules}, []
    for call in sorted(_AllMatches(sheet).calls(), key=str):
        own = sheet.computed[call[0]]
        if (result := own.function(tuple(call[1:]))) is not None and (*call, result) not in written:
            rows.append(Rule((*call, result), (), own.offset))
    return replace(sheet, rules=sheet.rules + rows, computed={})


class _AllMatches:
    """Follows all matches at once, until they have surely ended or nothing new can happen."""

    def __init__(self, sheet: Sheet) -> None:
        askers = [
            Rule((name, *rule.head[1:]), *rule[1:]) for name, own in sheet.computed.items() for rule in own.askers
        ]
        self._sheet, self._rules, self._work = sheet, DoubtfulRules(sheet, askers), 0
        self._harmless: set[Term] = set()  # facts that were not found to end the match

    def calls(self) -> set[Term]:
        """Each computed relation's name with all inputs that it can be asked about."""
        rules, initial = self._rules, Interpreter(self._sheet).initial
        layer, seen, calls = {Doubtful(initial, initial)}, set[Doubtful](), set[Term]()
        branching, is_apart = 1, True
        while layer:
            seen |= layer
            going_on, following = [], set[Doubtful]()
            for state in layer:
                calls.update(answers := rules.answers(state))
                self._spend(STEP_WORK + len(state.maybe) + len(answers) // 4)
                going_on += [] if rules.surely_ends(state) else [state]
            is_apart &= len(seen) + len(going_on) * branching < MAX_APART
            for state in map(
                self._without_last_values, going_on if is_apart or not going_on else [Doubtful.among(going_on)]
            ):
                legal = [rules.legal(state, role).maybe for role in range(len(self._sheet.roles))]
                branching = max(branching, cases := math.prod(map(len, legal)))
                self._spend(min(cases, MAX_CASES))
                joint = itertools.product(*legal) if cases <= MAX_CASES else [[ANY_MOVE] * len(legal)]
                if is_apart:
                    following.update(rules.next(state, moves) for moves in joint)
                elif cases:
                    following.add(rules.next_in_any(state, joint))
            layer = following - seen
        return calls

    def _without_last_values(self, state: Doubtful) -> Doubtful:
        """No step follows a value of a counter that ends the match."""
        last = set[Term]()
        for fact in state.maybe - state.sure - self._harmless:
            if any((ANY_SYMBOL, 0) in self._sheet.vocabulary.at(place) for place, _ in filled(fact)):
                self._spend(len(state.maybe) // 100)
                if self._rules.surely_ends(Doubtful(state.sure | {fact}, state.maybe)):
                    last.add(fact)
        self._harmless |= state.maybe - state.sure - last
        return Doubtful(state.sure, state.maybe - last) if last else state

    def _spend(self, work: int) -> None:
        self._work += work
        if self._work > MAX_WORK:
            name, own = next(iter(self._sheet.computed.items()))
            message = f"'{name.split()[0]}' belongs to a counter for which no table is shown to suffice"
            raise self._sheet.source.error(own.offset, f"{message}; end the match by a count of its steps")
