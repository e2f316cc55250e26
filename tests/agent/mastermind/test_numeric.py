"""The `mastermind` command."""

import gzip
import json
import re
import signal
import string
import subprocess
import sys

import click
import numpy as np
import pytest
from pseudo_terminal import at_terminal
from support import command, plain_score, run, run_json

from agent.mastermind.books import FOLDER
from agent.mastermind.codes import Space
from agent.mastermind.session import GuessingSession
from agent.mastermind.solver import Solver
from agent.mastermind.strategies import histogram, make_strategy

PROMPT = "Enter the score for this guess: "
BULLS_AND_COWS = "--symbols", "0123456789", "--no-repeats"
OPTIMAL_TREE = FOLDER / "4x6.json"


def test_scores():
    space = Space()
    guesses = map(space.parse_code, ["1122", "3344", "1155", "2236", "2246", "2426"])
    assert [space.score(guess, space.parse_code("2426")) for guess in guesses] == [11, 1, 0, 21, 22, 40]


@pytest.mark.parametrize(
    "space", [Space(), Space(7, 5), Space(7, 9, repeats=False), Space(4, 26, symbols=string.ascii_uppercase)]
)
def test_fast_scoring_agrees_with_the_definition(space):
    guess, places = space.codes[len(space) // 3], np.random.default_rng(0).integers(len(space), size=300)
    expected = [plain_score(space.text(guess), space.text(code)) for code in space.codes[places]]
    assert space.scores(np.array([guess]), space.codes)[0, places].tolist() == expected


@pytest.mark.parametrize("seed", [0, 1])
def test_the_default_is_optimal_within_five_for_any_seed(seed):
    space, lengths = Space(), []
    strategy = make_strategy("optimal", space, None)
    for secret in map(space.text, space.codes):
        session, score = GuessingSession(space, strategy, np.random.default_rng(seed)), 0
        while score != 40:
            session.score(score := plain_score(space.text(session.guess()), secret))
        lengths.append(session.guesses)
    assert (sum(lengths), max(lengths)) == (5626, 5)


@pytest.mark.parametrize(("name", "total"), [("knuth", 5801), ("parts", 5668), ("entropy", 5722)])
def test_published_totals(name, total):
    assert run_json("mastermind", "stats", "--strategy", name)[0]["total"] == total


@pytest.mark.parametrize(
    ("pegs", "colors", "total"),
    [(3, 4, 206), (3, 6, 854), (4, 4, 905), (4, 5, 2463), (5, 4, 3954), (4, 6, 5625), (1, 3, 6), (2, 1, 1)],
)
def test_published_optima(pegs, colors, total):
    assert Solver(Space(pegs, colors)).plan().total == total


@pytest.mark.slow
def test_the_shipped_tree_is_the_solvers(tmp_path):
    run("mastermind", "solve", "--max-guesses", 5, "--output", tmp_path / "tree.json")
    assert json.loads((tmp_path / "tree.json").read_text()) == json.loads(OPTIMAL_TREE.read_text())
    assert "no strategy" in run("mastermind", "solve", "--max-guesses", 4, status=1).stderr


@pytest.mark.corpus
def test_larger_sizes():
    assert Solver(Space(4, 7)).plan().total == 11228


@pytest.mark.corpus
def test_the_book_for_bulls_and_cows_is_the_solvers(tmp_path):
    made = tmp_path / "book.json.gz"
    assert "not proven" in run("mastermind", "solve", *BULLS_AND_COWS, "--width", 512, "--output", made).stdout
    assert gzip.decompress(made.read_bytes()) == gzip.decompress((FOLDER / "bulls-and-cows.json.gz").read_bytes())


@pytest.mark.slow
def test_the_totals_of_the_books():
    assert run_json("mastermind", "stats", *BULLS_AND_COWS)[0]["total"] == 26_274  # the published optimum
    assert run_json("mastermind", "stats", "--pegs", 5, "--colors", 8)[0]["mean"] < 5.46


@pytest.mark.slow
def test_a_narrow_search_claims_no_proof():
    narrow, full = (run_json("mastermind", "solve", *width)[0] for width in (["--width", 2], []))
    assert (narrow["total"] > full["total"], narrow["proven"], full["proven"]) == (True, False, True)
    assert "--width" in run("mastermind", "solve", "--pegs", 5, "--colors", 8, status=1).stderr


@pytest.mark.parametrize("name", ["optimal", "entropy", "consistent"])
def test_no_repeats(name):
    space = Space(3, 5, repeats=False)
    assert histogram(space, make_strategy(name, space, np.random.default_rng(0))).total() == 60


def test_the_dialogue_works_through_pipes():
    with subprocess.Popen(
        command("mastermind"), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1
    ) as game:
        assert game.stdout.readline() == "Pick a four digit number, using digits from 1 to 6.\n"
        guesses = 0
        while guess := re.fullmatch(r"My guess is: ([1-6]{4})\n", line := game.stdout.readline()):
            assert game.stdout.read(len(PROMPT)) == PROMPT
            game.stdin.write(f" {plain_score(guess[1], '2426'):02} \r\n")
            game.stdout.readline()
            guesses += 1
    assert (line, game.returncode) == (f"I got your number in {guesses} guesses.\n", 0)


def test_what_cannot_be_a_score_costs_no_guess():
    result = run("mastermind", stdin="abc\n\n50\n31\n-1\n٣\nundo\n40\n")
    assert (result.stdout.count(PROMPT), len(result.stderr.splitlines())) == (8, 7)
    assert result.stdout.endswith("I got your number in 1 guesses.\n")


def test_cheating_is_caught_and_explained():
    lines = run("mastermind", "--explain", stdin="0\n0\n").stdout.splitlines()
    assert lines[-2:] == ["Your scores are inconsistent. You are cheating.", "Game terminated after 2 guesses."]
    assert "81 codes remain." in lines
    assert "These 2 scores cannot all be true:" in lines


def test_a_win_for_a_guess_that_was_ruled_out_is_cheating():
    space = Space()
    tree = json.loads(OPTIMAL_TREE.read_text())["tree"]
    score = next(s for s, node in tree["next"].items() if plain_score(tree["guess"], node["guess"]) != int(s))
    assert run("mastermind", stdin=f"{score}\n{space.winning_score}\n").stdout.endswith("terminated after 2 guesses.\n")


def test_the_contradiction_is_a_smallest_one():
    space = Space()
    guesses = iter(map(space.parse_code, ["1122", "3344", "1111"]))
    session = GuessingSession(space, lambda *_: next(guesses), np.random.default_rng(0))
    for score in (0, 1, 10):
        session.guess()
        session.score(score)
    assert [number for number, _, _ in session.contradiction()] == [1, 3]


def test_undo_and_seeds():
    def guesses(scores, seed):
        return re.findall(r"\d{4}", run("mastermind", "--seed", seed, stdin=scores, status=1).stdout)

    first, _, again, second = guesses("0\nundo\n11\n", 5)
    assert (first, [first, second]) == (again, guesses("11\n", 5))
    assert guesses("11\n", 6) != [first, second]


def test_ctrl_c_leaves_cleanly():
    with subprocess.Popen(
        command("mastermind"), stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as game:
        game.stdout.readline()
        game.stdout.readline()
        game.send_signal(signal.SIGINT)
        assert game.wait() == 130
        assert b"Traceback" not in game.stderr.read()


@pytest.mark.slow
def test_other_sizes():
    output = run("mastermind", "--pegs", 6, "--colors", 9, "--secret", "919283").stdout
    assert output.startswith("Pick a six digit number, using digits from 1 to 9.")
    assert "My guess is: 919283" in output
    run("mastermind", "--pegs", 9, status=2)
    run("mastermind", "--pegs", 7, "--no-repeats", status=2)


def test_symbols_name_the_colours_in_either_case():
    output = run("mastermind", "--symbols", "RGBYOP", "--secret", "gybo").stdout
    assert output.startswith("Pick a four colour code, using colours from RGBYOP.\n")
    assert "My guess is: GYBO\n" in output
    output = run("mastermind", *BULLS_AND_COWS, "--secret", "0918").stdout
    assert output.startswith("Pick a four digit number, using digits from 0 to 9, with no digit repeated.\n")
    assert "My guess is: 0918\n" in output
    assert "first guess RR" in run("mastermind", "--symbols", "R, G, B", "solve").stdout


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--symbols", "RGBr"), "given twice"),
        (("--symbols", "RG=B"), "cannot be a symbol"),
        (("--symbols", "\u2460\u2461"), "cannot be a symbol"),
        (("--symbols", ""), "a character for each"),
        (("--symbols", "RGB", "--colors", 6), "3 symbols cannot name 6"),
        (("--colors", 10), "--symbols 0123456789"),
        (("--symbols", string.ascii_uppercase, "--pegs", 6), "the limit is"),
    ],
)
@pytest.mark.slow
def test_symbols_that_make_no_sense(options, cause):
    assert cause in run("mastermind", *options, status=2).stderr


@pytest.mark.parametrize(("setting", "is_coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_colours_show_on_a_terminal(setting, is_coloured):
    with at_terminal("mastermind", "--symbols", "RGBYOP", "--secret", "RGBY", **setting) as terminal:
        output = terminal.finish()
    assert ("\x1b[" in output) == is_coloured
    assert "My guess is: RGBY" in click.unstyle(output)


def test_a_score_that_no_guess_can_get_is_asked_again():
    result = run("mastermind", "--no-repeats", stdin="1\n4b0w\n")
    assert "share at least 2" in result.stderr
    assert result.stdout.endswith("I got your number in 1 guesses.\n")


def test_playing_imports_nothing_slow():
    script = "import sys, agent.cli.mastermind_commands; print({'numba', 'ggp', 'pyparsing'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
