"""The agent from Python, `ggp analyse`, and stored strategies."""

import json

import pytest
from support import CASES, ROOT, budget, run, run_json
from toys import BLIND_CALLS, PENNIES, uniform

import agent
import ggp
from agent.api.strategy_file import strategy_json
from agent.hidden.cfr.regrets import RegretSolver
from agent.search.exhaustive import search

pytestmark = pytest.mark.usefixtures("kernels")


@pytest.mark.parametrize(("name", "chips", "points"), [("kuhn-poker", 11 / 24, 25), ("leduc-poker", 2.373611111, 3)])
def test_the_exploitability_of_uniform_play_is_that_of_open_spiel(name, chips, points):
    game = ggp.load(name)
    assert agent.exploitability(game, uniform(game)) == pytest.approx(chips * points)


def test_exploitability_refuses_what_is_no_policy():
    game = ggp.loads(PENNIES)
    assert agent.exploitability(game, lambda role, history: {"H": 1}) == 50
    for answer, cause in (
        ({"h": 0.5}, "sum to 0.5"),
        ({"x": 1}, "not legal"),
        ("h", "no dictionary"),
        ({"h": -1}, "-1"),
    ):
        with pytest.raises(ggp.MoveError, match=cause):
            agent.exploitability(game, lambda role, history, answer=answer: answer)


def test_analysing_a_state(engine):
    game = ggp.load("tictactoe", engine)
    state = game.state(["(cell 1 1 x)", "(turn o)"])
    found = agent.analyse(game, "O", state, seconds=30)
    assert (found.move, found.policy, found.value, found.guarantee) == ("(mark 2 2)", {"(mark 2 2)": 1}, 50, "exact")
    assert list(found.values.values()) == [50] + [0] * 7
    assert agent.analyse(game, "o", history=[ggp.Step(moves=("(mark 1 1)", "wait"))], seconds=30) == found


def test_analysing_a_history():
    game = ggp.load("kuhn-poker")
    history = [ggp.Step("WAIT", percepts=("(card  jack)",)), ggp.Step("wait", percepts=["(did first check)"])]
    found = agent.analyse(game, "second", history=history, seconds=30)
    assert (found.guarantee, found.policy) == ("bounded", pytest.approx({"bet": 1 / 3, "check": 2 / 3}, abs=0.01))
    assert found.error_bound < 1e-3
    assert {agent.analyse(game, "second", history=history, seconds=30, seed=seed).move for seed in range(20)} == {
        "bet",
        "check",
    }


def test_analysing_a_hidden_game_from_a_state_that_all_know():
    game = ggp.load("kuhn-poker")
    dealt = game.next(game.initial_state, ["wait", "wait", "(deal queen jack)"])
    assert agent.analyse(game, "first", dealt, seconds=30).value == pytest.approx(75, abs=0.01)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"role": "random"}, "at random"),
        ({"history": [ggp.Step("wait", percepts=("(card ace)",))]}, "step 1 of the history cannot happen"),
        ({"history": [ggp.Step("bet", percepts=("(card king)",))]}, "step 1 of the history cannot happen"),
        ({"history": ["wait"]}, "expected a ggp.Step"),
        ({"history": [ggp.Step("wait", percepts="(card king)")]}, "a tuple"),
        ({"seconds": float("nan")}, "seconds"),
    ],
)
def test_a_bad_question_is_named(arguments, cause):
    with pytest.raises(ggp.GGPError, match=cause):
        agent.analyse(ggp.load("kuhn-poker"), **{"role": "first"} | arguments)


def test_calls_on_one_game_share_what_was_solved(monkeypatch):
    game = ggp.load("tictactoe")
    solved = agent.solve(game)
    monkeypatch.setattr(search, "Exploration", None)
    assert agent.solve(game) is solved
    assert agent.analyse(game, "o", game.state(["(cell 2 2 x)", "(turn o)"])).guarantee == agent.Guarantee.EXACT


@pytest.mark.parametrize(
    "name", ["kuhn-poker", "montyhall", PENNIES, pytest.param("tictactoe", marks=pytest.mark.slow)], ids=range(4)
)
def test_a_solution_cannot_be_exploited(name):
    game = ggp.loads(name) if "(" in name else ggp.load(name)
    solved = agent.solve(game)
    assert agent.exploitability(game, solved.policy) == pytest.approx(solved.exploitability, abs=1e-6)


@pytest.mark.slow
def test_solve_writes_the_whole_strategy(tmp_path):
    for _ in range(2):
        [printed] = run_json("ggp", "solve", "leduc-poker", "--output", tmp_path / "strategy")
    stored = json.loads((tmp_path / "strategy").read_text())
    assert sum(len(choice["policy"]) > 0 for choice in stored["choices"]) >= 288
    policy = agent.load_strategy(tmp_path / "strategy")
    assert agent.exploitability(ggp.load("leduc-poker"), policy) == pytest.approx(printed["exploitability"], abs=1e-7)


@pytest.mark.parametrize(
    ("rules", "role", "least"),
    [
        ((ROOT / "games/tictactoe.gdl").read_text(), "o", 50),
        ((ROOT / "games/mastermind.gdl").read_text(), "player", 100),
        ((CASES / "reroll.kif").read_text(), "me", 100),
        (BLIND_CALLS, "me", 100),
    ],
    ids=["tictactoe", "mastermind", "reroll", "blind"],
)
def test_a_stored_strategy_plays_whole_matches(rules, role, least, tmp_path):
    game = ggp.loads(rules)
    (tmp_path / "strategy").write_bytes(strategy_json(agent.solve(game, 100), 200))
    policy = agent.load_strategy(tmp_path / "strategy")

    class Reader(ggp.Player):
        def play(self, turn):
            [move] = policy(role, turn.history)
            return move

    assert min(ggp.play(game, {role: Reader}, seed).goals[role] for seed in range(40)) == least


def test_a_strategy_of_format_1_opens():
    policy = agent.load_strategy(ROOT / "tests/data/strategy-format-1.json")
    assert agent.exploitability(ggp.load("montyhall"), policy) == pytest.approx(0)
    assert policy("candidate", [ggp.Step("(pick 1)"), ggp.Step("wait", percepts=("(goat 2)",))]) == {"switch": 1}


@pytest.mark.slow
def test_the_analyse_command():
    [found] = run_json("ggp", "analyse", "tictactoe", "(mark 1 1)", "2 1", "MARK 1 2", "--seconds", 30)
    assert (found["move"], found["value"], found["guarantee"]) == ("(mark 1 3)", 0, "exact")
    assert "second plays call" in run("ggp", "analyse", "kuhn-poker", "deal jack king", "bet", "--seconds", 30).stdout
    for line, cause in ((("tictactoe", "1 1", "1 1"), "move 2, 1 1, is not legal for o"),):
        assert cause in run("ggp", "analyse", *line, status=1).stderr


def test_a_rough_solution_is_worked_out_again(monkeypatch, tmp_path):
    monkeypatch.setenv("GGP_CACHE_DIR", str(tmp_path))
    game, run_rounds = ggp.load("kuhn-poker"), RegretSolver.run
    with monkeypatch.context() as patch:
        patch.setattr(RegretSolver, "run", lambda self, _, tolerance: run_rounds(self, budget(150), 0))
        rough = agent.solve(game)
    assert agent.solve(game).error_bound < 2e-4 < rough.error_bound
    assert agent.exploitability(game, rough.policy) == pytest.approx(rough.exploitability)


@pytest.mark.parametrize(
    ("name", "moves", "method"),
    [
        ("tictactoe", ["2 2"], "exhaustive"),
        ("sliding-tiles", [], "beam"),
        ("mastermind", ["red blue pink green"], "expectimax"),
    ],
)
@pytest.mark.slow
def test_analyse_knows_what_solve_has_just_proven(name, moves, method, tmp_path, monkeypatch):
    monkeypatch.setenv("GGP_CACHE_DIR", str(tmp_path))
    run("ggp", "solve", name)
    [found] = run_json("ggp", "analyse", name, *moves, "--seconds", 1e-6)
    assert (found["guarantee"], method in found["method"]) == ("exact", True)


def test_the_command_where_chance_moves_next():
    [found] = run_json("ggp", "analyse", "kuhn-poker", "--seconds", 12)
    assert (found["role"], len(found["outcomes"])) == ("first", 6)
    assert found["value"] == pytest.approx(48.61, abs=0.01)
