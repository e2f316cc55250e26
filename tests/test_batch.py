"""Batches against the interpreter."""

import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from generated import generated_game
from hypothesis import given, settings
from hypothesis import strategies as st
from support import MAY_NOT_GROUND, UNSAFE, lower, names_in, published, read_trace

import ggp
from ggp.bundled import bundled_games
from ggp.reasoner.circuit import build


def named(names, mask):
    return tuple(sorted(names[place] for place in np.flatnonzero(mask)))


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


@pytest.mark.corpus
@pytest.mark.parametrize("name", sorted(set(names_in("games/gdl[12]/*.kif")) - UNSAFE - MAY_NOT_GROUND))
def test_batches_replay_the_published_traces(name, monkeypatch):
    monkeypatch.setattr(build, "MAX_SECONDS", 200)
    game, matches = ggp.load(published(name), "circuit"), read_trace(published(name))["matches"]
    # `game.batch` would also start making native code, which for all these games takes too long.
    engine, roles = game.circuit.worlds, [role.lower() for role in game.roles]
    batch = ggp.Batch.of_worlds(engine.worlds(game.interpreter.initial, len(matches)), np.random.default_rng(0), game)
    numbers = [{move.lower(): place for place, move in enumerate(moves)} for moves in engine.all_moves]
    for turn in range(1 + max(len(match["steps"]) for match in matches)):
        facts, ended, goals = batch.facts(), batch.is_terminal(), batch.goals()
        legal, joint = [batch.legal(role) for role in roles], np.full((len(matches), len(roles)), -1)
        steps = {world: match["steps"][turn] for world, match in enumerate(matches) if turn < len(match["steps"])}
        for world, match in enumerate(matches):
            if turn == len(match["steps"]):
                assert lower(named(engine.all_facts, facts[world])) == match["final_state"]
                assert ended[world] == match["terminal"]
                for role, values in (match.get("goals") or {}).items():
                    assert goals[world, roles.index(role)] == max(map(int, values), default=0)
        for world, step in steps.items():
            assert (lower(named(engine.all_facts, facts[world])), ended[world]) == (step["state"], False)
            for number, role in enumerate(roles):
                assert lower(named(engine.all_moves[number], legal[number][world])) == step["legal"][role]
                joint[world, number] = numbers[number][step["moves"][role]]
        batch.step(joint)
        for world, step in steps.items():
            for role, seen in step.get("sees", {}).items():
                assert lower(named(engine.all_percepts[roles.index(role)], batch.sees(role)[world])) == seen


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
