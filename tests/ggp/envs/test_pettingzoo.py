"""Games as PettingZoo environments."""

import copy
import pickle

import numpy as np
import pytest
from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test, seed_test

import ggp
from ggp.gdl.bundled import bundled_games


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", bundled_games())
def test_the_tests_of_pettingzoo(name):
    game = ggp.load(name)
    api_test(ggp.envs.env(game, render_mode="ansi"), num_cycles=40)
    seed_test(lambda: ggp.envs.env(game), num_cycles=40)
    parallel_api_test(ggp.envs.parallel_env(game), num_cycles=40)
    parallel_seed_test(lambda: ggp.envs.parallel_env(game), num_cycles=40)


def act(env, *moves):
    for move in moves:
        env.step(env.game.all_moves(env.agent_selection).index(move))


def test_turns_masks_and_rewards():
    env = ggp.envs.env(ggp.load("tictactoe"))
    env.reset()
    act(env, "(mark 1 1)")
    assert (env.agent_selection, [env.observe(role)["action_mask"].sum() for role in "xo"]) == ("o", [0, 8])
    for bad in (0, 99, -1, 1.0, None):
        with pytest.raises(ggp.MoveError):
            env.step(bad)
    act(env, "(mark 2 1)", "(mark 1 2)", "(mark 2 2)", "(mark 1 3)")
    assert (env.rewards, env.terminations) == ({"x": 100, "o": 0}, {"x": True, "o": True})


def test_an_observation_tells_the_information_set_and_no_more():
    env, rng, deals = ggp.envs.env(ggp.load("kuhn-poker")), np.random.default_rng(0), {}
    for seed in range(200):
        env.reset(seed)
        for role in env.agent_iter():
            seen, _, is_over, _, _ = env.last()
            if not is_over:
                deals.setdefault((role, seen["observation"].tobytes()), set()).add(env.state().tobytes())
            env.step(None if is_over else rng.choice(np.flatnonzero(seen["action_mask"])))
    assert list(map(len, deals.values())) == [2] * 12


def test_a_simultaneous_move_is_not_seen_before_all_have_chosen():
    rules = """(role a) (role b) (side h) (side t) (<= (legal ?r ?s) (role ?r) (side ?s)) (goal a 1) (goal b 2)
    (<= (next (shown ?s)) (does a ?s)) (<= terminal (true (shown ?s)))"""
    env = ggp.envs.env(ggp.loads(rules))
    env.reset()
    act(env, "h")
    assert (env.agent_selection, env.observe("b")["observation"].any()) == ("b", False)


def deals(env):
    found = []
    for _ in range(12):
        env.reset()
        found.append(env.state().tobytes())
    return found


def test_copies_of_an_unseeded_environment_deal_their_own_cards():
    env = ggp.envs.env(ggp.load("leduc-poker"))
    copies = [copy.deepcopy(env), copy.deepcopy(env), pickle.loads(pickle.dumps(env)), env]
    assert len({tuple(deals(own)) for own in copies}) == 4


def test_an_environment_pickles_in_the_middle_of_a_match():
    env = ggp.envs.env(ggp.load("leduc-poker"))
    env.reset(seed=1)
    act(env, "raise")
    other = pickle.loads(pickle.dumps(env))
    for own in (env, other):
        act(own, "call")
    np.testing.assert_equal(other.last(), env.last())
    assert deals(other) == deals(env)


def test_a_match_that_is_cut_off_gives_no_reward():
    env = ggp.envs.env("tictactoe", max_steps=2)
    env.reset()
    act(env, "(mark 1 1)", "(mark 2 1)")
    assert (env.rewards["x"], env.terminations["x"], env.truncations["x"]) == (0, False, True)


def test_in_parallel_a_role_with_no_choice_may_be_left_out_and_an_illegal_action_loses():
    env = ggp.envs.parallel_env("tictactoe", "planes")
    env.reset()
    seen, *_ = env.step({"x": 0})
    assert seen["o"]["observation"][env.game.plane_names.index("(cell ? ? x)")].sum() == 1
    with pytest.raises(ggp.MoveError, match="one for each of"):
        env.step({"x": 1})
    _, rewards, terminations, _, infos = env.step({"x": 0, "o": 0})
    assert (rewards, terminations, env.agents) == ({"x": 50, "o": 0}, {"x": True, "o": True}, [])
    assert [infos[role]["illegal_action"] for role in "xo"] == [False, True]
