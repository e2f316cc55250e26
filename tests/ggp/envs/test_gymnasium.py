"""One role against an opponent, alone and as a vector."""

import pickle

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.wrappers.vector import RecordEpisodeStatistics

import agent
import ggp
from ggp.gdl.bundled import bundled_games


def at_random(mask, rng):
    return (mask * (1 + rng.random(mask.shape))).argmax(axis=-1)


def first_rewards(env, choose):
    """Of each world's first episode."""
    seen, _ = env.reset(seed=0)
    found = np.full(env.num_envs, np.nan)
    while np.isnan(found).any():
        seen, rewards, terminated, _, _ = env.step(choose(seen["action_mask"]))
        found = np.where(np.isnan(found) & terminated, rewards, found)
    return found


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", bundled_games())
def test_the_checker_of_gymnasium(name):
    game = ggp.load(name)
    check_env(ggp.envs.gym_env(game, render_mode="ansi"))
    env, rng = ggp.envs.vector_env(game, 5), np.random.default_rng(0)
    seen, _ = env.reset(seed=0)
    for _ in range(30):
        assert seen in env.observation_space
        seen, *_, info = env.step(at_random(seen["action_mask"], rng))
        assert not info["illegal_action"].any()


@pytest.mark.parametrize(("name", "role"), [("tictactoe", "x"), ("tictactoe", "o"), ("kuhn-poker", "second")])
def test_random_play_gets_the_rewards_of_random_matches(name, role):
    env, rng = ggp.envs.vector_env(name, 20_000, role), np.random.default_rng(0)
    expected = env.game.playouts(env.game.initial_state, 200_000, seed=0)[role]
    assert first_rewards(env, lambda mask: at_random(mask, rng)).mean() == pytest.approx(expected, abs=1.2)


def test_an_ended_world_begins_anew_in_the_next_step_and_the_others_go_on():
    env = RecordEpisodeStatistics(ggp.envs.vector_env("tictactoe", 2, observation="planes"))
    first, _ = env.reset(seed=0)
    seen, *_ = env.step([4, 4])
    free = int(seen["action_mask"][1].argmax())
    _, rewards, terminated, truncated, info = env.step([4, free])
    assert (rewards.tolist(), terminated.tolist(), truncated.any()) == ([0, 0], [True, False], False)
    assert (info["illegal_action"].tolist(), info["episode"]["l"][0]) == ([True, False], 2)
    seen, rewards, terminated, _, info = env.step([-7, 4])
    assert (terminated.tolist(), info["illegal_action"].tolist()) == ([False, True], [False, True])
    np.testing.assert_equal({key: part[0] for key, part in seen.items()}, {key: part[0] for key, part in first.items()})


def test_a_match_that_ends_before_the_role_has_a_choice_still_gives_its_reward():
    env = ggp.envs.vector_env(ggp.loads("(role r) (legal r go) (next over) (<= terminal (true over)) (goal r 7)"), 1)
    env.reset()
    assert [tuple(part[0] for part in env.step([0])[1:3]) for _ in range(3)] == [(7, True), (0, False), (7, True)]


def test_max_steps_truncates():
    env = ggp.envs.gym_env("sliding-tiles", max_steps=3)
    env.reset()
    results = [env.step(env.action_masks().argmax())[1:4] for _ in range(3)]
    assert results == [(0, False, False), (0, False, False), (0, False, True)]


def test_a_vector_keeps_each_worlds_log_as_a_single_environment_does():
    env, rng, logs = ggp.envs.vector_env("kuhn-poker", 300, "second"), np.random.default_rng(0), set()
    seen, _ = env.reset(seed=0)
    for _ in range(4):  # each match asks it once
        logs |= {log.tobytes() for log in seen["observation"]}
        env.step(at_random(seen["action_mask"], rng))
        seen, *_ = env.step(np.zeros(300, int))
    single = ggp.envs.gym_env("kuhn-poker", "second")
    assert len(logs) == 6
    assert logs == {single.reset(seed=seed)[0]["observation"].tobytes() for seed in range(80)}


def test_a_function_as_the_opponent_gets_its_own_observations():
    def lowest(seen):
        assert seen["observation"][:, -2].all()  # it is the turn of o
        return seen["action_mask"].argmax(axis=1)

    env = ggp.envs.vector_env("tictactoe", 4, opponent=lowest, observation="planes")
    env.reset()
    seen, *_ = env.step([0, 1, 2, 8])
    assert [np.flatnonzero(mask[:9] == 0).tolist() for mask in seen["action_mask"]] == [[0, 1], [0, 1], [0, 2], [0, 8]]
    with pytest.raises(ggp.MoveError, match="opponent's action 99"):
        ggp.envs.gym_env("tictactoe", "o", lambda _seen: [99]).reset()


@pytest.mark.parametrize("opponent", ["auto,playouts=2000", agent.Agent(playouts=2000)], ids=["name", "instance"])
def test_the_agent_as_the_opponent_never_loses(opponent, kernels):
    env, rng = ggp.envs.vector_env("tictactoe", 6, "o", opponent, play_clock=60), np.random.default_rng(0)
    rewards = first_rewards(env, lambda mask: at_random(mask, rng))
    env.close()
    assert rewards.max() <= 50
    assert rewards.mean() < 25


def test_a_player_as_the_opponent_is_told_only_its_percepts():
    told = []

    class Listener(ggp.Player):
        def play(self, turn):
            told.append(turn.history)
            return turn.legal[0]

    ggp.envs.gym_env("kuhn-poker", "second", Listener).reset(seed=0)
    [[step]] = told
    assert (step.moves, len(step.percepts)) == (None, 1)


def test_a_seed_repeats_and_a_copy_goes_on_alike():
    env = ggp.envs.vector_env("connectfour", 40)
    env.reset(seed=3)
    other, ones = pickle.loads(pickle.dumps(env)), np.ones(40, int)
    np.testing.assert_equal(first := env.step(ones), other.step(ones))
    env.reset(seed=3)
    np.testing.assert_equal(env.step(ones), first)


def test_bad_actions_are_named():
    env = ggp.envs.vector_env("tictactoe", 2)
    with pytest.raises(ggp.GGPError, match="call reset"):
        env.step([0, 0])
    env.reset()
    for bad in ([0], [0.0, 1.0], None, [[0], [1, 2]]):
        with pytest.raises(ggp.MoveError, match=r"shape \(2,\)"):
            env.step(bad)


def test_a_dead_end_is_named():
    rules = "(role r) (init on) (<= (legal r a) (true on)) (<= (legal r b) (true on)) (next off) (goal r 0)"
    env = ggp.envs.gym_env(ggp.loads(rules + "(<= terminal (true on) (true off))"))
    env.reset()
    with pytest.raises(ggp.GGPError, match="no legal move"):
        env.step(0)


@pytest.mark.parametrize("opponent", ["random", lambda seen: seen["action_mask"].argmax(axis=1)])
def test_each_world_counts_its_own_steps_anew(opponent):
    env = ggp.envs.vector_env("connectfour", 600, opponent=opponent, max_steps=4)
    env.reset(seed=0)
    actions = np.zeros(600, int)
    env.step(np.where(np.arange(600) < 550, 0, 99))
    cut_off = [env.step(actions)[3][[0, -1]].tolist() for _ in range(4)]
    assert cut_off == [[True, False], [False, False], [False, True], [True, False]]
