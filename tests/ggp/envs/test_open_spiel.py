"""OpenSpiel's own tests and algorithms on our rules."""

import numpy as np
import pyspiel
import pytest
from open_spiel.python import rl_environment
from open_spiel.python.algorithms import cfr, expected_game_score, exploitability, get_all_states
from support import CASES

import agent
import ggp
import ggp.envs.for_open_spiel  # it registers the name "ggp"
from ggp.gdl.bundled import bundled_games

PENNIES = """(role a) (role b) (side h) (side t) (<= (legal ?r ?s) (role ?r) (side ?s)) (next over)
(<= (next same) (does a ?s) (does b ?s)) (<= terminal (true over))
(<= (goal a 100) (true same)) (<= (goal b 100) (not (true same)))"""


@pytest.mark.parametrize("name", bundled_games())
def test_the_random_simulations_of_open_spiel(name):
    pyspiel.random_sim_test(ggp.envs.open_spiel(name), num_sims=2, serialize=False, verbose=False)


@pytest.mark.parametrize(
    ("name", "options"),
    [("kuhn-poker", {}), ("tictactoe", {"observation": "planes", "max_steps": 4}), (CASES / "frogs.kif", {})],
)
def test_a_game_and_its_states_survive_serialisation(name, options):
    pyspiel.random_sim_test(ggp.envs.open_spiel(name, **options), num_sims=1, serialize=True, verbose=False)


def test_its_cfr_finds_the_value_of_kuhn_poker():
    game = ggp.envs.open_spiel("kuhn-poker")
    solver = cfr.CFRPlusSolver(game)
    for _ in range(150):
        solver.evaluate_and_update_policy()
    values = expected_game_score.policy_value(game.new_initial_state(), [solver.average_policy()] * 2)
    assert values[0] == pytest.approx(48.61, abs=0.01)


def test_it_cannot_exploit_our_solution(kernels):
    game = ggp.envs.open_spiel("kuhn-poker")
    assert exploitability.exploitability(game, game.policy(agent.solve(game.game).policy)) < 0.01
    assert exploitability.exploitability(game, game.policy(lambda role, history: _passive(history))) > 10


def _passive(history):
    return {"fold" if any("bet" in percept for percept in history[-1].percepts) else "check": 1.0}


def test_strings_and_tensors_tell_the_same_information_states():
    states = get_all_states.get_all_states(ggp.envs.open_spiel("kuhn-poker"), include_terminals=False).values()
    pairs = {(state.information_state_string(), tuple(state.information_state_tensor())) for state in states}
    assert [len(set(column)) for column in (pairs, *zip(*pairs, strict=True))] == [12, 12, 12]


def test_a_simultaneous_choice_is_hidden_from_the_other_role():
    game = ggp.envs.open_spiel(ggp.loads(PENNIES))
    first = game.new_initial_state()
    assert game.get_type().information == pyspiel.GameType.Information.IMPERFECT_INFORMATION
    assert len({first.child(action).information_state_string(1) for action in (0, 1)}) == 1
    assert len({first.child(action).information_state_string(0) for action in (0, 1)}) == 2
    assert [first.child(0).child(action).returns() for action in (0, 1)] == [[100, 0], [0, 100]]
    with pytest.raises(ggp.MoveError):
        first.apply_action(2)


def test_a_constant_sum_is_declared_only_where_it_is_proven():
    kinds = pyspiel.GameType.Utility
    games = "tictactoe", ggp.loads(PENNIES.replace("b 100", "b 90")), "connectfour"
    assert [ggp.envs.open_spiel(game).get_type().utility for game in games] == [
        kinds.CONSTANT_SUM,
        *[kinds.GENERAL_SUM] * 2,
    ]


def test_its_learning_environment_plays_a_game_by_name():
    env = rl_environment.Environment(pyspiel.load_game("ggp(game=leduc-poker)"))
    step = env.reset()
    while not step.last():
        step = env.step([step.observations["legal_actions"][step.current_player()][0]])
    assert np.sum(step.rewards) == 100
