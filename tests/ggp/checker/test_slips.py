"""The slips that `ggp check` finds, and `ggp why`."""

import shlex

import pytest
from support import CASES, ROOT, run, run_json

import ggp
from ggp.checker.slips.examination import examine
from ggp.gdl.bundled import bundled_games

RIGHT = (CASES / "slips/right.gdl").read_text()


def slips(text, seconds=30):
    """The time is ample, since small games run out of matches and states first."""
    return examine(ggp.loads(text, engine="interpreter").sheet, seconds, 0)


@pytest.mark.parametrize(
    ("name", "line", "words"),
    [
        ("slips/missing-qmark.gdl", 31, "did you mean '?f'?"),
        ("slips/typo-var.gdl", 26, "?pp is used only once in this rule; did you mean ?p?"),
        ("slips/no-frame.gdl", 31, "(die ?p ?f), which no rule keeps"),
        ("slips/succ-short.gdl", 9, "'succ' ends at 5"),
        ("slips/no-sees-bob.gdl", 23, "bob is not told of (die bob _)"),
        ("slips/leak.gdl", 21, "all of the move (roll"),
        ("slips/role-chance.gdl", 4, "it must be called 'random'"),
        ("input-too-short.kif", 1, "'input' misses the legal move right of me"),
        ("base-reads-state.kif", 1, "'base' depends on the state"),
    ],
)
def test_each_slip_is_the_first_finding(name, line, words):
    first = min(slips((CASES / name).read_text()).findings, key=lambda found: (found.rank, found.line, found.column))
    assert (first.line, words in first.message) == (line, True), first


def test_right_rules_are_clean_and_what_each_role_learns_is_told():
    assert slips(RIGHT) == (
        [],
        [
            "alice is told (die _) (said _); it cannot always tell (die bob _)",
            "bob is told (die _) (said _); it cannot always tell (die alice _)",
        ],
    )


@pytest.mark.slow
@pytest.mark.parametrize("name", bundled_games())
def test_bundled_games_have_no_slips(name):
    assert slips(bundled_games()[name].read_text(), 4).findings == []


@pytest.mark.parametrize(
    ("game", "old", "new", "words"),
    [
        ("sliding-tiles", "(count 12 13)", "(count 12 31)", "breaks a table"),
        ("sliding-tiles", "(count 29 30) (count 30 31)", "(count 29 30)", "never holds '31'"),
        ("connectfour", "(beside rising ?x", "(besde rising ?x", "did you mean 'beside'?"),
    ],
)
def test_other_slips(game, old, new, words):
    text = (ROOT / f"games/{game}.gdl").read_text()
    assert old in text
    assert any(words in finding.message for finding in slips(text.replace(old, new), 0).findings)


def test_arguments_in_the_wrong_order():
    wrong = RIGHT.replace("(true (die alice ?f))", "(true (die ?f alice))")
    assert "in another order, (true (die alice ?f)) could" in slips(wrong, 0).findings[0].message


def test_a_counter_that_runs_out_in_mid_match():
    rules = """(role me) (init (t 0)) (s 0 1) (s 1 2) (<= (next (t ?y)) (true (t ?x)) (s ?x ?y))
        (legal me wait) (legal me stop) (<= (next over) (does me stop)) (<= terminal (true over)) (goal me 1)"""
    assert any("(t 2) has no successor" in finding.message for finding in slips(rules).findings)


@pytest.mark.slow
def test_the_command_ranks_its_findings():
    result = run("ggp", "check", CASES / "slips/typo-var.gdl", "--seconds", 5)
    assert [line.split(": ")[2] for line in result.stdout.splitlines()[::3]] == ["likely slip", "possible slip"]
    assert "note: alice is told" in result.stderr


@pytest.mark.parametrize(
    ("sentence", "line", "holds", "words"),
    [
        ("(legal o (mark 2 2))", ["2 2"], False, "fails at (free 2 2)"),
        ("terminal", ["11", "21", "12", "22", "13"], True, "    (wins x) holds, because"),
        ("(cell 1 1 ?who)", ["1 1"], True, "(does x (mark 1 1))"),
        ("(not (goal x 100))", [], True, "(goal x 100) does not hold"),
    ],
)
@pytest.mark.slow
def test_why(sentence, line, holds, words):
    assert words in run("ggp", "why", "tictactoe", sentence, *line).stdout
    assert run_json("ggp", "why", "tictactoe", sentence, *line)[0]["holds"] is holds


@pytest.mark.slow
def test_why_follows_a_recursion_to_its_facts():
    output = run("ggp", "why", CASES / "slips/right.gdl", "(less 0 3)", "roll 1 1").stdout
    assert [line.split("   ")[-1] for line in output.splitlines() if "(succ" in line] == ["[line 9]"] * 3
    assert "did you mean 'less'" in run("ggp", "why", CASES / "slips/right.gdl", "(les 0 3)", status=1).stderr


def test_an_illegal_move_is_told_its_reason():
    game = ggp.load("tictactoe", engine="interpreter")
    with pytest.raises(ggp.MoveError, match=r"the rule in line \d+ fails at \(true \(turn o\)\)"):
        game.next(game.initial_state, ["(mark 1 1)", "(mark 2 2)"])
    seats = "--player", "red=human", "--player", "yellow=human"
    output = run("ggp", "match", "connectfour", *seats, stdin="4\n" * 7, status=1).stdout
    assert "For (drop 4), the rule in line 18 fails at (open 4)." in output


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("resized-board", "'succ' ends at 4, but the rule in line 20 looks up values of 'idx' that go on to 5"),
        ("bare-fact", "did you mean (true (turn ?r))?"),
        ("no-pass-no-sees", "no role is told anything, so a 'sees' rule is missing"),
    ],
)
def test_the_cause_comes_first(name, words):
    assert words in ggp.check(CASES / f"slips/{name}.kif")[0].message


def test_a_bare_fact_comes_before_the_error_that_stops_the_rules_from_loading():
    with pytest.raises(ggp.RulesError, match=r"(?s)did you mean \(true \(at \?x\)\)\?.*unbound"):
        ggp.loads("(role me) (init (at 1)) (<= (legal me ?y) (not (true (at ?y))))\n(<= terminal (at ?x))")


@pytest.mark.parametrize("name", ["win", "winss", "wnis"])
def test_a_head_that_is_nearly_another(name):
    text = (ROOT / "games/tictactoe.gdl").read_text().replace("(<= (wins", f"(<= ({name}", 1)
    assert f"nothing uses '{name}'; did you mean 'wins'?" in [own.message for own in slips(text, 0).findings]


def test_a_stuck_state_is_shown_and_its_command_can_be_pasted():
    found = next(own for own in ggp.check(CASES / "slips/no-pass-no-sees.kif") if own.severity == "error")
    assert (found.line, "(phase move)" in found.message, "line 19 fails at (add " in found.message) == (19, True, True)
    assert str(found).endswith(found.command)
    assert "the rule in line 19 fails at (add " in run(*shlex.split(found.command)).stdout


def test_solving_names_the_dead_end_and_the_missing_percepts():
    said = run("ggp", "solve", CASES / "slips/no-pass-no-sees.kif", "--seconds", 10, status=1).stderr
    assert ("has no legal move" in said, "'sees' rule" in said, "repeat" in said) == (True, True, False)
