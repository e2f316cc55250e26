"""Batches against the interpreter."""

import pickle
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from generated import generated_game
from hypothesis import given, settings
from hypothesis import strategies as st
from support import named

import ggp
from ggp.gdl.bundled import bundled_games


def check_against_interpreter(rules, seed, worlds, steps):
    """Worlds are reset at random, so that one batch holds different steps of a match."""
    plain, game, rng = ggp.loads(rules, "interpreter"), ggp.loads(rules, "circuit"), random.Random(seed)
    batch, states = game.batch(worlds, seed=seed), [plain.initial_state] * worlds
    for _ in range(steps):
        facts, ended, goals = batch.facts(), batch.is_terminal(), batch.goals()
        legal = {role: batch.legal(role) for role in game.roles}
        numbers, seen, following = np.full((worlds, len(game.roles)), -1), [], []
        for world, state in enumerate(states):
            assert (batch.state(world), named(game.all_facts, facts[world])) == (state, plain.facts(state))
            assert ended[world] == plain.is_terminal(state)
            assert goals[world].tolist() == [plain.goal(state, role) for role in game.roles]
            options = [() if ended[world] else plain.legal(state, role) for role in game.roles]
            assert [named(game.all_moves(role), legal[role][world]) for role in game.roles] == options
            if not ended[world]:
                moves = list(map(rng.choice, options))
                numbers[world] = [game.all_moves(role).index(m) for role, m in zip(game.roles, moves, strict=True)]
            seen.append({role: () if ended[world] else plain.sees(state, moves, role) for role in game.roles})
            following.append(state if ended[world] else plain.next(state, moves))
        batch.step(numbers)
        batch = batch[::-1][list(range(worlds))[::-1]] if rng.random() < 0.3 else batch
        for role in game.roles:
            assert [named(game.all_percepts(role), row) for row in batch.sees(role)] == [own[role] for own in seen]
        batch.reset(again := np.array([rng.random() < 0.1 for _ in states]))
        states = [plain.initial_state if is_reset else state for is_reset, state in zip(again, following, strict=True)]


@settings(max_examples=6)
@given(st.integers(0, 1 << 30), st.sampled_from([1, 63, 513]))
def test_batches_agree_with_the_interpreter_on_generated_games(seed, worlds):
    check_against_interpreter(generated_game(random.Random(seed)), seed, worlds, 4)


@pytest.mark.parametrize("name", bundled_games())
def test_batches_agree_with_the_interpreter_on_bundled_games(name):
    check_against_interpreter(bundled_games()[name].read_text(), 0, 12, 20)


@pytest.mark.parametrize("engine", ["circuit", "interpreter"])
def test_goals_before_the_end_are_given_when_asked_for(engine):
    rules = "(role p) (init (at 0)) (legal p go) (s 0 1) (s 1 2) (<= (next (at ?m)) (true (at ?n)) (s ?n ?m))"
    rules += "(<= terminal (true (at 2))) (<= (goal p 30) (true (at 1))) (<= (goal p 70) (true (at 2)))"
    states, seen = ggp.loads(rules, engine).start(0), []
    for _ in range(3):
        view = states.view(all_goals=True)
        seen.append((view.ended[0], view.goals[0, 0], states.view().goals[0, 0]))
        states = states if view.ended[0] else states.successors(*view.joint_moves(view.joint_counts()))[0]
    assert seen == [(False, 0, 0), (False, 30, 0), (True, 70, 70)]


def test_facts_that_cannot_affect_play_are_kept():
    diary = "(<= (next (diary ?m)) (does x ?m)) (<= (next (diary ?m)) (true (diary ?m)))"
    check_against_interpreter(bundled_games()["tictactoe"].read_text() + diary, 0, 12, 6)


def test_drawn_moves_and_playouts_have_the_known_odds():
    game = ggp.load("tictactoe")
    batch = game.batch(50_000, seed=0)
    assert batch[:2].playouts(50_000)[:, 0] == pytest.approx([64.84] * 2, abs=0.7)
    assert not batch.is_terminal().any()
    for _ in range(9):
        batch.step(np.full((len(batch), 2), -1))
    assert (batch.is_terminal().all(), batch.goals()[:, 0].mean()) == (True, pytest.approx(64.84, abs=0.7))
    assert batch[:700].playouts(3).tolist() == batch[:700].goals().tolist()


def test_separate_batches_run_on_separate_threads():
    game = ggp.load("kuhn-poker")

    def goals(seed):
        batch = game.batch(3_000, seed=seed)
        for _ in range(4):
            batch.step(np.full((3_000, 3), -1))
        return batch.goals().tolist(), game.batch(3, seed=seed).playouts(10_000).tolist()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(goals, range(12))) == list(map(goals, range(12)))


@pytest.mark.parametrize(
    ("misuse", "cause"),
    [
        (lambda batch: batch.step([[-1, -1], [0, 0], [-1, -1]]), r"world 1: move 0, \(mark 1 1\), is not legal for o"),
        (lambda batch: batch.step([[-1, -1], [-1, -1], [99, -1]]), "world 2: move 99 is out of range"),
        (lambda batch: batch.step([[-2, -1]] * 3), "world 0: move -2 is out of range"),
        (lambda batch: batch.step([-1, -1]), r"shape \(3, 2\)"),
        (lambda batch: batch.step(np.zeros((3, 2))), "as integers"),
        (lambda batch: batch.step([[1], [1, 2], []]), "must be an array"),
        (lambda batch: batch.reset([0, 1, 2]), "mask of 3 bools"),
        (lambda batch: batch.legal("z"), "not a role"),
        (lambda batch: batch.state(3), "no world 3"),
        (lambda batch: batch[[0, 7]], "not worlds"),
        (lambda batch: batch.playouts(0), "count of playouts"),
    ],
)
def test_misuse_is_named_and_changes_nothing(misuse, cause):
    batch = ggp.load("tictactoe").batch(3)
    before = batch.facts()
    with pytest.raises(ggp.MoveError, match=cause):
        misuse(batch)
    assert (batch.facts() == before).all()


def test_an_empty_batch_and_no_circuit():
    batch = ggp.load("kuhn-poker").batch(0)
    batch.step(np.zeros((0, 3), int))
    assert [len(part) for part in (batch.facts(), batch.sees("first"), batch.goals(), batch.playouts(1))] == [0] * 4
    with pytest.raises(ggp.CircuitError):
        ggp.load("kuhn-poker", "interpreter").batch(1)


@pytest.mark.parametrize(("name", "count"), [("connectfour", 700), ("phantom-tictactoe", 5), ("leduc-poker", 0)])
def test_a_pickled_batch_goes_on_as_the_original_does(name, count):
    def everything(batch):
        by_role = [(batch.legal(role), batch.sees(role)) for role in game.roles]
        return batch.facts(), batch.is_terminal(), batch.goals(), by_role

    game = ggp.load(name)
    batch = game.batch(count, game.next(start := game.initial_state, [game.legal(start, r)[0] for r in game.roles]), 1)
    draws = np.full((count, len(game.roles)), -1)
    for step in range(9):
        batch.step(draws)
        batch.reset(np.arange(count) % 11 == step)
    other = pickle.loads(pickle.dumps(batch))
    for change in (len, lambda own: own.step(draws), ggp.Batch.reset):
        change(batch), change(other)
        np.testing.assert_equal(everything(other), everything(batch))


def test_copies_of_an_unseeded_batch_draw_their_own_moves():
    stored = pickle.dumps(ggp.load("connectfour").batch(64))
    one, other = pickle.loads(stored), pickle.loads(stored)
    for batch in (one, other):
        batch.step(np.full((64, 2), -1))
    assert (one.facts() != other.facts()).any()
