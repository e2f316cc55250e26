"""Learning by self-play, its trial, and its store."""

import dataclasses
import itertools
import random
import shutil
import signal
import time
import zipfile

import numpy as np
import pytest
from agent.learning.learner import Learner, untrained
from agent.learning.practice import Practice
from agent.learning.trial import Contest, Trial
from support import ROOT, budget, play, run, run_json, running

import agent
import ggp
from agent.learning import abreast, mixing, store
from agent.learning.descent import families_of
from agent.learning.evaluator import LearntEvaluator
from agent.learning.network import state_values, successor_values
from agent.search.beam import BeamSearch
from agent.search.evaluator import Appraisal, Evaluator, Playouts, TracedPlayouts
from agent.search.mcts.search import TreeSearch
from agent.worlds.position import known_position
from ggp.budget import Budget
from ggp.errors import RecordError
from ggp.state import facts_of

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


def first_values(learnt, start):
    return LearntEvaluator(learnt.network).values(start, budget())[0].tolist()


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("GGP_DATA_DIR", str(tmp_path / "data"))
    return tmp_path / "data"


def test_incremental_values_are_those_of_the_plain_network():
    start = ggp.load("breakthrough").start(0)
    network, view = untrained(start).network, start.view()
    parents, joint = view.joint_moves()
    before, rows = (start.engine.with_features(b.rows, budget()) for b in (start, start.successors(parents, joint)[0]))
    bits = np.unpackbits(rows.view(np.uint8), axis=1, bitorder="little")
    units = np.maximum(bits @ network.inputs[:-1] + network.inputs[-1], 0)
    units[:, 0] = 1
    levels = units @ network.outputs[2:4].T
    expected = 50 + 50 * levels / np.sqrt(4 + levels**2)
    assert successor_values(network, before, parents, rows, 2) == pytest.approx(expected, abs=1e-3)
    assert state_values(network, rows, 2) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("roles", [("a",), ("a", "b"), ("a", "b", "c"), ("a", "random")])
def test_self_play_learns_what_good_play_is_worth(roles):
    start = sevens(*roles).start(0)
    Practice(learnt := untrained(start), start, 1, 1e6).run(budget(1_000_000))
    values = first_values(learnt, start)
    assert values == pytest.approx([50 if role == "random" else 95 for role in roles], abs=10)


def test_a_trial_needs_evidence():
    assert Trial([50, 50]).shows_gain()
    assert Trial([2] * 40).shows_gain()
    assert not any(Trial(gains).shows_gain() for gains in ([], [50], [50, 0], [50, -50, 50, 0], [-50] * 9))


class Backwards(Playouts):
    def appraise(self, *arguments):
        return Appraisal(100 - super().appraise(*arguments).values)


@pytest.mark.slow
def test_a_trial_sees_through_a_bad_evaluator():
    start = ggp.load("connectfour").start(0)
    Contest(trial := Trial(), start, Backwards(start), Playouts(start)).run(budget(), lambda trial: trial.is_settled)
    assert (trial.is_settled, trial.shows_gain()) == (True, False)


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "is_better"), [(Playouts, True), (Backwards, False)])
def test_matches_played_abreast_tell_a_good_evaluator_from_a_bad_one(kind, is_better, monkeypatch):
    """With many more playouts than the other side has, or with their opposite. The trial is often interrupted."""
    monkeypatch.setattr(abreast.PlayoutsContest, "_is_slow", lambda *_: True)
    start = ggp.load("connectfour").start(0)
    (evaluator := kind(start)).effort = 200
    contest = abreast.PlayoutsContest(trial := Trial(), start, evaluator, Playouts(start))
    while len(trial.gains) < 60:
        contest.run(Budget.until(time.monotonic() + 0.01), lambda trial: len(trial.gains) >= 60)
    assert trial.gain > 20 if is_better else trial.gain < -20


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
            assert first_values(found, start) == first_values(learnt, start)
    path.write_bytes(whole)
    with pytest.raises(RecordError, match="other rules"):
        store.read(path, ggp.load("connectfour").start(0))


@pytest.mark.parametrize(
    "header",
    [
        "{'descr': '<f8', 'shape': (",
        "{'descr': '<f8,(', 'fortran_order': False, 'shape': ()}",
        "{'descr': '<f8', 'fortran_order': False, 'shape': (99999999999999,)}",
    ],
)
def test_a_damaged_array_costs_a_warning(header, caplog):
    game = ggp.load("tictactoe")
    with zipfile.ZipFile(stored(game, [50] * 5)[1], "w") as archive:
        archive.writestr("format.npy", b"\x93NUMPY\1\0" + len(header).to_bytes(2, "little") + header.encode())
    assert (store.recall(game.start(0)), "going on without it" in caplog.text) == (None, True)


def test_only_what_matches_learnt_is_ever_dropped(folder, monkeypatch):
    monkeypatch.setattr(store, "MAX_FROM_MATCHES", 1)
    for name in ("tictactoe", "connectfour"):
        for is_trained in (True, False):
            store.keep(untrained(start := ggp.load(name).start(0)), start, is_trained=is_trained)
    assert [len(list((folder / name).iterdir())) for name in ("trained", "from-matches")] == [2, 1]


def test_a_store_of_format_1_opens():
    start = ggp.load("tictactoe").start(0)
    learnt = store.read(ROOT / "tests/data/learnt-format-1.npz", start)
    assert first_values(learnt, start) == pytest.approx([50, 50], abs=10)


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


def test_a_game_that_cannot_be_played_is_not_learnt():
    with pytest.raises(ggp.RulesError, match="b has no legal move"):
        agent.train(ggp.loads("(role a) (role b) (legal a go) (<= terminal (true end))"), 1)


def features_of(game, facts):
    engine = game.start(0).engine
    row = engine.with_features(engine.pack(facts_of(game.state(facts))), budget())
    bits = np.flatnonzero(np.unpackbits(row.view(np.uint8), bitorder="little"))
    found = [engine.row_layout().features.get(bit) for bit in bits]
    return {(each.kind, *map(game.sheet.text, each.facts)) for each in found if each and each.kind}


def test_a_threat_is_a_move_that_would_win_and_a_blocked_line_is_none():
    game, rng, seen = ggp.load("tictactoe", "circuit"), random.Random(0), 0
    for _ in range(60):
        state = game.initial_state
        while not game.is_terminal(state):
            legal = [game.legal(state, role) for role in game.roles]
            number = int(len(legal[1]) > 1)
            winning = set()
            for moves in itertools.product(*legal):
                if game.goal(after := game.next(state, moves), game.roles[number]) == 100:
                    winning |= set(game.facts(after)) - set(game.facts(state))
            threats = {
                fact for kind, fact, *_ in features_of(game, game.facts(state)) if kind == f"role {number} threatens"
            }
            if len(legal[number]) > 1:
                assert threats <= winning
                assert bool(threats) == bool(winning)
                seen += len(threats)
            state = game.next(state, list(map(rng.choice, legal)))
    assert seen > 30


def test_what_a_role_can_end_is_what_one_of_its_moves_ends():
    game, rng, taken = ggp.load("breakthrough", "circuit"), random.Random(0), 0
    state = game.initial_state
    for step in itertools.count():
        if game.is_terminal(state):
            break
        legal, facts = [game.legal(state, role) for role in game.roles], set(game.facts(state))
        losses = [facts - set(game.facts(game.next(state, moves))) for moves in itertools.product(*legal)]
        kind = f"in phase {step % 2} role {step % 2} can end"
        found = {fact for own, fact, *_ in features_of(game, facts) if own == kind}
        assert found == {fact for fact in set().union(*losses) if game.roles[step % 2] != fact[:-1].split(" ", 1)[-1]}
        taken += any(game.roles[1 - step % 2] in fact for fact in found)
        state = game.next(state, list(map(rng.choice, legal)))
    assert taken > 5


def test_traces_tell_the_moves_of_each_playout():
    start = sevens("a", "b").start(0)
    _, joint = (view := start.view()).joint_moves(view.joint_counts())
    states, _ = start.successors(np.zeros(2, np.int64), joint)
    while not (following := random_step(states)).view().ended.any():
        states = following
    means, traces = states.engine.traced_rollouts(states.rows, states.rng, budget(), False)
    seven = states.engine.move_id(1, ("say", "7"))
    made = traces.made[0, seven][:, None] >> np.arange(16) & 1
    for leaf in range(2):
        assert traces.surprises[leaf::2, :, 1] == pytest.approx(10 * (made[leaf::2] - made[leaf::2].mean()))
    assert 0.3 < made.mean() < 0.7
    assert means == pytest.approx(states.playouts(4_000), abs=1.5)


def random_step(states):
    places = np.arange(len(states))
    return states.successors(places, states.view().random_moves(places, states.rng))[0]


def test_rave_ranks_moves_that_the_search_has_not_tried():
    digits = "".join(f"(worth {n} {100 * (n == 37)})" for n in range(60))
    rules = f"""(role a) {digits} (init (step 0)) {"".join(f"(after {n} {n + 1})" for n in range(20))}
    (<= (legal a (take ?n)) (worth ?n ?w) (not (true (has ?n)))) (<= (next (has ?n)) (does a (take ?n)))
    (<= (next (has ?n)) (true (has ?n))) (<= (next (step ?m)) (true (step ?n)) (after ?n ?m))
    (<= terminal (true (step 20))) (<= (goal a 100) (true (has 37))) (<= (goal a 0) (not (true (has 37))))"""
    start = ggp.loads(rules, "circuit").start(0)
    search = TreeSearch(start, TracedPlayouts(start), 1, 1 << 22)
    search.move_to(start, budget())
    edges = search.tree.edges[:60]
    assert start.move_text(edges["move"][edges["prior"].argmax()]) == "(take 37)"


def test_a_beam_follows_the_evaluator_that_it_is_handed():
    """Only one line of forty digits scores, and the work suffices for one beam."""
    steps = "".join(f"(after {n} {n + 1})" for n in range(40))
    game = ggp.loads(
        f"""(role a) {steps} (init (step 0)) (legal a (say 0)) (legal a (say 1))
        (<= (next (step ?m)) (true (step ?n)) (after ?n ?m)) (<= (next (said ?n ?d)) (true (step ?n)) (does a (say ?d)))
        (<= (next (said ?n ?d)) (true (said ?n ?d))) (<= terminal (true (step 40)))
        (<= (ones 0) (true (said 0 1)))
        (<= (ones ?m) (ones ?n) (after ?n ?m) (true (said ?m 1))) (<= (goal a 100) (ones 39))""",
        "circuit",
    )
    start, asked = game.start(0), []

    class CountsOnes(Evaluator):
        def appraise(self, states, parents, successors, budget):
            asked.append(len(states))
            facts = map(states.engine.unpack, states.rows)
            return Appraisal(np.array([[sum(f[0] == "said" and f[2] == "1" for f in own)] for own in facts], float))

    (beam := BeamSearch(start, 1 << 26)).also_rank_by(CountsOnes())
    assert beam.solve(known_position(start, 0, game.interpreter.initial), budget(6_000)).values == {0: 100}
    assert len(asked) > 30


@pytest.mark.slow
def test_what_the_start_clock_was_too_short_for_is_learnt_between_moves():
    game = ggp.load("breakthrough", "circuit")
    learner = Learner(game.start(0), 1, 1 << 30)
    for _ in range(600):
        if isinstance(learner.evaluator(budget()), LearntEvaluator):
            break
        learner.catch_up(budget().at_most(0.1))
    assert store.recall(game.start(0)).trial.shows_gain()


def test_playouts_are_mixed_in_where_they_know_more_than_the_network(monkeypatch):
    monkeypatch.setattr(mixing, "MIN_MOVES", 0)
    monkeypatch.setattr(Budget, "at_most", lambda *_: budget(30_000))
    start = ggp.load("breakthrough").start(0)
    learnt, families = untrained(start), families_of(start)
    assert mixing.playout_share(learnt.network, families, start, budget()) == mixing.SHARE
    monkeypatch.setattr(Playouts, "values", lambda _, states, __: states.rng.uniform(0, 100, (len(states), 2)))
    assert mixing.playout_share(learnt.network, families, start, budget()) == 0


def test_a_stored_share_of_playouts_is_used():
    start = ggp.load("connectfour").start(0)
    learnt = dataclasses.replace(untrained(start), trial=Trial([50] * 5), playout_share=0.5)
    store.keep(learnt, start, is_trained=True)
    (evaluator := Learner(start, 1, 1 << 30).evaluator(budget())).effort = 20_000
    expected = (first_values(learnt, start) + start.rollouts(20_000, decisive=True)[0][0]) / 2
    assert evaluator.values(start, budget())[0] == pytest.approx(expected, abs=0.7)
    assert evaluator.playouts > 0
