"""The referee and records."""

import contextlib
import json
import socket
import threading

import pytest
from support import ROOT, play, run, run_json
from wire import server

import ggp
from agent.player import Agent

HERE = ROOT / "tests"
RECORD = HERE / "data/match-format-1.jsonl"


def match(*arguments, **options):
    return json.loads(run("ggp", "match", *arguments, "--json", cwd=HERE, **options).stdout)


@contextlib.contextmanager
def fake_player(reply):
    """Answers every request with these bytes, or with silence."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        held = []

        def answer():
            with contextlib.suppress(OSError):
                while connection := listener.accept()[0]:
                    held.append(connection)
                    if connection.recv(1 << 16) and reply is not None:
                        connection.sendall(reply)
                        connection.shutdown(socket.SHUT_WR)

        threading.Thread(target=answer, daemon=True).start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"


@pytest.mark.parametrize(
    ("reply", "kind"),
    [
        (None, "late"),
        (b"\xff\xfe rubbish", "error"),
        (b"HTTP/1.0 200 OK\r\n\r\n((", "illegal"),
        (b"HTTP/1.0 200 OK\r\n\r\n(mark 9 9)", "illegal"),
    ],
)
@pytest.mark.slow
def test_the_referee_survives_bad_remote_players(reply, kind):
    with fake_player(reply) as url:
        clock = 0.5 if reply is None else 30
        result = match("montyhall", "--player", f"candidate={url}", "--start-clock", clock, "--play-clock", clock)
    assert [(fault["step"], fault["role"], fault["kind"]) for fault in result["faults"]] == [
        (n, "candidate", kind) for n in (1, 2, 3)
    ]


def test_the_referee_survives_an_absent_player():
    with socket.socket() as unlistening:
        unlistening.bind(("127.0.0.1", 0))
        result = match("montyhall", "--player", f"candidate=http://127.0.0.1:{unlistening.getsockname()[1]}")
    assert len(result["faults"]) == result["steps"] == 3


@pytest.mark.parametrize(
    ("player", "kinds"),
    [
        ("First", set()),
        ("Illegal", {"illegal"}),
        ("Hangs", {"late"}),
        ("DiesWarmingUp", set()),
        *((name, {"error"}) for name in ("Raises", "Exits", "Asks")),
    ],
)
@pytest.mark.slow
def test_faults_of_local_players(player, kinds):
    clock = 0.6 if player == "Hangs" else 30
    result = match("montyhall", "--player", f"candidate=players:{player}", "--play-clock", clock)
    assert {fault["kind"] for fault in result["faults"]} == kinds


@pytest.mark.slow
def test_a_proposal_is_played_when_time_runs_out():
    assert (
        match("montyhall", "--player", "candidate=players:ProposesThenHangs", "--play-clock", 0.6)["faults"][0]["step"]
        == 2
    )


@pytest.mark.slow
def test_the_referee_speaks_each_dialect():
    with server("--player", "random") as process:
        for dialect in ("gdl1", "short", "long"):
            assert match("--player", f"player=http://127.0.0.1:{process.port}", "--dialect", dialect)["faults"] == []


def test_a_player_is_handed_nothing_that_depends_on_the_secret(tmp_path):
    def handed(setter):
        match(
            "--player",
            "player=players:Spy",
            "--player",
            f"random=players:{setter}",
            "--seed",
            1,
            "--record",
            tmp_path / setter,
        )
        steps = [json.loads(line) for line in (tmp_path / setter).read_text().splitlines()][1:-1]
        return [step["thoughts"]["player"]["seen"] for step in steps[:2]], steps[0]["moves"]["random"]

    (first, secret), (second, other_secret) = handed("Red"), handed("Pink")
    assert secret != other_secret
    assert first == second


@pytest.mark.slow
def test_a_seed_and_a_budget_repeat_a_match(kernels):
    first, again = (
        run("ggp", "match", "connectfour", "--seed", 3, "--playouts", 3_000, "--start-clock", 60).stdout
        for _ in range(2)
    )
    assert first == again


def test_a_record_of_format_1_opens():
    assert run_json("ggp", "replay", RECORD) == [{"goals": {"random": 100, "player": 100}, "steps": 5, "faults": []}]
    assert "256 possibilities remain" in run("ggp", "replay", RECORD).stdout


def test_a_record_cut_by_a_crash_keeps_its_finished_steps(tmp_path):
    lines = RECORD.read_text().splitlines(keepends=True)
    (tmp_path / "cut").write_text("".join(lines[:3]) + lines[3][:40])
    assert run_json("ggp", "replay", tmp_path / "cut") == [{"goals": None, "steps": 2, "faults": []}]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"player": "wait"', '"player": "watch"', ":2: watch is not legal"),
        ('["(does player wait)"]', "[]", ":2: by the rules player sees"),
        ('"player": 100}', '"player": 95}', ":7: by the rules the goals"),
        ('"version": 1', '"version": 2', ":1: format version 2"),
        ('"moves": {', '"moves": 5, "old": {', ":2: the field 'moves'"),
    ],
)
def test_a_changed_record_is_caught(old, new, cause, tmp_path):
    (tmp_path / "changed").write_text(RECORD.read_text().replace(old, new, 1))
    assert cause in run("ggp", "replay", tmp_path / "changed", status=1).stderr


@pytest.mark.slow
def test_no_file_is_overwritten(tmp_path):
    (tmp_path / "mine").write_text("precious")
    assert "exists already" in run("ggp", "match", "--record", tmp_path / "mine", status=1).stderr
    assert "exists already" in run("ggp", "replay", RECORD, "--html", tmp_path / "mine", status=1).stderr
    run("ggp", "tournament", "tictactoe", "--results", tmp_path / "mine", status=1)
    run("ggp", "tournament", "tictactoe", "--csv", tmp_path / "mine", status=1)
    assert (tmp_path / "mine").read_text() == "precious"


@pytest.mark.parametrize("roles", ["(role a)", "(role a) (role b)", "(role a) (role b) (role random)"])
@pytest.mark.parametrize("percepts", ["", "(<= (sees a ?m) (does a ?m))"])
def test_a_game_that_is_over_at_once(roles, percepts):
    game = ggp.loads(
        f"{roles} {percepts} (<= (legal ?r go) (role ?r)) (<= (goal ?r 7) (role ?r)) (<= terminal (role a))"
    )
    assert play(game, {"a": Agent}, 0) == (dict.fromkeys(game.roles, 7), [])


@pytest.mark.slow
def test_a_role_without_a_move_ends_the_match_with_the_place(tmp_path):
    (tmp_path / "stuck.gdl").write_text(
        "(role a) (role b) (legal a x) (legal a y)\n"
        "(<= (legal b x) (true p)) (<= terminal (true p)) (goal a 1) (goal b 1)"
    )
    errors = run("ggp", "match", tmp_path / "stuck.gdl", status=1).stderr
    assert "stuck.gdl:2:1: error: b has no legal move in step 1" in errors
    assert "failed" not in errors


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("--dialect", "gdl1"), "there is none"),
        (("--dialect", "short", "--player", "x=http://127.0.0.1:1"), "the rules have none"),
        (("--player", "x=127.0.0.1:1"), "http://127.0.0.1:1"),
    ],
)
def test_mistakes_about_remote_players(arguments, cause):
    assert cause in run("ggp", "match", "tictactoe", *arguments, status=2).stderr
