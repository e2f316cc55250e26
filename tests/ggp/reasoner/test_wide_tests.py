"""A fixed test of many values at once is grounded as an automaton, and must mean the same."""

import itertools
import random

import pytest

import ggp
from ggp.gdl.checks import read_sheet
from ggp.reasoner.grounding.automata import with_wide_tests_stepwise
from ggp.reasoner.grounding.domains import Domains

NAMES = [f"?{name}" for name in "abcdefg"]
ALL, EACH = " ".join(NAMES), " ".join(f"(digit {name})" for name in NAMES)
DIFFER = " ".join(f"(distinct {a} {b})" for a, b in itertools.combinations(NAMES, 2))
TESTS = {
    "in pairs": (DIFFER, ""),
    "by a rule": (f"(differ {ALL})", f"(<= (differ {ALL}) {EACH} {DIFFER})"),
    "negated, with constants and repeats in heads": (
        f"(not (odd {ALL}))",
        """(<= (odd ?a ?a ?c ?d ?e ?f ?g) (digit ?a) (digit ?c) (digit ?d) (digit ?e) (digit ?f) (digit ?g))
        (<= (odd ?a ?b 3 ?d ?e ?f ?g) (digit ?a) (digit ?b) (digit ?d) (digit ?e) (below ?f ?g))
        (<= (odd ?a ?b ?c ?d ?e ?f ?g) (digit ?a) (digit ?b) (digit ?f) (digit ?g) (digit ?c) (below ?d ?e)
            (not (below ?a ?c)))""",
    ),
}


@pytest.mark.parametrize("kind", TESTS)
def test_the_circuit_agrees_with_the_interpreter(kind):
    test, helpers = TESTS[kind]
    rules = f"""(role p) {" ".join(f"(digit {n}) (after {n} {n + 1})" for n in range(7))} {helpers}
    (<= (below ?a ?b) (after ?a ?b) (digit ?b)) (<= (below ?a ?c) (after ?a ?b) (below ?b ?c)) (row x) (row y)
    (<= (legal p (put ?r ?n ?d)) (row ?r) (digit ?n) (digit ?d)) (<= (next (at ?r ?n ?d)) (does p (put ?r ?n ?d)))
    (<= (good ?r) {" ".join(f"(true (at ?r {n} {name}))" for n, name in enumerate(NAMES))} {test}
        (not (true (at y 0 ?g))))
    (<= terminal (good x)) (goal p 0) (<= (next (at ?r ?n ?d)) (true (at ?r ?n ?d)))"""
    plain = read_sheet(rules).rules
    assert with_wide_tests_stepwise(plain, Domains(plain)) is not plain
    games, rng, answers = [ggp.loads(rules, engine) for engine in ("interpreter", "circuit")], random.Random(0), set()
    for _ in range(150):  # some places get two digits, and some get none
        places = [*enumerate(rng.sample(range(7), 7)), *((rng.randrange(7), rng.randrange(7)) for _ in range(2))]
        own = [f"(at x {n} {d})" for n, d in rng.sample(places, 8)] + [f"(at y 0 {rng.randrange(7)})"]
        answers.add(tuple(bool(game.start(0, game.state(own)).view().ended[0]) for game in games))
    assert games[1].start().has_circuit
    assert answers == {(True, True), (False, False)}
