"""Games of one role: each searcher against plain recursion, and all together on puzzles that defeat random play."""

import contextlib
import itertools
import random
import threading
from functools import cache

import numpy as np
import pencil_puzzles
import pytest
from pencil_puzzles import WON, facts, grid, listed, step_limit
from support import budget, means, play, published, run, scrambled

import agent
import ggp
from agent.api.coaching import answer
from agent.player import Agent
from agent.search.puzzles.distances import distances
from agent.search.puzzles.nrpa import nested_rollouts
from agent.search.puzzles.planning import Planning, moves_commute
from agent.search.puzzles.progress import Progress
from agent.search.puzzles.search import PuzzleSearch
from agent.worlds.position import known_position
from ggp.budget import OutOfBudgetError
from ggp.errors import TooLargeError
from ggp.web.coach import Consultation

pytestmark = pytest.mark.usefixtures("kernels")


def random_puzzle(seed):
    """Moves with conditions and effects. In every other one they only place things, and in half of those commute."""
    rng, places = random.Random(seed), seed % 2

    def some(count, signs=("{}", "(not {})")):
        return " ".join(rng.choice(signs).format(f"(true (f {n}))") for n in rng.sample(range(7), count))

    rules = "(role p) (<= (next (f ?n)) (true (f ?n)) (not (cleared ?n))) (<= (cleared none) (does p none))"
    for move in range(7):
        condition = some(rng.randint(0, 1), ["(not {})"] + ["{}"] * (not places))
        condition = f"(not (true (f {6 - move})))" if seed % 4 == 1 else condition
        rules += f"(<= (legal p (m {move})) (not (true (f {move}))) {condition})"
        rules += f"(<= (next (f {move})) (does p (m {move})))"
        if not places:
            rules += f"(<= (cleared {rng.randrange(7)}) (does p (m {move})) {some(1)})"
    if not places:  # a fact that takes turns gives the circuit two phases
        rules += f"(<= (next odd) (not (true odd))) (<= (cleared 0) (true odd) (does p ?m) {some(1)})"
    rules += "".join(f"(<= (goal p {goal}) {some(goal // 30 + 1)})" for goal in (20, 50, 80, 100))
    return (
        rules
        + pencil_puzzles.STUCK
        + step_limit(rng.randint(3, 6))
        + f"(<= terminal {some(3, ['{}'])})" * (seed % 3 == 0)
    )


def best_goal(game):
    @cache
    def value(state):
        if game.is_terminal(state):
            return game.goal(state, "p")
        return max(value(game.next(state, [move])) for move in game.legal(state, "p"))

    return value(game.initial_state)


def goal_of(game, start, moves):
    state = game.initial_state
    for move in moves:
        assert not game.is_terminal(state)
        state = game.next(state, [start.move_text(move)])
    assert game.is_terminal(state)
    return game.goal(state, game.roles[0])


def searched(start, make, work=3_000_000):
    progress = Progress(start, 0)
    with contextlib.suppress(OutOfBudgetError):
        for _ in make(progress, budget(work)):
            if progress.is_settled:
                break
    return progress


def planned(method):
    return lambda progress, work: method(Planning(progress, 1 << 27, work, 0))


@pytest.mark.parametrize("seed", [*range(4), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(4, 24))])
def test_no_searcher_claims_what_is_not_so(seed):
    rules = random_puzzle(seed)
    plain, start = ggp.loads(rules, "interpreter"), ggp.loads(rules, "circuit").start(0)
    best = best_goal(plain)
    searchers = planned(Planning.by_sets), planned(Planning.by_tight_sets), nested_rollouts
    for make in searchers:
        found = searched(start, make, 100_000)
        assert found.bound >= best
        assert found.bound == best or make is not searchers[0] or seed % 4 != 1 or seed % 3 == 0
        assert not found.line.moves or goal_of(plain, start, found.line.moves) == found.line.goal
    assert found.line.goal == best  # so small a game has no secrets from rollouts
    found = searched(start, planned(Planning.by_steps))
    assert found.bound == best == (goal_of(plain, start, found.line.moves) if best else 0)


def test_no_set_is_no_proof_where_the_order_matters():
    """The key must be taken before the door is opened, which is against the order of the moves."""
    game = ggp.loads(
        f"""(role p) (legal p b_key) (legal p c_wait) (<= (legal p a_door) (true key)) (<= (next ?f) (true ?f))
        (<= (next key) (does p b_key)) (<= (next open) (does p a_door)) (<= won (true open)) {WON}""",
        "circuit",
    )
    found = searched(game.start(0), planned(Planning.by_sets))
    assert (found.line.moves, found.bound) == ((), 100)


def test_moves_commute_where_they_place_things():
    puzzles = pencil_puzzles.futoshiki(4), pencil_puzzles.binary_grid(4)
    assert [moves_commute(ggp.loads(rules, "circuit").start(0), budget()) for rules in puzzles] == [True, False]


def sliding_tiles(tiles, steps):
    sides = [(*a, *b) for a in grid(4) for b in grid(4) if abs(a[0] - b[0]) + abs(a[1] - b[1]) == 1]
    return f"""(role p) {facts("side", sides)} {step_limit(steps)} {WON}
    {facts("at", [(*place, tile) for place, tile in zip(grid(4), tiles, strict=True)], "(init {})")}
    (<= (legal p (slide ?x ?y)) (true (at ?u ?v 0)) (side ?x ?y ?u ?v)) (<= (next (at ?x ?y 0)) (does p (slide ?x ?y)))
    (<= (next (at ?u ?v ?t)) (does p (slide ?x ?y)) (true (at ?u ?v 0)) (true (at ?x ?y ?t)))
    (<= (next (at ?x ?y ?t)) (true (at ?x ?y ?t)) (distinct ?t 0) (not (does p (slide ?x ?y))))
    (<= won {facts("at", [(*place, tile) for tile, place in enumerate(grid(4))], "(true {})")})"""


def test_the_rules_of_the_fifteen_puzzle_give_the_manhattan_distance_and_a_short_line():
    """It is the first of Korf's hundred, whose shortest line has 57 moves."""
    game = ggp.loads(sliding_tiles([14, 13, 15, 7, 11, 12, 9, 5, 6, 0, 2, 1, 4, 8, 10, 3], 75), "circuit")
    found = distances(start := game.start(0), budget())
    tiles = [
        (bit, *map(int, own.facts[0][1:]))
        for bit, own in start.layout.features.items()
        if not own.kind and own.facts[0][0] == "at"
    ]
    assert len(tiles) == 256
    assert all(found[bit] == abs(x - tile // 4) + abs(y - tile % 4) for bit, x, y, tile in tiles if tile)
    assert play(game, {"p": Agent}, playouts=3_000_000)[0] == {"p": 100}


@pytest.mark.parametrize("name", ["hanoi", "eightPuzzle", "knightsTour", "maze", "queens08lg", "queens08ug"])
def test_small_puzzles_are_solved(name):
    game = ggp.load(published(name))
    assert list(play(game, {game.roles[0]: Agent}, playouts=30_000_000)[0].values()) == [100]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["sudoku", "sudokuGrade6H", "hidato37", "queens16ug", "knightsTourLarge"])
def test_hard_puzzles_are_solved_in_scrambled_rules(name):
    game = ggp.loads(scrambled(ggp.load(published(name), "interpreter")), "circuit")
    assert list(play(game, {game.roles[0]: Agent}, playouts=15_000_000)[0].values()) == [100]


@pytest.mark.slow
@pytest.mark.parametrize("kind", pencil_puzzles.KINDS)
def test_kinds_that_are_not_published_are_solved(kind):
    assert play(ggp.loads(kind(), "circuit"), {"p": Agent}, playouts=15_000_000)[0] == {"p": 100}


@pytest.mark.slow
def test_the_published_nonogram_has_no_solution_until_its_slip_is_mended():
    """Its eighth column asks for a first group of both 1 and 4 squares."""
    rules = published("nonogram_10x10_1").read_text()
    solutions = [agent.solve(ggp.loads(own), 200) for own in (rules, rules.replace("(col 8 1 4)", "(col 8 2 4)"))]
    assert [(found.values["robot"], found.guarantee) for found in solutions] == [(0, "exact"), (100, "exact")]


def test_a_latin_square_with_no_solution_is_proven_so():
    """Its signs go round in a ring."""
    rules = pencil_puzzles.futoshiki(5) + "(less 0 0 0 1) (less 0 1 1 1) (less 1 1 1 0) (less 1 0 0 0)"
    assert searched(ggp.loads(rules, "circuit").start(0), planned(Planning.by_sets)).bound == 0


@cache
def lock(digits=12):
    """Only one string of digits wins, and the rules hide which. One may give up at any time."""
    return ggp.loads(
        f"""(role p) {listed("digit", range(10))} {step_limit(digits)} (legal p quit) (<= (legal p (say ?d)) (digit ?d))
        (<= (next (said ?n ?d)) (true (step ?n)) (does p (say ?d))) (<= (next (said ?n ?d)) (true (said ?n ?d)))
        (<= (next over) (does p quit)) (<= terminal (true over))
        (<= wrong (tick ?n ?m) (not (true (said ?n 7)))) (<= (goal p 100) (not wrong)) (<= (goal p 0) wrong)""",
        "interpreter",
    )


def test_with_no_line_in_hand_it_stays_alive():
    goals, line = play(lock(), {"p": Agent}, playouts=300)
    assert (goals, len(line)) == ({"p": 0}, 12)
    with pytest.raises(TooLargeError, match="best line found scores 0"):
        PuzzleSearch(*means(start := lock().start(0))).solve(
            known_position(start, 0, lock().initial_state), budget(900)
        )


def test_a_line_that_the_interpreter_does_not_confirm_is_dropped(caplog):
    game = ggp.load("sliding-tiles")
    search, position = PuzzleSearch(*means(start := game.start(0))), known_position(start, 0, game.initial_state)
    search._progress.offer(position.moves[:1], 100, "a faulty searcher")
    *_, last = search.decide(position, budget(), None)
    assert (last.method, last.error_bound, len(search._progress.line.moves)) == ("beam search", 0, 31)
    assert "does not confirm a line that a faulty searcher found" in caplog.text


def test_all_threads_take_part_and_stop_at_the_first_proof(monkeypatch):
    seen, offer = set(), Progress.would_gain
    monkeypatch.setattr(Progress, "would_gain", lambda *given: seen.add(threading.get_ident()) or offer(*given))
    game = ggp.loads(pencil_puzzles.futoshiki(6), "circuit")
    search = PuzzleSearch(*means(start := game.start(0), threads=3, memory=1 << 30))
    assert search.solve(known_position(start, 0, game.initial_state), budget()).values == {0: 100}
    assert len(seen) > 1


def test_a_seed_repeats_a_search_by_count():
    game = ggp.loads(pencil_puzzles.futoshiki(5), "circuit")
    first, second = (play(game, {"p": Agent}, playouts=2_000_000) for _ in range(2))
    assert first == second
    assert first[0] == {"p": 100}


@pytest.mark.slow
def test_solve_prints_the_whole_line_and_draws_the_board():
    line, _, board = run("ggp", "solve", published("sudokuGrade6H"), "--seconds", 200).stdout.partition("At the end:\n")
    assert (line.count("(mark "), "Guarantee: exact" in line) == (64, True)
    digits = np.array([row.split()[1:] for row in board.splitlines()[:9]])
    boxes = [digits[y : y + 3, x : x + 3].ravel() for y, x in itertools.product((0, 3, 6), repeat=2)]
    assert all(set(group) == set("123456789") for group in [*digits, *digits.T, *boxes])


@pytest.mark.slow
def test_a_hint_comes_from_the_same_searchers():
    hint = answer(Consultation(pencil_puzzles.futoshiki(6), "p", (), 30.0))
    assert (hint.value, hint.guarantee, hint.method) == (100, "exact", "search of sets of moves")
