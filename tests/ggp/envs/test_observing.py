"""Planes, and what an observation may show."""

import importlib.util

import numpy as np
import pytest
from support import CASES, published

import ggp
from ggp.envs import survey

LATE_SECRET = """(role me) (role random) (init (step 0)) (side a) (side b) (goal me 50)
(<= (legal ?r ?s) (role ?r) (side ?s)) (<= (next (step ?n)) (true (step ?m)) (succ ?m ?n)) (<= terminal (true (step 9)))
(<= (next (coin ?s)) (does random ?s)) (<= (sees me ?s) (does random ?s) (not (true (step 7))))
""" + "".join(f"(succ {n} {n + 1})" for n in range(9))


def test_planes_show_the_board_as_it_is_drawn_and_other_facts_throughout():
    game = ggp.load("connectfour")
    batch = game.batch(3, game.next(game.initial_state, ["(drop 2)", "wait"]))
    assert game.plane_names == ("(cell ? ? red)", "(cell ? ? yellow)", "(turn red)", "(turn yellow)")
    planes = batch.planes()
    assert (planes.shape, np.argwhere(planes[2, 0]).tolist()) == ((3, 4, 6, 7), [[5, 1]])
    assert planes[2].sum(axis=(1, 2)).tolist() == [1, 0, 0, 42]


@pytest.mark.parametrize("name", ["reversi", "dotsAndBoxes", "nineBoardTicTacToe", "pentago", "chineseCheckers3"])
def test_planes_lose_no_fact(name):
    game = ggp.load(published(name))
    assert set(game.plane_map.facts.ravel()) - {-1} == set(range(len(game.all_facts)))
    batch = game.batch(600, seed=0)
    for _ in range(9):
        batch.step(np.full((600, len(game.roles)), -1))
    facts = np.column_stack([batch.facts(), np.zeros(600, bool)])
    assert (batch.planes() == facts[:, game.plane_map.facts]).all()
    assert len(set(game.plane_names)) == batch.planes().shape[1]


def test_a_game_with_no_board_says_so():
    game = ggp.load("kuhn-poker")
    for ask in (game.batch(1).planes, lambda: game.plane_names, lambda: ggp.envs.env(game, "planes")):
        with pytest.raises(ggp.GGPError, match="has no board"):
            ask()


def test_a_game_of_chance_that_hides_nothing_shows_its_facts():
    env = ggp.envs.gym_env(CASES / "frogs.kif", observation="facts")
    seen, _ = env.reset(seed=0)
    facts = [fact for fact, holds in zip(env.game.all_facts, seen["observation"], strict=True) if holds]
    assert {"(phase move)", "(turn green)", "(at brown a 0)"} < set(facts)


@pytest.mark.parametrize("make", [ggp.envs.env, ggp.envs.gym_env, ggp.envs.open_spiel])
def test_a_game_that_hides_something_shows_neither_facts_nor_planes(make):
    for game, kind in (("phantom-tictactoe", "planes"), ("kuhn-poker", "facts"), (ggp.loads(LATE_SECRET), "facts")):
        with pytest.raises(ggp.GGPError, match="hides something"):
            make(game, observation=kind)


def test_in_a_game_too_large_to_walk_a_secret_is_caught_before_it_is_shown(monkeypatch):
    monkeypatch.setattr(survey, "MAX_BITS", 10 * survey.LEAST_BITS)
    env = ggp.envs.vector_env(ggp.loads(LATE_SECRET), 5, observation="facts")
    env.reset(seed=0)
    for _ in range(7):
        env.step(np.zeros(5, int))
    with pytest.raises(ggp.GGPError, match="hides something from me"):
        env.step(np.zeros(5, int))


def test_a_missing_library_is_named_with_its_install_command(monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda _name: None)
    for make, extra in ((ggp.envs.env, "envs"), (ggp.envs.gym_env, "gymnasium"), (ggp.envs.open_spiel, "open-spiel")):
        with pytest.raises(ggp.GGPError, match=rf'pip install "ggp-agent\[{extra}\]"'):
            make("tictactoe")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"observation": "pixels"}, "one of facts"),
        ({"observation": "percepts"}, "no percepts"),
        ({"max_steps": 0}, "max_steps"),
        ({"role": "y"}, "y"),
        ({"opponent": "best"}, "unknown opponent"),
        ({"opponent": 3}, "a name, a ggp.Player or a function"),
    ],
)
def test_bad_options_are_named(options, words):
    with pytest.raises(ggp.GGPError, match=words):
        ggp.envs.gym_env("tictactoe", **options)
