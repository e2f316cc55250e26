"""Lower bounds on exploitability, from responses that are trained."""

import pytest
from support import budget
from toys import LOCKED_DOOR, uniform

import agent
import ggp
from agent.api import best_response
from agent.api.trained_response import lower_bound

pytestmark = pytest.mark.usefixtures("kernels", "folder")


def test_a_trained_response_finds_nearly_what_an_exact_one_does(monkeypatch):
    game = ggp.load("kuhn-poker", "circuit")
    exact = agent.exploitability(game, policy := uniform(game))
    monkeypatch.setattr(best_response, "MAX_HISTORIES", 10)
    assert (type(exact), type(agent.exploitability(game, policy, seconds=0.1))) == (float, agent.LowerBound)
    assert exact / 2 < lower_bound(game, policy, budget(3_000_000)) < exact + 1
    assert lower_bound(game, agent.solve(game).policy, budget(400_000)) < 1


def test_a_response_sees_the_moves_of_a_game_that_hides_nothing():
    def leftmost(role, history):
        state = game.initial_state
        for step in history:
            state = game.next(state, step.moves)
        return {min(game.legal(state, role)): 1}

    game = ggp.load("tictactoe", "circuit")
    assert lower_bound(game, leftmost, budget(400_000)) > 20


def test_a_response_learns_nothing_from_legal_moves_that_it_is_not_told():
    """Who saw which doors are locked would always get 100. Without, the safe door's 80 is the best."""
    game = ggp.loads(LOCKED_DOOR, "circuit")
    assert lower_bound(game, lambda role, history: {"safe": 1}, budget(200_000)) == 0
    assert 3 < lower_bound(game, lambda role, history: {"left": 1}, budget(2_000_000)) < 9


def test_a_policy_is_told_the_history_that_a_match_would_tell_it():
    def record(role, history):
        asked.add((role, history))
        return policy(role, history)

    game, asked = ggp.load("kuhn-poker", "circuit"), set()
    policy = uniform(game)
    agent.exploitability(game, record)
    walked, asked = asked, set()
    lower_bound(game, record, budget(100_000))
    assert asked == walked
