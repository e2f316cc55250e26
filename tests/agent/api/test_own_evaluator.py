"""A user's function as the evaluator, the learnt one in that form, and the learning curve."""

import functools
import re

import numpy as np
import pytest
from support import CASES, run, run_json

import agent
import ggp
from agent.api import training

pytestmark = pytest.mark.usefixtures("kernels")


@pytest.fixture(scope="module")
def game():
    return ggp.load("tictactoe")


def even(batch):
    return np.full(batch.goals().shape, 50.0)


def turn_of(game, state):
    """The role to move, and the state after each of its moves."""
    role = "x" if "(turn x)" in game.facts(state) else "o"
    joint = {move: [move if each == role else "wait" for each in game.roles] for move in game.legal(state, role)}
    return role, {move: game.next(state, moves) for move, moves in joint.items()}


@functools.cache
def minimax(game, state):
    if game.is_terminal(state):
        return game.goal(state, "x")
    role, following = turn_of(game, state)
    return (max if role == "x" else min)(minimax(game, each) for each in following.values())


@pytest.mark.parametrize("has_priors", [False, True])
def test_ten_leaves_of_a_perfect_evaluator_play_perfectly(game, has_priors):
    rng = np.random.default_rng(0)

    def perfect(batch):
        assert not batch.is_terminal().any()
        values = [[value := minimax(game, batch.state(world)), 100 - value] for world in range(len(batch))]
        return (values, {role: rng.random(batch.legal(role).shape) for role in game.roles}) if has_priors else values

    for _ in range(25):
        state = game.initial_state
        while not game.is_terminal(state):
            role, following = turn_of(game, state)
            found = agent.analyse(game, role, state, playouts=10, evaluator=perfect)
            assert minimax(game, following[found.move]) == minimax(game, state)
            state = list(following.values())[rng.integers(len(following))]
    played = ggp.play(game, dict.fromkeys("xo", lambda: agent.Agent(10, evaluator=perfect)), seed=0, play_clock=60)
    assert played.goals == {"x": 50, "o": 50}


def test_it_is_asked_about_hundreds_of_real_states_at_once():
    game, sizes = ggp.load("connectfour"), []

    def counting(batch):
        sizes.append(len(batch))
        alone = game.batch(1, batch.state(-1))
        assert (batch.planes()[-1] == alone.planes()[0]).all()
        assert (batch.legal("red")[-1] == alone.legal("red")[0]).all()
        return even(batch)

    found = agent.analyse(game, "red", playouts=3000, evaluator=counting)
    assert (found.method, str(found.guarantee)) == ("tree search with the given evaluator", "estimate")
    assert np.average(sizes, weights=sizes) > 200


def favouring(game, role, move):
    def evaluator(batch):
        priors = batch.legal(role) * 1.0
        priors[:, game.all_moves(role).index(move)] *= 50
        return even(batch), {role: priors}

    return evaluator


@pytest.mark.parametrize(("moves", "rivals"), [(5, 1), (500, 1), (5, 5)], ids=["narrow", "wide", "simultaneous"])
def test_priors_steer_the_search(moves, rivals):
    rules = (
        "(role a) (role b) (init (step 0)) (<= terminal (true (step 30))) (goal a 50) (goal b 50) (<= (goal a 100) no)"
    )
    rules += "(<= no (true (made ?m)) (true (step 31))) (<= (next (made ?m)) (or (does a ?m) (true (made ?m))))"
    rules += "(<= (next (step ?n)) (true (step ?m)) (succ ?m ?n))" + "".join(f"(succ {n} {n + 1})" for n in range(31))
    rules += "".join(f"(legal {role} m{n})" for role, count in (("a", moves), ("b", rivals)) for n in range(count))
    game = ggp.loads(rules)
    for move, playouts in (("m1", 20), ("m3", 20), ("m2", 300)):
        policy = agent.analyse(game, "a", playouts=playouts, seed=0, evaluator=favouring(game, "a", move)).policy
        assert max(policy, key=policy.get) == move


@pytest.mark.parametrize(("name", "role"), [("kuhn-poker", "first"), (CASES / "frogs.kif", "green")])
def test_it_serves_games_with_chance_and_secrets(name, role):
    game, calls = ggp.load(name), []
    player = agent.Agent(playouts=30, evaluator=lambda batch: calls.append(batch) or even(batch))
    ggp.play(game, {role: player}, seed=0, play_clock=60)
    assert calls


@pytest.mark.parametrize(
    ("evaluator", "words"),
    [
        (lambda batch: np.zeros(len(batch)), r"values have the shape \(10,\), not \(10, 2\)"),
        (lambda batch: None, "values have the shape"),
        (lambda batch: "good", "no array of numbers"),
        (lambda batch: even(batch) * np.nan, r"world 0 is NaN; its facts are \(turn x\)"),
        (lambda batch: (even(batch), [1]), "dictionary by role"),
        (lambda batch: (even(batch), {"y": 1}), "in the evaluator's priors"),
        (lambda batch: (even(batch), {"x": even(batch)}), r"priors for x have the shape \(10, 2\), not \(10, 10\)"),
        (lambda batch: (even(batch), {"x": batch.legal("x") * np.nan}), r"legal move \(mark 1 1\) is NaN"),
        ("good", "must be a function"),
    ],
)
def test_a_bad_answer_is_named(game, evaluator, words):
    with pytest.raises(ggp.GGPError, match=words):
        agent.analyse(game, "x", seconds=30, threads=2, evaluator=evaluator)


def test_the_learnt_evaluator_has_the_same_form(tmp_path, monkeypatch):
    monkeypatch.setenv("GGP_DATA_DIR", str(tmp_path))
    game = ggp.load("tictactoe")
    with pytest.raises(ggp.GGPError, match="have been learnt"):
        agent.evaluator(game)
    agent.train(game, positions=100_000, seed=0)
    learnt, batch = agent.evaluator(game), game.batch(300, seed=0)
    for _ in range(5):
        batch.step(np.full((300, 2), -1))
    values, priors = learnt(batch)
    truth = [minimax(game, batch.state(world)) for world in range(300)]
    assert np.corrcoef(values[:, 0], truth)[0, 1] > 0.5  # self-play explores, and seldom meets such random states
    assert ((priors["o"] > 0) == batch.legal("o")).all()
    assert priors["o"].sum(axis=1) == pytest.approx(1.0 - batch.is_terminal())
    threatened = game.state(["(cell 1 1 x)", "(cell 1 2 x)", "(cell 2 2 o)", "(turn o)"])
    assert agent.analyse(game, "o", threatened, playouts=10, evaluator=learnt).move == "(mark 1 3)"


@pytest.mark.slow
def test_a_training_reports_its_loss_and_draws_it(tmp_path, monkeypatch):
    monkeypatch.setenv("GGP_DATA_DIR", str(tmp_path))
    (rules := tmp_path / "<b>&.gdl").write_text(ggp.load("connectfour").rules)
    lines = run_json("ggp", "train", rules, "--seconds", 9, "--html", page := tmp_path / "curve.html")
    losses = [line["loss"] for line in lines if line["loss"] is not None]
    assert len(losses) > 3
    assert all(0 < loss < 50 for loss in losses)
    loss_chart = page.read_text().split("<svg")[1]
    assert len(re.findall("<circle", loss_chart)) == len({line["seconds"] for line in lines if line["loss"]})
    assert "Learning &lt;b&gt;&amp;" in page.read_text()
    page.write_text("mine")
    assert "exists already" in run("ggp", "train", rules, "--html", page, status=1).stderr


def test_a_curve_measures_the_gain_on_the_way_and_changes_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(training, "REPORT_SECONDS", 0.0)
    monkeypatch.setattr(training, "GAUGE_SHARE", 3.0)
    game, values, reports = ggp.load("tictactoe"), [], []
    for curve in (False, True):
        monkeypatch.setenv("GGP_DATA_DIR", str(tmp_path / str(curve)))
        done = agent.train(game, progress=reports.append if curve else None, positions=20_000, seed=0, curve=curve)
        values.append(agent.evaluator(game)(game.batch(1))[0].tolist())
    assert values[0] == values[1]
    assert any(each.gain is not None and each.positions < done.positions for each in reports)
