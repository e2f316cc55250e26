"""Learning by self-play, its trial, and its store."""

import shutil
import signal

import numpy as np
import pytest
from support import ROOT, budget, play, run, run_json, running

import agent
import ggp
from agent.learning import store
from agent.learning.evaluator import LearntEvaluator
from agent.learning.learner import Learner, practise, untrained
from agent.learning.network import state_values, successor_values
from agent.learning.trial import Trial, run_trial
from agent.moves import joint_counts, joint_moves
from agent.search.evaluator import Playouts
from ggp.errors import RecordError

pytestmark = pytest.mark.usefixtures("kernels")

# Each role says ten digits, and its goal counts its sevens. Chance, if it is a role, only makes noise.
SEVENS = """(<= (legal ?r (say ?d)) (true (turn ?r)) (digit ?d)) (digit 7) (digit 8)
(<= (legal ?r wait) (role ?r) (not (true (turn ?r))))
(<= (next (turn ?s)) (true (turn ?r)) (follows ?r ?s)) (init (turn a)) (init (round 0)) (<= (init (has ?r 0)) (role ?r))
(<= (next (round ?m)) (true (round ?n)) (true (turn a)) (after ?n ?m)) (<= terminal (true (round 10)) (true (turn a)))
(<= (next (round ?n)) (true (round ?n)) (not (true (turn a)))) (<= (goal ?r ?g) (true (has ?r ?n)) (pays ?n ?g))
(<= (next (has ?r ?m)) (true (has ?r ?n)) (does ?r (say 7)) (after ?n ?m))
(<= (next (has ?r ?n)) (true (has ?r ?n)) (not (does ?r (say 7))))""" + "".join(
    f"(after {n} {n + 1}) (pays {n + 1} {10 * n + 10})" for n in range(10)
)


def sevens(*roles):
    seats = "".join(f"(role {r}) (follows {r} {s})" for r, s in zip(roles, [*roles[1:], "a"], strict=True))
    return ggp.loads(f"{seats} (pays 0 0) {SEVENS}", "circuit")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("GGP_DATA_DIR", str(tmp_path / "data"))
    return tmp_path / "data"


def test_incremental_values_are_those_of_the_plain_network():
    start = ggp.load("breakthrough").start(0)
    network, view = untrained(start).network, start.view()
    parents, joint = joint_moves(view, joint_counts(view))
    rows = start.successors(parents, joint)[0].rows
    bits = np.unpackbits(rows.view(np.uint8), axis=1, bitorder="little")
    units = np.maximum(bits @ network.inputs[:-1] + network.inputs[-1], 0)
    units[:, 0] = 1
    levels = units @ network.outputs[2:4].T
    expected = 50 + 50 * levels / np.sqrt(4 + levels**2)
    assert successor_values(network, start.rows, parents, rows, 2) == pytest.approx(expected, abs=1e-3)
    assert state_values(network, rows, 2) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("roles", [("a", "b"), ("a", "b", "c"), ("a", "random")])
def test_self_play_learns_what_good_play_is_worth(roles):
    start = sevens(*roles).start(0)
    practise(learnt := untrained(start), start, 1, budget(600_000))
    [values] = state_values(learnt.network, start.rows, len(roles))
    assert values == pytest.approx([50 if role == "random" else 95 for role in roles], abs=10)


def test_a_trial_needs_evidence():
    assert Trial([50, 50]).shows_gain()
    assert Trial([2] * 40).shows_gain()
    assert not any(Trial(gains).shows_gain() for gains in ([], [50], [50, 0], [50, -50, 50, 0], [-50] * 9))


@pytest.mark.slow
def test_a_trial_sees_through_a_bad_evaluator():
    class Backwards(Playouts):
        def values(self, states, budget):
            return 100 - super().values(states, budget)

    start = ggp.load("connectfour").start(0)
    trial = run_trial(start, Backwards(start), budget())
    assert (trial.is_settled, trial.shows_gain()) == (True, False)


def stored(game, gains):
    (learnt := untrained(start := game.start(0))).trial = Trial(gains)
    return learnt, store.keep(learnt, start, is_trained=True)


def test_what_is_stored_is_used_only_on_evidence_and_never_where_play_must_repeat(monkeypatch):
    game = ggp.load("connectfour")

    def evaluator(work=None):
        return type(Learner(game.start(0), 1, 1 << 30).evaluator(budget(work)))

    before = play(game, {"red": agent.Agent}, 3, playouts=2_000)
    stored(game, [50, -50])
    assert evaluator() is Playouts
    stored(game, [50] * 5)
    assert (evaluator(), evaluator(1_000)) == (LearntEvaluator, Playouts)
    assert "learnt" in agent.analyse(game, "red", seconds=1).method
    assert play(game, {"red": agent.Agent}, 3, playouts=2_000) == before
    monkeypatch.setenv("GGP_LEARNING", "off")
    assert evaluator() is Playouts


def test_a_damaged_store_costs_a_warning(caplog):
    game = ggp.load("tictactoe")
    learnt, path = stored(game, [50] * 5)
    whole, start = path.read_bytes(), game.start(0)
    for place in range(0, len(whole), 23):
        path.write_bytes(
            whole[:place] + bytes([whole[place] ^ 16]) + whole[place + 1 :] if place % 2 else whole[:place]
        )
        caplog.clear()
        if (found := store.recall(start)) is None:
            assert "going on without it" in caplog.text
        else:
            assert (found.network.outputs == learnt.network.outputs).all()
            assert (
                state_values(found.network, start.rows, 2).tolist()
                == state_values(learnt.network, start.rows, 2).tolist()
            )
    path.write_bytes(whole)
    with pytest.raises(RecordError, match="other rules"):
        store.read(path, ggp.load("connectfour").start(0))


def test_only_what_matches_learnt_is_ever_dropped(folder, monkeypatch):
    monkeypatch.setattr(store, "MAX_FROM_MATCHES", 1)
    for name in ("tictactoe", "connectfour"):
        for is_trained in (True, False):
            store.keep(untrained(start := ggp.load(name).start(0)), start, is_trained=is_trained)
    assert [len(list((folder / name).iterdir())) for name in ("trained", "from-matches")] == [2, 1]


def test_a_store_of_format_1_opens():
    start = ggp.load("tictactoe").start(0)
    learnt = store.read(ROOT / "tests/data/learnt-format-1.npz", start)
    assert state_values(learnt.network, start.rows, 2)[0] == pytest.approx([50, 50], abs=10)


@pytest.mark.slow
def test_training_keeps_its_work_on_ctrl_c_resumes_and_travels(folder, tmp_path):
    with running("ggp", "train", "breakthrough", "--seconds", 1_000, ready="positions in") as process:
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    [first] = run_json("ggp", "train", "breakthrough", "--export", tmp_path / "copy")
    shutil.rmtree(folder)
    run("ggp", "train", "breakthrough", "--import", tmp_path / "copy")
    [later] = run_json("ggp", "train", "breakthrough", "--seconds", 1)
    assert 0 < first["positions"] < later["positions"]
    assert "longer training" in run("ggp", "train", "breakthrough", "--import", tmp_path / "copy", status=1).stderr
    assert "hides information" in run("ggp", "train", "kuhn-poker", status=1).stderr


def test_a_game_that_cannot_be_played_is_not_learnt():
    with pytest.raises(ggp.RulesError, match="b has no legal move"):
        agent.train(ggp.loads("(role a) (role b) (legal a go) (<= terminal (true end))"), 1)
