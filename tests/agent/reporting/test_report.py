"""`ggp report` against what is known."""

import dataclasses
import functools
import json

import numpy as np
import pytest
from support import CASES, budget, run, run_json, scrambled

import agent
import ggp
from agent.reporting import layout
from agent.reporting.contestants import by_search
from agent.reporting.figures import figure
from agent.settings import Settings
from agent.worlds.position import known_position

pytestmark = pytest.mark.usefixtures("kernels")

# Each calls a coin that is tossed afterwards, so no call is better than another.
LUCK = """(role a) (role b) (role random) (side h) (side t) (init (time 0)) (after 0 1) (after 1 2)
    (<= (next (time ?u)) (true (time ?t)) (after ?t ?u)) (<= terminal (true (time 2)))
    (<= (legal a (call ?s)) (side ?s) (true (time 0))) (<= (legal a wait) (true (time 1))) (legal b wait)
    (<= (legal random (toss ?s)) (side ?s) (true (time 1))) (<= (legal random wait) (true (time 0)))
    (<= (next (called ?s)) (does a (call ?s))) (<= (next right) (true (called ?s)) (does random (toss ?s)))
    (<= (sees ?p (did ?r ?m)) (role ?p) (does ?r ?m))
    (<= (goal a 100) (true right)) (<= (goal a 0) (not (true right)))
    (<= (goal b 0) (true right)) (<= (goal b 100) (not (true right)))"""


def holds(found, truth, slack=2.0):
    """With the interval widened, so that luck cannot fail a test."""
    return found.mean - slack * (found.mean - found.low) <= truth <= found.mean + slack * (found.high - found.mean)


@functools.cache
def on_tictactoe():
    return agent.report(ggp.load("tictactoe"), 12, seed=0)


@pytest.mark.parametrize("count", [5, 30, 400])
@pytest.mark.parametrize("odds", [(0.585, 0.127, 0.288), (0.02, 0, 0.98), (0.05, 0.9, 0.05)])
def test_intervals_hold_the_truth(count, odds):
    rng, goals = np.random.default_rng(0), np.array([100, 50, 0])
    found = [figure(rng.choice(goals, count, p=odds), (0, 100)) for _ in range(400)]
    assert np.mean([holds(each, goals @ odds, 1.0) for each in found]) > 0.91
    assert count < 400 or max(each.high - each.low for each in found) < 10


@pytest.mark.slow
def test_tictactoe():
    found = on_tictactoe()
    assert holds(found.wins["random"]["x"], 0.585) and holds(found.draws["random"], 0.127)
    assert holds(found.length["random"], 7.626)
    assert (found.value.goals, found.value.guarantee, found.draws["strong"].mean) == ({"x": 50, "o": 50}, "exact", 1)
    assert sorted((len(own.moves), own.value, own.guarantee) for own in found.openings) == [
        (size, 50, "exact") for size in (1, 4, 4)
    ]
    assert [(own.text, own.share.mean) for own in found.endings["strong"]] == [("decided", 0), ("(not room)", 1)]
    assert found.drama["strong"].lead_changes.mean == 0
    assert (len(found.cells), found.idle_rules, found.left_out) == (9, [], {})
    assert "x 50, o 50 (exact), a draw." in layout.as_text(found, 200)


@pytest.mark.slow
def test_scrambled_rules_have_the_same_openings():
    found = agent.report(ggp.loads(scrambled(ggp.load("tictactoe"))), 10)
    assert sorted(len(own.moves) for own in found.openings) == [1, 4, 4]


@pytest.mark.slow
def test_a_game_with_chance_and_one_that_hides():
    frogs, kuhn = run_json("ggp", "report", CASES / "frogs.kif", "kuhn-poker", "--seconds", 15)
    assert frogs["value"]["goals"]["green"] == pytest.approx(52.19, abs=0.005)
    assert np.mean([own["value"] for own in frogs["openings"]]) == pytest.approx(52.19, abs=0.005)
    assert kuhn["value"]["goals"]["first"] == pytest.approx(48.61, abs=0.005)
    assert {tuple(own["after"]) for own in kuhn["openings"]} == {(f"(card {c})",) for c in ("jack", "queen", "king")}
    assert set(kuhn["balance"]["strong"]["first"]) == {"mean", "low", "high", "matches"}
    assert all(rung["playouts"] == 4 * rung["against"] for rung in kuhn["skill"])


@pytest.mark.slow
def test_the_ladder_is_flat_in_a_game_of_luck_and_climbs_in_connect_four():
    luck, four = agent.report(ggp.loads(LUCK), 10, seed=0), agent.report(ggp.load("connectfour"), 20, seed=0)
    assert len(luck.skill) > 1 and all(holds(rung, 50, 1.5) for rung in luck.skill)
    assert all(rung.low > 50 for rung in four.skill[:2])
    assert "Skill matters" in layout.as_text(four, 200)
    assert four.value is None and len(four.openings) == 4 and four.openings[0].guarantee == "estimate"


@pytest.mark.slow
def test_what_never_matters():
    rules = ggp.load("tictactoe").rules.replace("(index 3)", "(index 3) (init (cell 1 1 rock))")
    rules += """(<= (legal ?p resign) (true (turn ?p))) (<= (next (quit ?p)) (does ?p resign))
        (<= (wins ?p) (rival ?p ?q) (true (quit ?q)))
        (<= (wins ?p) (true (cell 2 2 ?p)) (true (cell 2 2 ?q)) (rival ?p ?q))"""
    found = agent.report(ggp.loads(rules), 12, seed=0)
    assert [kind for kind, own in found.move_kinds.items() if not own.mean] == ["resign"]
    assert [cell for cell, own in found.cells.items() if not own.mean] == ["1 1"]
    assert rules.count("\n") + 1 in [own.line for own in found.idle_rules]


@pytest.mark.slow
def test_one_role_on_the_interpreter(monkeypatch):
    game = ggp.load(CASES / "counter.hrf", "interpreter")
    monkeypatch.setattr(game, "begin_circuit", lambda *_: False)
    found = agent.report(game, 8)
    assert (found.engine, found.value.goals, found.balance["strong"]["me"].mean) == ("interpreter", {"me": 100}, 100)
    assert (found.draws, found.left_out["drama"]) == ({}, "there is only one player")
    assert json.loads(json.dumps(dataclasses.asdict(found)))["roles"] == ["me"]


def test_searches_that_share_a_tree_are_independent_and_favour_no_move():
    game = ggp.load("connectfour", "circuit")
    position = known_position(game.start(0), 0, game.initial_state)
    chosen = [next(iter(own.policy)) for own in by_search(Settings(), 2, budget(), [position] * 700)]
    shares = np.unique(chosen, return_counts=True)[1] / 700
    assert len(shares) == 7 and shares.max() < 0.25


def test_a_broken_game_gets_the_finding():
    result = run("ggp", "report", CASES / "slips/bare-fact.kif", status=1)
    assert "did you mean (true (turn ?r))?" in result.stderr and "a has no legal move" in result.stderr


@pytest.mark.parametrize("given", [{"seconds": 0}, {"seconds": "1"}, {"seed": 0.5}, {"game": "tictactoe"}])
def test_bad_arguments(given):
    with pytest.raises(ggp.GGPError):
        agent.report(**{"game": ggp.load("tictactoe")} | given)
