"""Batches against the interpreter."""

import random

import numpy as np
import pytest
from generated import generated_game
from hypothesis import given, settings
from hypothesis import strategies as st

import ggp
from ggp.bundled import bundled_games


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
