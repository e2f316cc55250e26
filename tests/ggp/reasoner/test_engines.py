"""Both engines against the reference traces, and against each other."""

import gc
import math
import pickle
import random
import subprocess
import sys

import numpy as np
import pytest
from support import (
    MAY_NOT_GROUND,
    UNSAFE,
    check_moves_in_place,
    check_trace,
    check_trace_in_a_batch,
    names_in,
    published,
    run_json,
)

import ggp
from ggp.reasoner.circuit import build
from ggp.reasoner.lanes import machine as lanes_machine
from ggp.reasoner.lanes.streaming import stream

COUNTER = (
    "(role me) (init (n z)) (legal me up) (<= (next (n (s ?x))) (true (n ?x))) (goal me 1) (<= terminal (true never))"
)


@pytest.mark.parametrize("name", ["mastermind448", "montyhall", "ticTacToe", "connectFour", "breakthrough"])
def test_traces(name, engine):
    check_trace(ggp.load(published(name), engine), published(name))


@pytest.mark.corpus
@pytest.mark.parametrize("name", names_in("games/gdl[12]/*.kif"))
def test_every_trace(name, engine, monkeypatch):
    path = published(name)
    if name in UNSAFE:
        with pytest.raises(ggp.RulesError, match="is unbound"):
            ggp.load(path, engine)
        return
    # The time cap is no part of what is tested here, and must not fail a slow machine.
    monkeypatch.setattr(build, "MAX_SECONDS", 3 if name in MAY_NOT_GROUND else 200)
    check_trace(game := ggp.load(path, "auto" if engine == "circuit" and name in MAY_NOT_GROUND else engine), path)
    if game.engine == "circuit":
        check_trace_in_a_batch(game, path)
        check_moves_in_place(game)


@pytest.mark.parametrize(("moves", "legal"), [(2, 2), (3, 3), (8, 8), (16, 16), (20, 7), (100, 37), (700, 100)])
def test_the_choice_of_move_is_uniform(moves, legal):
    """Each legal move has a role of its own that scores only after it, so mean goals are frequencies."""
    chosen = random.Random(1).sample(range(moves), legal)
    rules = "(role me) (<= (next (made ?m)) (does me ?m)) (<= terminal (true (made ?m)))"
    rules += "(<= (legal me ?m) (true (open ?m)))"
    rules += "(<= (next (open ?m)) (move ?m) (true (made ?n)))" + "".join(f"(move {move})" for move in range(moves))
    rules += "".join(f"(init (open {move}))" for move in chosen)
    watched = chosen[:99]
    rules += "".join(f"(role r{move}) (legal r{move} w) (<= (goal r{move} 1) (true (made {move})))" for move in watched)
    game = ggp.loads(rules, "circuit")
    tallies = [stream(game.machine, game.interpreter.initial, 0, 1, seed, False) for seed in range(300)]
    counts, expected = np.sum([t.goal_totals[1:] for t in tallies], axis=0), sum(t.matches for t in tallies) / legal
    assert ((counts - expected) ** 2 / expected).sum() < len(watched) + 5 * math.sqrt(2 * len(watched))


def test_playouts_have_the_known_odds_of_tic_tac_toe(engine):
    count, tolerance = (200_000, 0.4) if engine == "circuit" else (3_000, 3)
    assert ggp.load("tictactoe", engine).start(0).playouts(count)[0, 0] == pytest.approx(64.84, abs=tolerance)


def test_bench():
    [result] = run_json("ggp", "bench", published("connectFour"), "--seconds", 0.2, "--threads", 2)
    assert (result["engine"], result["code"]) == ("circuit", "native")
    assert result["mean_length"] == pytest.approx(22.4, rel=0.02)
    assert sum(result["mean_goals"].values()) == pytest.approx(100)


def test_a_state_may_grow_without_bound(monkeypatch):
    monkeypatch.setattr(build, "MAX_SECONDS_IF_GROWING", 0.5)
    with pytest.raises(ggp.CircuitError):
        ggp.loads(COUNTER, "circuit")
    game = ggp.loads(COUNTER)
    state = game.initial_state
    for _ in range(2_000):
        state = game.next(state, ["up"])
    assert (game.engine, game.facts(state)[0].count("(s")) == ("interpreter", 2_000)


def test_a_huge_relation_is_grounded_only_where_it_is_asked():
    rules = "".join(f"(n {number})" for number in range(100))
    rules += "(<= (any ?a ?b ?c ?d ?e) (n ?a) (n ?b) (n ?c) (n ?d) (n ?e) (distinct ?a ?e))"
    rules += "(role me) (init (at 7)) (<= (legal me (go ?e)) (true (at ?a)) (any ?a ?a ?a ?a ?e))"
    game = ggp.loads(rules, "circuit")
    assert set(game.legal(game.initial_state, "me")) == {f"(go {number})" for number in range(100) if number != 7}


def test_loading_needs_no_main_guard(tmp_path):
    (tmp_path / "script.py").write_text(
        "import ggp\nprint(ggp.loads('(role r) (legal r unguarded)', 'circuit').engine)"
    )
    assert subprocess.check_output([sys.executable, tmp_path / "script.py"], text=True) == "circuit\n"


def test_misuse_raises_our_errors(engine):
    game = ggp.load("tictactoe", engine)
    start = game.initial_state
    assert game.next(start, ["( MARK  1 1 )", "Wait"]) == game.next(start, ["(mark 1 1)", "wait"]) != start
    for misuse in (
        lambda: game.legal(start, "nobody"),
        lambda: game.legal("state", "x"),
        lambda: game.next(start, ["wait"]),
        lambda: game.next(start, ["(mark 9 9)", "wait"]),
        lambda: game.next(start, ["(mark 1", "wait"]),
        lambda: ggp.load("tictactow"),
        lambda: ggp.load("tictactoe", "turbo"),
    ):
        with pytest.raises(ggp.GGPError):
            misuse()


def test_a_game_survives_pickling(engine):
    game = ggp.load("tictactoe", engine)
    copy = pickle.loads(pickle.dumps(game))
    assert (copy.name, copy.engine) == (game.name, engine)
    assert copy.legal(game.initial_state, "x") == game.legal(game.initial_state, "x")


def test_a_machine_keeps_its_code_alive():
    game = ggp.load("tictactoe", "circuit")
    lanes_machine.tape_runner.cache_clear()
    gc.collect()
    assert len(game.legal(game.initial_state, "x")) == 9
