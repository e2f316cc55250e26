"""`ggp check` and `ggp games`."""

import json

import pytest
from support import names_in, run, run_json, shared

from ggp.checker.checking import check
from ggp.gdl.bundled import bundled_games

TWO_STEPS = "(role me) (init one) (<= (next two) (true one)) (<= (next end) (true two)) (<= terminal (true end))\n"


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        (TWO_STEPS + "(goal me 1) (<= (legal me a) (true one))", "me has no legal move after the moves (a)"),
        (
            TWO_STEPS + "(legal me a) (<= (goal me 1) (true one))",
            "me has no goal in a terminal state after the moves (a) (a)",
        ),
        (TWO_STEPS + "(legal me a) (goal me 1) (goal me 2)", "several goals, 1 and 2"),
        ("(role me) (legal me a) (goal me 1) (next x) (<= terminal (not (role me)))", "need not end"),
        (TWO_STEPS + "(goal me 1) (contrl me) (<= (legal me a) (control me))", "did you mean 'contrl'?"),
        (TWO_STEPS + "(goal me 1) (<= (legal me a) (not (true tow)))", "makes 'tow'"),
        (
            TWO_STEPS + "(goal me 1) (role random) (legal random h) (legal random t) (legal me a)"
            "(<= (next (coin ?c)) (does random ?c)) (<= (legal me ?c) (true (coin ?c)))",
            "me cannot deduce its legal moves",
        ),
    ],
)
def test_faults_are_found(rules, expected, tmp_path):
    (tmp_path / "game.gdl").write_text(rules)
    assert any(expected in finding.message for finding in check(tmp_path / "game.gdl", 1, 0))


def test_all_findings_come_at_once_with_their_lines(tmp_path):
    path = tmp_path / "game.gdl"
    path.write_text("(role me)\n(<= (legal me ?move) (option ?mvoe))\n(<= terminal (not))\n(goal me 1)")
    assert "    (<= (legal me ?move) (option ?mvoe))\n                  ^" in run("ggp", "check", path, status=1).stdout
    findings = list(map(json.loads, run("ggp", "check", path, "--json", status=1).stdout.splitlines()))
    assert [(f["line"], f["column"], f["severity"]) for f in findings] == [
        (2, 15, "error"),
        (2, 22, "warning"),
        (3, 14, "error"),
    ]


@pytest.mark.parametrize("name", names_in("games/broken/*.kif"))
def test_each_broken_game_gets_a_finding(name):
    findings = check(shared(f"games/broken/{name}.kif"), 0.1, 0)
    assert findings
    assert all(finding.line > 0 and finding.message for finding in findings)


@pytest.mark.slow
def test_bundled_games_are_listed_and_clean():
    assert [game["name"] for game in run_json("ggp", "games")] == list(bundled_games())
    assert run("ggp", "check", *bundled_games(), "--seconds", 0.1).stdout == ""


@pytest.mark.slow
def test_bad_input_and_bad_usage_have_their_exit_codes():
    assert "did you mean 'mastermind'" in run("ggp", "match", "mastermnd", status=1).stderr
    assert "not a role" in run("ggp", "match", "--player", "nobody=auto", status=2).stderr
    assert "seconds" in run("ggp", "bench", "tictactoe", "--seconds", "nan", status=2).stderr
