"""States, matches and checks from Python."""

import copy
import pickle
import subprocess
import sys
import time

import players
import pytest
from support import CASES, ROOT, run, run_json

import agent
import ggp
from ggp.player import RandomPlayer
from ggp.reasoner import engine as engines


def test_a_state_from_texts(engine):
    game = ggp.load("tictactoe", engine)
    state = game.next(game.initial_state, ["(mark 2 2)", "wait"])
    for made in (game.state(["(CELL 2  2 x)", "(turn o)"]), ggp.State(frozenset(game.facts(state)))):
        assert (made, hash(made), game.legal(made, "o")) == (state, hash(state), game.legal(state, "o"))
    assert pickle.loads(pickle.dumps(state)) == copy.deepcopy(state) == state
    with pytest.raises(AttributeError):
        state._facts = frozenset()


@pytest.mark.parametrize(
    ("facts", "cause"),
    [
        ("(turn x)", "collection"),
        ([("turn", "x")], "KIF text"),
        (["(turn"], "not a KIF term"),
        (["(cell 1 4 x)"], "no fact"),
    ],
)
def test_bad_facts_are_named(facts, cause, engine):
    with pytest.raises(ggp.MoveError, match=cause):
        ggp.load("tictactoe", engine).state(facts)


def test_a_state_of_another_game_is_refused(engine):
    game, other = ggp.load("tictactoe", engine), ggp.load("phantom-tictactoe", engine).initial_state
    pickled = pickle.loads(pickle.dumps(ggp.load("connectfour", "interpreter").initial_state))
    for use in (
        game.facts,
        game.is_terminal,
        lambda state: game.playouts(state, 1),
        lambda s: agent.analyse(game, "x", s),
    ):
        with pytest.raises(ggp.MoveError, match="another game, phantom-tictactoe"):
            use(other)
        with pytest.raises(ggp.MoveError, match=r"\(turn red\) is no fact"):
            use(pickled)


@pytest.mark.parametrize(
    ("facts", "cause"),
    [
        (["wall", "(at 1)"], "take turns"),
        (["(at 1)", "tick"], "wall always"),
        (["wall", "tick", "(at 1)", "(at 2)"], "together"),
    ],
)
def test_a_state_that_no_match_reaches_gets_the_answers_of_the_rules(facts, cause):
    rules = """(role me) (init wall) (init tick) (init (at 0)) (s 0 1) (s 1 2) (s 2 3) (<= (next wall) (true wall))
    (<= (next tock) (true tick)) (<= (next tick) (true tock)) (<= (next (at ?y)) (true (at ?x)) (s ?x ?y))
    (<= (legal me (go ?x)) (true (at ?x))) (<= (legal me climb) (true wall)) (<= terminal (true (at 3))) (goal me 5)"""
    game, plain = ggp.loads(rules, "circuit"), ggp.loads(rules, "interpreter")
    state = game.state(facts)
    assert (game.legal(state, "me"), game.next(state, ["(go 1)"])) == (
        plain.legal(state, "me"),
        plain.next(state, ["(go 1)"]),
    )
    assert game.playouts(state, 5) == {"me": 5}
    with pytest.raises(ggp.MoveError, match=cause):
        game.batch(1, state)


def test_single_states_go_to_the_quicker_engine(monkeypatch):
    quick, now = ggp.load("tictactoe", "interpreter").interpreter, [0.0]

    class Slow:
        def __getattr__(self, name):
            now[0] += 1
            return getattr(quick, name)

    monkeypatch.setattr(time, "perf_counter", lambda: now[0])
    assert engines.quicker(Slow(), quick, quick.initial, 2) is engines.quicker(quick, Slow(), quick.initial, 2) is quick


def test_playouts_from_a_state(engine):
    game = ggp.load("tictactoe", engine)
    cells = ["1 1 x", "1 2 x", "2 1 o", "2 2 o", "3 1 x", "3 3 o", "2 3 x"]
    state = game.state([*(f"(cell {cell})" for cell in cells), "(turn o)"])
    means = game.playouts(state, 1_001, seed=3)
    assert means == game.playouts(state, 1_001, seed=3) == pytest.approx({"x": 75, "o": 25}, abs=3)


def test_seeded_playouts_and_numbers_are_the_same_in_every_process():
    script = """import ggp
slow, fast = (ggp.load("tictactoe", engine) for engine in ("interpreter", "circuit"))
print(slow.playouts(slow.initial_state, 50, 1), fast.all_facts, fast.all_moves("o"))"""
    assert len({subprocess.check_output([sys.executable, "-c", script]) for _ in range(2)}) == 1


def test_a_notebook_shows_a_board_and_text_stays_text():
    game = ggp.loads(ggp.load("tictactoe", "interpreter").rules.replace("turn", "<b>"), "interpreter")
    shown = game.next(game.initial_state, ["(mark 2 2)", "wait"])._repr_html_()
    assert ("2 . x ." in shown, "(&lt;b&gt; o)" in shown) == (True, True)


def test_check_gives_findings_as_data():
    [finding] = ggp.check("(role me)\n(<= (legal me ?x) (role me)) (goal me 1) terminal")
    assert (finding.line, finding.severity, "unbound" in finding.message) == (2, "error", True)
    assert ggp.check("tictactoe", seconds=0) == ggp.check(ggp.load("tictactoe", "interpreter"), seconds=0) == []
    assert "no legal move" in " ".join(finding.message for finding in ggp.check(CASES / "no-noop.gdl"))


def test_a_match_in_this_process_is_the_referees_match():
    game, asked = ggp.load("kuhn-poker", "interpreter"), []

    class Local(RandomPlayer):
        def play(self, turn):
            asked.append(turn)
            return super().play(turn).upper()

    matches = [ggp.play(game, {"FIRST": Local}, seed=seed) for seed in range(8)]
    options = "--player", "first=ggp.player:RandomPlayer", "--player", "second=random", "--seed", 0, "--games", 8
    assert [(m.goals, len(m.moves)) for m in matches] == [
        (line["goals"], line["steps"]) for line in run_json("ggp", "match", "kuhn-poker", *options)
    ]
    assert [len(turn.history) for turn in asked[:3]] == [0, 1, 2]
    assert not any(step.moves for turn in asked for step in turn.history)


def test_mistakes_in_a_match_reach_the_caller():
    game = ggp.load("tictactoe")
    with pytest.raises(ValueError, match="on purpose"):
        ggp.play(game, {"x": players.Raises})
    with pytest.raises(ggp.MoveError, match=r"step 1: \(no such move\) is not legal for x"):
        ggp.play(game, {"x": players.Illegal()})
    for misuse in (
        {"z": players.First},
        {"x": int},
        {"x": ggp.Player},
        [players.First],
        dict.fromkeys("xo", players.First()),
    ):
        with pytest.raises(ggp.GGPError):
            ggp.play(game, misuse)


@pytest.mark.parametrize("name", ["Heir", "Delegates"])
def test_a_player_can_build_on_the_agent(name, kernels):
    game = ggp.load("tictactoe")
    assert ggp.play(game, {"x": getattr(players, name), "o": agent.Agent}, seed=1).goals == {"x": 50, "o": 50}


@pytest.mark.slow
def test_a_hosted_player_gets_batches(kernels):
    options = "--player", "x=players:Batched", "--player", "o=random", "--play-clock", 100, "--json"
    assert '"faults": []' in run("ggp", "match", "tictactoe", *options, cwd=ROOT / "tests").stdout


def test_a_player_does_not_wait_for_the_circuit_unasked(monkeypatch):
    game, engines_seen = ggp.load("tictactoe", "interpreter"), set()

    def never_ready(_memory, stop):
        stop.wait()
        raise ggp.CircuitError

    class Sampler(ggp.Player):
        def play(self, turn):
            self.seat.game.playouts(turn.state, 5)
            engines_seen.add((self.seat.game.engine, self.seat.game.wait_for_circuit(0)))
            return turn.legal[0]

    monkeypatch.setattr(game.circuit, "make", never_ready)
    ggp.play(game, {"x": Sampler})
    assert engines_seen == {("interpreter", False)}


def test_an_agent_that_is_kept_from_match_to_match_takes_its_new_seat(kernels):
    game, player = ggp.load("tictactoe"), players.Heir()
    assert min(ggp.play(game, {role: player}, seed=1).goals[role] for role in "xo") >= 50
