"""`mastermind advise` and `mastermind guess`."""

import itertools
import json
import random
import re
from collections import defaultdict
from functools import cache

import pytest
from pseudo_terminal import at_terminal
from support import plain_score, run, run_json

from agent.mastermind.advice import advise
from agent.mastermind.codes import Space
from agent.mastermind.contradictions import smallest_contradiction
from agent.mastermind.review import review

BULLS_AND_COWS = Space(4, 10, False, "0123456789")
plain_score = cache(plain_score)


def all_codes(space):
    if space.repeats:
        return ["".join(code) for code in itertools.product(space.symbols, repeat=space.pegs)]
    return ["".join(code) for code in itertools.permutations(space.symbols, space.pegs)]


def fitting(codes, history):
    return tuple(code for code in codes if all(plain_score(guess, code) == score for guess, score in history))


def random_history(codes, rng, length):
    secret = rng.choice(codes)
    return [(guess, plain_score(guess, secret)) for guess in rng.choices(codes, k=length) if guess != secret]


def numbered(space, history):
    return [(space.parse_code(guess), score) for guess, score in history]


def test_the_codes_left_are_those_of_a_plain_enumeration():
    rng, spaces = random.Random(0), [Space(), Space(4, 6, False), Space(3, 8, symbols="RGBYOPWK"), Space(5, 4)]
    codes = {space: all_codes(space) for space in spaces}
    for space in spaces * 50:
        history = random_history(codes[space], rng, rng.randint(2, 4))
        assert advise(space, numbered(space, history)).codes == len(fitting(codes[space], history))


LARGER = [pytest.param(space, marks=pytest.mark.slow) for space in (Space(3, 4), Space(3, 5, False))]


@pytest.mark.parametrize("space", [Space(2, 5), Space(3, 3), Space(4, 2), Space(3, 4, False), Space(1, 5), *LARGER])
def test_advice_agrees_with_a_plain_exhaustive_search(space):
    codes, rng = all_codes(space), random.Random(1)

    def after(guess, left, guesses):
        parts = defaultdict(list)
        for code in left:
            parts[plain_score(guess, code)].append(code)
        if len(parts) == 1 and guess not in left:
            return float("inf")
        return len(left) + sum(least(tuple(part), guesses - 1) for part in parts.values() if part != [guess])

    @cache
    def least(left, guesses):
        if guesses <= 0:
            return float("inf")
        return 1 if len(left) == 1 else min(after(guess, left, guesses) for guess in codes)

    for length in [0, *[1] * 8, 2, 2, 2]:
        history = random_history(codes, rng, length)
        advice, left = advise(space, numbered(space, history)), fitting(codes, history)
        assert advice.is_proven
        assert advice.total == least(left, 6) == after(space.text(advice.guess), left, advice.worst)
        assert least(left, advice.worst - 1) > advice.total


def test_after_any_first_guess_the_advice_is_proven():
    space, totals = Space(), {}
    for first in ("6666", "2522", "4343", "5163", "3653"):
        guess = space.parse_code(first)
        scores = {plain_score(first, code) for code in all_codes(space)} - {40}
        advices = [advise(space, [(guess, score)]) for score in scores]
        assert all(advice.is_proven for advice in advices)
        totals[first] = len(space) + sum(advice.total for advice in advices)
    assert (min(totals, key=totals.get), totals["3653"]) == ("3653", 5625)


@pytest.mark.parametrize("space", [Space(), BULLS_AND_COWS, Space(5, 8)])
@pytest.mark.slow
def test_following_the_advice_keeps_its_promise(space):
    rng = random.Random(2)
    for _ in range(3):
        secret, history = int(rng.choice(space.codes)), []
        if space == BULLS_AND_COWS:
            history = [(space.parse_code("9471"), space.score(space.parse_code("9471"), secret))]
        limit = 99
        while not history or history[-1][0] != secret:
            advice = advise(space, history)
            assert len(history) + advice.worst <= limit
            limit = len(history) + advice.worst
            history.append((advice.guess, space.score(advice.guess, secret)))
        assert len(history) <= limit


@pytest.mark.slow
def test_the_book_serves_any_first_guess_in_bulls_and_cows():
    guess = BULLS_AND_COWS.parse_code("9471")
    scores = {plain_score("9471", code) for code in all_codes(BULLS_AND_COWS)} - {40}
    assert 5_040 + sum(advise(BULLS_AND_COWS, [(guess, score)]).total for score in scores) == 26_274


@pytest.mark.slow
def test_large_games_get_advice_with_no_claim_of_proof():
    (searched,) = run_json("mastermind", "advise", "--pegs", 7, "--colors", 8, "1122334=21", "5566778=3", "1357246=12")
    assert (searched["proven"], searched["expected"] < searched["worst"] < 9) == (False, True)
    (estimated,) = run_json("mastermind", "advise", "--pegs", 6, "--colors", 9, "112233=1")
    assert (estimated["proven"], estimated["worst"], 4 < estimated["expected"] < 7) == (False, None, True)


@pytest.mark.slow
def test_the_command():
    (advice,) = run_json("mastermind", "advise", "1122=11", "3344=1")
    assert (advice["remaining"], advice["proven"]) == (52, True)
    (coloured,) = run_json("mastermind", "advise", "--symbols", "RGBYOP", "rrgg=BW", "B B Y Y=0", "1")
    assert coloured == advice | {"guess": advice["guess"].translate(str.maketrans("123456", "RGBYOP"))}
    lines = run("mastermind", "advise", "-", stdin="1122=11\n3344=1\n1256=11\n2246=22\n").stdout.splitlines()
    assert lines[:2] == ["1 code remains: 2426", "Best guess: 2426"]
    assert "has been found" in run("mastermind", "advise", "1122=40").stdout


def test_a_contradiction_is_named():
    result = run("mastermind", "advise", "1122=0", "3344=1", "1111=10", "5566=11", "--json", status=1)
    assert json.loads(result.stdout) == {"guess": None, "remaining": 0, "contradiction": [1, 3]}
    assert result.stderr.splitlines()[1:] == ["  guess 1: 1122 scored 0", "  guess 3: 1111 scored 10"]


def test_no_smaller_set_of_scores_is_a_contradiction():
    space, rng = Space(3, 5), random.Random(3)
    codes, sizes = all_codes(space), set()
    for _ in range(60):
        history = random_history(codes, rng, 5) + random_history(codes, rng, 1)
        rng.shuffle(history)
        if not fitting(codes, history):
            named = [history[place] for place in smallest_contradiction(space, numbered(space, history))]
            assert not fitting(codes, named)
            assert all(fitting(codes, fewer) for fewer in itertools.combinations(history, len(named) - 1))
            sizes.add(len(named))
    assert sizes >= {2, 3}


@pytest.mark.slow
def test_a_game_is_followed_turn_by_turn():
    with at_terminal("mastermind", "advise", "--symbols", "rgbyop", NO_COLOR="1") as person:
        person.answer("Guess 1 [", "RRGG")
        person.answer("score for this guess: ", "1b")
        assert "B may mean" in person.answer("score for this guess: ", "0")
        assert "256 codes remain" in person.answer("Guess 2 [", "rrrr=1 0")
        assert "These 2 scores cannot all be true" in person.answer("Correct a score", "rrgg=1 1")
        person.answer("Guess 3 [", "undo")
        assert "208 codes remain" in person.answer("Guess 2 [", "rrg")
        assert "not a guess" in person.answer("Guess 2 [", "")
        person.answer("score for this guess: ", "undo")
        person.answer("Guess 2 [", "gygp")
        person.answer("score for this guess: ", "BBBB")
        assert person.finish().endswith("The code is gygp, and it has been found.\n")


@pytest.mark.slow
def test_the_person_guesses():
    result = run("mastermind", "guess", "--secret", 2426, stdin="1111\n?\n777\n2246\n2426\n")
    assert re.findall(r"scores (\d+)", result.stdout) == ["0", "22", "40"]
    assert "Hint: 625 codes remain. Try " in result.stdout
    assert "'777' is not 4 digits" in result.stderr
    assert "You got it in 3 guesses." in result.stdout
    assert re.search(r"1\. 1111 +0 +1,296 +625 +512\.0 +1123 +185\.3 +0\.5\d", result.stdout)


@pytest.mark.slow
def test_a_seed_picks_the_secret_and_quitting_shows_it():
    first, again, other = (run("mastermind", "guess", "--seed", seed, stdin="quit\n").stdout for seed in (1, 1, 2))
    assert first == again != other
    assert re.search(r"It was [1-6]{4}\.\n$", first)


def test_a_guess_as_good_as_the_best_costs_nothing():
    space = Space()
    (verdict,) = review(space, numbered(space, [("6546", 1)]))
    assert (verdict.cost, verdict.best) == (0, verdict.guess)
