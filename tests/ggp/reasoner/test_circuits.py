"""The ways to a circuit that only large games take, tried on small ones against the interpreter."""

import random
import tempfile
import threading
from pathlib import Path

import numpy as np
import pytest
from generated import game_with_records, generated_game
from hypothesis import given, settings
from hypothesis import strategies as st
from support import check_moves_in_place

import ggp
from ggp.gdl.checks import read_sheet
from ggp.kernels import sweeps
from ggp.reasoner.circuit import build, graph, jobs, phases, skipping, translate
from ggp.reasoner.circuit.cycles import CycleSolver
from ggp.reasoner.grounding import demand, idle_arguments, narrowing, splitting
from ggp.reasoner.grounding.edges import Edges
from ggp.reasoner.interpreter.engine import Interpreter
from ggp.system import graphs
from ggp.system.children import Child

AS_IF_LARGE = {
    "plain": [],
    "on demand": [(demand, "LARGE", 1)],
    "rewritten": [
        (idle_arguments, "LARGE", 0),
        (narrowing, "MANY_VARIABLES", 1),
        *((splitting, name, value) for name, value in (("MANY", 1), ("SAVING", 1), ("FEW", 0))),
    ],
    "in bulk": [(translate, "MAX_SIMPLIFIED", 0), (graph, "MAX_SET_MEMBERS", 1)],
    "in parts": [(phases, "MANY_READERS", 0), (skipping, "LEAST_GATES", 1)],
    "compiled": [(translate, "MAX_SIMPLIFIED", 0), (sweeps, "LARGE", 0)],
}


def circuit_game(text, way):
    sheet = read_sheet(text)
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory() as folder:
        for setting in AS_IF_LARGE[way]:
            patch.setattr(*setting)
        patch.setenv("GGP_CACHE_DIR", folder)
        job = jobs.CircuitJob(
            sheet.rules, sheet.roles, Interpreter(sheet).initial, way == "on demand", Path(folder, "out")
        )
        build.cache_entry(sheet).write(jobs.compile_rules(job, lambda _milestone: None))
        return ggp.loads(text, "circuit")


def check_against_the_interpreter(text, games, rng):
    plain = ggp.loads(text, "interpreter")
    for _ in range(10):
        state = plain.initial_state
        for _ in range(6):
            moves = [rng.choice(plain.legal(state, role)) for role in plain.roles]
            expected, *answers = [
                (
                    g.next(state, moves),
                    g.is_terminal(state),
                    [(g.legal(state, r), g.goal(state, r), g.sees(state, moves, r)) for r in plain.roles],
                )
                for g in (plain, *games)
            ]
            assert answers == [expected] * len(games), text
            state = expected[0]
    for game in games:
        check_moves_in_place(game)


@pytest.mark.slow
@settings(max_examples=40)
@given(st.integers(0, 1 << 30))
def test_engines_agree_on_generated_games(seed):
    text = generated_game(rng := random.Random(seed))
    check_against_the_interpreter(text, [circuit_game(text, way) for way in AS_IF_LARGE], rng)


SLIDING = """
(role me) (legal me wait) (init (on 1)) (init (on 4)) (init (king 6))
(<= (next (on ?x)) (true (on ?x)) (not (does me (go ?x 1))) (not (left ?x)))
(<= (left ?x) (does me (go ?x ?y)))
(<= (next (on ?y)) (does me (go ?x ?y)))
(<= (next (king ?k)) (true (king ?k)) (not (does me wait)))
(<= (next (king ?j)) (true (king ?k)) (does me wait) (succ ?j ?k))
(<= (clear ?x ?y ?gone ?also) (succ ?x ?y) (place ?gone) (place ?also))
(<= (clear ?x ?z ?gone ?also) (succ ?x ?y) (not (true (on ?y))) (clear ?y ?z ?gone ?also))
(<= (clear ?x ?z ?y ?also) (succ ?x ?y) (clear ?y ?z ?y ?also))
(<= (threat ?k ?gone ?also) (true (on ?x)) (distinct ?x ?gone) (clear ?x ?k ?gone ?also))
(<= (legal me (go ?x ?y)) (true (on ?x)) (place ?y) (true (king ?k)) (not (threat ?k ?x ?y)))
(<= (legal me (go ?x off)) (true (on ?x)) (true (king ?k)) (not (threat ?k ?x off)))
"""


@pytest.mark.parametrize("way", ["plain", "rewritten", "in bulk"])
def test_arguments_that_are_only_checked_against_a_list_keep_their_check(way):
    """`off` is no place, so nothing is a threat for it."""
    text = SLIDING + "".join(f"(place {n}) (succ {n} {n + 1})" for n in range(7))
    check_against_the_interpreter(text, [circuit_game(text, way)], random.Random(0))


def test_a_relation_is_not_multiplied_out_over_idle_arguments():
    names = " ".join(f"?{letter}" for letter in "abcdefgh")
    rules = "".join(f"(n {number})" for number in range(100))
    rules += f"(<= (any {names}) (true on) {' '.join(f'(n {name})' for name in names.split())})"
    rules += f"(role me) (init on) (legal me flip) (<= (next on) (not (true on))) (<= (legal me go) (any {names}))"
    game = ggp.loads(rules, "circuit")
    assert set(game.legal(game.initial_state, "me")) == {"flip", "go"}
    assert game.legal(game.next(game.initial_state, ["go"]), "me") == ("flip",)


def test_paths_from_different_squares_share_one_elimination(monkeypatch):
    rules = "(role me) (<= (legal me (put ?x)) (link ?x ?y)) (<= (next (on ?x)) (does me (put ?x)))"
    rules += "(<= (next (on ?x)) (true (on ?x))) (<= (path ?s ?s) (link ?s ?t) (true (on ?s)))"
    rules += "(<= (path ?s ?z) (path ?s ?y) (link ?y ?z) (true (on ?z)))"
    rules += "(<= terminal (true (on ?s)) (true (on ?t)) (not (path ?s ?t)))"
    rules += "".join(f"(link {x} {(x + step) % 6})" for x in range(6) for step in (1, 2))
    eliminate, matrices = CycleSolver._eliminate, []
    monkeypatch.setattr(CycleSolver, "_eliminate", lambda self, one: matrices.append(one) or eliminate(self, one))
    check_against_the_interpreter(rules, [circuit_game(rules, "plain")], random.Random(0))
    assert len(matrices) == 1


def test_a_counter_out_of_step_with_the_turn_is_left_to_the_interpreter():
    """The circuit takes `(by 1 b)` to be false for ever, which holds only while `a` moves at odd steps."""
    rules = "(role a) (role b) (<= (legal ?r go) (role ?r)) (init (turn a)) (init (step 1)) (succ 1 2) (succ 2 3)"
    rules += "(<= (next (turn ?s)) (true (turn ?r)) (role ?s) (distinct ?r ?s))"
    rules += "(<= (next (step ?n)) (true (step ?m)) (succ ?m ?n)) (<= (next (by ?n ?r)) (true (by ?n ?r)))"
    rules += "(<= (next (by ?n ?r)) (true (step ?n)) (true (turn ?r))) (<= terminal (true (step 3)))"
    rules += "(<= (goal b 100) (true (by 1 b)))"
    game = ggp.loads(rules, "circuit")
    odd = game.state(["(turn b)", "(step 1)"])
    assert game.playouts(odd, 10) == {"a": 0, "b": 100}
    assert game.playouts(game.initial_state, 10) == {"a": 0, "b": 0}
    with pytest.raises(ggp.MoveError, match=r"\(step 1\) never holds"):
        game.batch(1, odd)


@settings(max_examples=12)
@given(st.integers(0, 1 << 30))
def test_gates_for_steps_that_have_not_come_are_skipped_without_a_trace(seed):
    text = game_with_records(rng := random.Random(seed))
    game = circuit_game(text, "in parts")
    check_against_the_interpreter(text, [game], rng)
    game.machine.go_native().join()
    check_moves_in_place(game)


def test_groups_that_merge_are_worked_out_only_once_they_exist():
    text = game_with_records(random.Random(0), extra_rules=0)
    whole, cut = (circuit_game(text, way) for way in ("plain", "in parts"))
    assert (cut.machine.circuit.tape[:, 0] < 0).sum() >= 8
    cut.machine.go_native().join()
    check_moves_in_place(cut)
    expected = whole.playouts(whole.initial_state, 50_000)
    assert cut.playouts(cut.initial_state, 50_000) == pytest.approx(expected, abs=1.5)


def test_steps_that_look_alike_are_not_taken_for_different_phases():
    """It is day at two steps in three."""
    rules = "(role me) (legal me go) (init (t 0)) (init day) (<= (next (t ?y)) (true (t ?x)) (succ ?x ?y))"
    rules += "(<= (next day) (true (t ?x)) (not (dusk ?x))) (<= terminal (true (t 17))) (<= (goal me 100) (true day))"
    rules += "".join(f"(succ {n} {(n + 1) % 18})" + f"(dusk {n})" * (n % 3 == 1) for n in range(18))
    game = ggp.loads(rules, "circuit")
    check_against_the_interpreter(rules, [game], random.Random(0))
    assert game.playouts(game.next(game.initial_state, ["go"]), 5) == {"me": 0}


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)), max_size=25), st.lists(st.integers(0, 9)))
def test_components_in_arrays_are_those_of_the_plain_search(pairs, roots):
    edges = Edges.between(10, *np.array(pairs, np.int32).reshape(-1, 2).T)
    expected = graphs.components(roots, lambda node: [target for source, target in pairs if source == node])
    order, components = edges.components(np.array(roots))
    found = [set(order[components[order] == number].tolist()) for number in dict.fromkeys(components[order].tolist())]
    assert found == list(map(set, expected))


@pytest.mark.slow
def test_the_numbers_of_moves_do_not_depend_on_which_grounding_is_quicker(tmp_path, monkeypatch):
    """On demand, `far` is not known while grounding, so moves that it rules out would get numbers too."""
    rules = "(role me) (init on) (<= terminal (not (true on))) (goal me 1) (<= (next (went ?x)) (does me (go ?x)))"
    rules += "(<= (far ?a ?b ?c) (n ?a) (n ?b) (n ?c) (distinct ?a 1) (distinct ?a ?b) (distinct ?b ?c))"
    rules += "(<= (legal me (go ?a)) (true on) (n ?a) (n ?b) (pair ?b ?c) (not (far ?a ?b ?c))) (pair 2 3)"
    rules += "(<= (legal me rest) (true (went ?a)) (true (went ?b)) (true (went ?c)) (far ?a ?b ?c))"
    rules += "".join(f"(n {number})" for number in range(70))
    monkeypatch.setenv("GGP_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(build, "HEAD_START_SECONDS", 0)
    send = Child.send

    def plain_way_late(child, job):
        threading.Timer(0 if job.on_demand else 3, send, [child, job]).start()

    monkeypatch.setattr(Child, "send", plain_way_late)
    assert ggp.loads(rules, "circuit").all_moves("me") == ("(go 1)", "(go 2)", "rest")
