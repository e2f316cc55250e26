"""Rules and players that would run for ever, or cost more than the job needs."""

import asyncio
import contextlib
import itertools
import json
import signal
import subprocess
import time

import pytest
from support import CASES, ROOT, run, running

import ggp
from ggp.gdl.rules import Rule, RuleIndex
from ggp.gdl.terms import can_match
from ggp.hosting.exchange import Question
from ggp.hosting.pool import Pool
from ggp.match.entrants import HostedEntrant, MatchSettings, RandomEntrant
from ggp.match.referee import Referee
from ggp.reasoner.interpreter import codegen
from ggp.system.children import Child

LATER = "(role a) (init s) (<= (legal a go) (true s)) (next t) (<= terminal (true end)) (goal a 1)\n"
NUMBERS = "".join(f"(n {number})" for number in range(100))


@pytest.mark.parametrize("name", ["endless", "endless-wide"])
def test_endless_rules_are_refused_with_the_line(name):
    with pytest.raises(ggp.RulesError, match=rf"{name}.kif:3:1: error: this rule"):
        ggp.load(CASES / f"{name}.kif")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["endless", "endless-wide"])
@pytest.mark.parametrize("verb", ["match", "solve", "bench", "check", "tournament"])
def test_every_command_refuses_endless_rules(name, verb):
    result = run("ggp", verb, CASES / f"{name}.kif", status=1)
    assert f"{name}.kif:3:1: error" in result.stdout + result.stderr


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ("(<= (m (f ?x ?x)) (m ?x)) (<= (m z) (true t)) (<= (legal a ?x) (m ?x))", "symbols"),
        ("(<= (m (f ?x)) (k ?x)) (<= (k ?x) (m ?x)) (<= (m z) (true t)) (<= (legal a ?x) (m ?x))", "deeper"),
        ("(<= (legal a (m ?a ?b ?c ?d ?e)) (true t) (n ?a) (n ?b) (n ?c) (n ?d) (n ?e))" + NUMBERS, "answers"),
        ("(<= (next (p (f ?x ?x))) (true (p ?x))) (init (p z)) (legal a go)", "symbols"),
    ],
    ids=["doubling", "mutual", "product", "from step to step"],
)
def test_rules_that_run_away_later_in_the_match_are_stopped_too(rules, cause):
    game = ggp.loads(LATER + rules, "interpreter")
    with pytest.raises(ggp.RulesError, match=f":2:1: error: .*{cause}"):
        state = game.initial_state
        for _ in range(20):
            state = game.next(state, ["go"])


def test_a_recursion_that_asks_about_ever_larger_terms_is_stopped():
    rules = "(<= (r ?w ?w a) (r ?w (f ?w) ?z)) (<= (r ?z ?w ?z) (r ?w (f ?z) (f ?y))) (<= (r a (f a) a) (true s))"
    game = ggp.loads(LATER + rules + "(<= (legal a x) (r ?y a ?y))", "interpreter")
    with pytest.raises(ggp.RulesError, match=r":2:1: error: .*deeper"):
        game.legal(game.initial_state, "a")


def test_a_recursion_that_ends_may_build_terms():
    rules = "(<= (count (s ?x) ?m) (count ?x ?n) (after ?n ?m)) (count z 0) (<= (legal a ?x) (count ?x 99))"
    game = ggp.loads(LATER + rules + "".join(f"(after {n} {n + 1})" for n in range(99)), "interpreter")
    assert game.legal(game.initial_state, "a")[0].count("(s") == 99


def test_a_chain_of_rules_has_a_limit(monkeypatch):
    monkeypatch.setattr(codegen, "MAX_CHAIN", 10)
    with pytest.raises(ggp.RulesError, match="chain of rules"):
        ggp.loads(LATER + "(<= (legal a x) p0)" + "".join(f"(<= p{n} p{n + 1})" for n in range(600)), "interpreter")


def test_many_rules_are_compiled_a_few_at_a_time(monkeypatch):
    sizes = []
    monkeypatch.setattr(codegen, "compile", lambda text, *rest: sizes.append(len(text)) or compile(text, *rest), False)
    rules = "".join(
        f"(<= (legal a (m {n})) (p {n})) (<= (p {n}) (true s)) (<= terminal (true {n}))" for n in range(2_500)
    )
    game = ggp.loads(LATER + rules + "(next 2499)", "interpreter")
    assert len(game.legal(game.initial_state, "a")) == 2_501
    assert (game.is_terminal(game.initial_state), game.is_terminal(game.next(game.initial_state, ["go"]))) == (0, 1)
    assert max(sizes) < sum(sizes) / 5


def test_the_index_misses_no_rule():
    parts = ["a", "b", "?x", ("f", "a"), ("f", "?y"), ("g", "a", "b"), ("f", ("f", "b"))]
    atoms = [("p", *pair) for pair in itertools.product(parts, repeat=2)]
    index = RuleIndex(list(map(Rule, atoms)))
    for atom in atoms:
        found = [rule.head for rule in index.candidates(atom)]
        assert [head for head in found if can_match(atom, head)] == [head for head in atoms if can_match(atom, head)]
    assert len(index.candidates(("p", "a", "a"))) == 14


def match_with(spec, *, backup):
    async def play():
        with contextlib.closing(Pool()) as pool:
            settings = MatchSettings(ggp.load("tictactoe", "interpreter"), 1, 30, 30)
            entrants = [HostedEntrant(settings, 0, spec, pool, backup=backup), RandomEntrant(settings, 1)]
            return await Referee(settings, entrants, [spec, "random"], []).run()

    return asyncio.run(play())


def test_a_worker_is_told_each_step_once(monkeypatch):
    sent, send = [], Child.send
    monkeypatch.setattr(Child, "send", lambda child, request: sent.append(request) or send(child, request))
    result = match_with("players:First", backup=False)
    assert sum(len(request.steps) for request in sent if isinstance(request, Question)) == result.steps - 1
    assert not result.faults


@pytest.mark.parametrize("player", [pytest.param("Dies", marks=pytest.mark.slow), "Illegal", "FailsToThink"])
def test_every_move_of_the_backup_is_a_fault(player):
    result = match_with(f"players:{player}", backup=True)
    assert [fault.step for fault in result.faults] == list(range(1, result.steps + 1))


def test_a_player_that_prints_when_imported_garbles_nothing(tmp_path):
    (tmp_path / "loud.py").write_text("from ggp.player import RandomPlayer\nprint('hello')")
    result = run("ggp", "match", "montyhall", "--player", "candidate=loud:RandomPlayer", "--json", cwd=tmp_path)
    assert (json.loads(result.stdout)["faults"], "hello" in result.stderr) == ([], True)
    (tmp_path / "leaves.py").write_text("raise SystemExit")
    assert "cannot load" in run("ggp", "match", "--player", "player=leaves:P", cwd=tmp_path, status=1).stderr


def test_a_player_that_raises_is_shown_its_own_frames_once():
    errors = run("ggp", "match", "montyhall", "--player", "candidate=players:Raises", cwd=ROOT / "tests").stderr
    assert (errors.count('raise ValueError("on purpose")'), "worker.py" in errors) == (1, False)


@pytest.mark.parametrize("name", ["ggp", "mastermind"])
def test_ctrl_c_during_start_up_shows_no_traceback(name, tmp_path):
    """A module of this name stands in for a slow import, and turns the interrupt into an error, as some do."""
    (tmp_path / "numpy.py").write_text(
        "import os, signal, time\ntry:\n    os.kill(os.getpid(), signal.SIGINT)\n    time.sleep(50)\n"
        "except KeyboardInterrupt:\n    raise ImportError"
    )
    run(name, *["games"] * (name == "ggp"), cwd=tmp_path, status=130)


def test_one_ctrl_c_stops_a_step_that_would_take_hours(tmp_path):
    slow = "(<= terminal (true s) (n ?a) (n ?b) (n ?c) (n ?d) (n ?e) (n ?f) (not (any ?a ?b ?c ?d ?e ?f)))"
    slow += "(<= (any ?a ?b ?c ?d ?e ?f) (n ?a) (n ?b) (n ?c) (n ?d) (n ?e) (n ?f))"
    (tmp_path / "slow.kif").write_text(LATER + slow + NUMBERS)
    options = {"ready": "", "stdout": subprocess.PIPE}
    with running("ggp", "match", tmp_path / "slow.kif", "--player", "a=random", **options) as process:
        assert "seed" in process.stdout.readline()
        time.sleep(0.3)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
