"""Slips that show in play: rules that never fire, facts that are not kept, counters that run out, and odd goals."""

import time
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import takewhile

from ggp.checker.slips.exploring import Ply, Survey
from ggp.checker.slips.slip import Rank, Slip, shown
from ggp.checker.slips.writing import successor_pairs
from ggp.gdl import rules as gdl
from ggp.gdl.goals import score
from ggp.gdl.rules import Rule
from ggp.gdl.sheet import Sheet
from ggp.gdl.terms import Term, arguments, is_variable, signature, unify
from ggp.reasoner.interpreter.engine import Interpreter
from ggp.why.questions import Questions

ENOUGH_MATCHES = 100
MAX_IDLE_RULES = 5  # that are named; one cause often idles many


def unfired(sheet: Sheet, plies: Iterable[Ply], dead: Collection[int] = (), *, is_complete: bool = False) -> list[Rule]:
    """A goal counts only in a terminal state, and what depends on moves only where there are some."""
    changing, on_moves = gdl.dependents(sheet.rules, gdl.TRUE, gdl.DOES), gdl.dependents(sheet.rules, gdl.DOES)
    idle = [rule for rule in sheet.rules if rule.body and rule.offset not in dead and rule.relation in changing]
    questions, asked = None, 0
    for number, ply in enumerate(plies):
        if not idle:
            break
        if questions is None or (len(idle) < asked and number & number - 1 == 0 and number > 8):  # fewer are quicker
            questions, asked = Questions(sheet, [Rule(str(rule.offset), rule.body) for rule in idle]), len(idle)
        fired = questions.answers(ply.facts, ply.moves)
        idle = [
            rule
            for rule in idle
            if str(rule.offset) not in fired
            or (ply.moves is None and any(own.relation in on_moves for own in rule.body))
            or (ply.moves is not None and rule.relation == gdl.GOAL and not is_complete)
        ]
    return idle


def idle_rules(sheet: Sheet, found: Survey, dead: set[int], deadline: float) -> Iterator[Slip]:
    plies = takewhile(lambda _: time.monotonic() <= deadline, found.plies)
    idle = unfired(sheet, plies, dead, is_complete=found.is_complete)
    if time.monotonic() > deadline:
        return
    offsets = {rule.offset for rule in idle} | dead
    fired_reads = (
        own.atom[1]
        for rule in sheet.rules
        if rule.offset not in offsets
        for own in rule.body
        if own.relation == gdl.TRUE
    )
    unkept = _unkept_facts(sheet) - set(map(signature, fired_reads))
    for rule in list({rule.offset: rule for rule in idle}.values())[:MAX_IDLE_RULES]:
        lost = [
            own.atom[1]
            for own in rule.body
            if own.binds and own.relation == gdl.TRUE and signature(own.atom[1]) in unkept
        ]
        cause = f"; it reads {shown(sheet, lost[0])}, which no rule keeps from one step to the next" if lost else ""
        if found.is_complete:
            yield Slip(
                rule.offset,
                f"this rule never fires, in any state of the game{cause}",
                Rank.CERTAIN if lost else Rank.LIKELY,
            )
        elif lost and len(found.matches) >= ENOUGH_MATCHES and len(rule.body) > 1:
            yield Slip(rule.offset, f"this rule never fired in {len(found.matches)} random matches{cause}", Rank.LIKELY)


def _unkept_facts(sheet: Sheet) -> set[tuple[str, int]]:
    """The names of facts that carry a value, and that no `next` rule of their own name reads."""
    made = [rule for rule in sheet.rules if rule.relation in (gdl.INIT, gdl.NEXT)]
    if any(is_variable(rule.head[1]) for rule in made):
        return set()
    simple = {gdl.DOES, gdl.DISTINCT} | (
        {rule.relation for rule in sheet.rules} - gdl.dependents(sheet.rules, gdl.TRUE)
    )
    kept = {signature(rule.head[1]) for rule in made if any(own.relation not in simple for own in rule.body)}
    return {shape for rule in made if (shape := signature(rule.head[1]))[1] and shape not in kept}


def spent_counters(sheet: Sheet, found: Survey, engine: Interpreter) -> Iterator[Slip]:
    """A fact that is counted up in every step vanishes at the end of its table, and the match goes on without it."""
    relations = gdl.by_relation(sheet.rules)
    for rule in relations.get(gdl.NEXT, ()):
        reads = [
            own.atom[1]
            for own in rule.body
            if own.relation == gdl.TRUE and signature(own.atom[1]) == signature(rule.head[1])
        ]
        tables = [own.relation for own in rule.body if own.binds and successor_pairs(relations.get(own.relation, []))]
        if len(rule.body) != 2 or len(reads) != 1 or len(tables) != 1 or len(arguments(reads[0])) != 1:
            continue
        values = {part for row in relations[tables[0]] for part in arguments(row.head)}
        last = {
            (reads[0][0], value)
            for value in values
            if sum(value in arguments(row.head) for row in relations[tables[0]]) == 1
        }
        for facts, moves, _ in found.plies:
            if not moves or not (spent := last & facts):
                continue
            following = engine.next(facts, moves)
            if not engine.is_terminal(following) and not any(unify(reads[0], fact) for fact in following):
                message = (
                    f"{shown(sheet, min(spent))} has no successor in this table, so the counter is lost in mid-match"
                )
                yield Slip(relations[tables[0]][-1].offset, message, Rank.LIKELY)
                break


def odd_outcomes(sheet: Sheet, found: Survey, engine: Interpreter) -> Iterator[Slip]:
    if not (found.is_complete or len(found.matches) >= ENOUGH_MATCHES):
        return
    ends = {ply.facts for ply in found.plies if ply.moves is None}
    outcomes = {tuple(score(engine.goals(facts, role)) for role in sheet.players) for facts in ends}
    place = sheet.place(gdl.GOAL, sheet.roles[sheet.players[0]]) if sheet.players else 0
    sums = Counter(map(sum, outcomes))
    could_differ = len(sheet.vocabulary.at((gdl.GOAL, 1))) > len(sheet.roles)
    if len(outcomes) == 1 and could_differ and (found.is_complete or len(sheet.players) > 1):
        scope, rank = (
            ("every match", Rank.LIKELY)
            if found.is_complete
            else (f"each of {len(found.matches)} random matches", Rank.POSSIBLE)
        )
        yield Slip(place, f"{scope} ends with the same goals, {_goals(sheet, *outcomes)}", rank)
    elif len(sheet.players) == 2 and len(sums) == 2 and sums[100] >= 2 and len(outcomes) == sums[100] + 1:
        odd = next(outcome for outcome in outcomes if sum(outcome) != 100)
        if any(odd):  # that both lose is a usual way to discourage draws
            yield Slip(place, f"the goals add up to 100 in every outcome but one, {_goals(sheet, odd)}", Rank.POSSIBLE)


def _goals(sheet: Sheet, outcome: tuple[float, ...]) -> str:
    names: list[Term] = [sheet.roles[role] for role in sheet.players]
    return ", ".join(f"{shown(sheet, name)} {goal}" for name, goal in zip(names, outcome, strict=True))
