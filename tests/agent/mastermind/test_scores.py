"""Scores and lists of guesses, as people type and paste them."""

import subprocess

import numpy as np
import pytest
from support import CASES, command, run

from agent.mastermind.codes import MastermindError, Space
from agent.mastermind.scores import parse_score, read_score
from agent.mastermind.tabulation import outcome_number, tabulate
from agent.mastermind.transcripts import read_arguments, read_text

DIALOGUE = (CASES / "retyped-score.txt").read_text()
PROMPT = "Enter the score for this guess: "


@pytest.mark.parametrize(
    ("score", "texts"),
    [
        (12, ["12", "012", "1 2", "1,2", "1 , 2", "1b2w", "2W 1B", "1b, 2w", "BWW", "w b w", "1A2B", "1a 2b", "1B2C"]),
        (2, ["2", "0 2", "2w", "WW", "0A2B", "0b2w"]),
        (20, ["20", "2 0", "2A", "bb", "2b0w"]),
        (0, ["0", "0,0", "0b", "0A0B"]),
    ],
)
def test_ways_to_write_a_score(score, texts):
    assert {parse_score(Space(), text) for text in texts} == {score}


@pytest.mark.parametrize("text", ["2b", "1a2w", "1b1b", "1 2 0", "1.2", "-1", "0 10", "3 2", "BBBW", "bwx", "", "٣"])
def test_what_is_ambiguous_or_no_score_is_refused(text):
    with pytest.raises(MastermindError):
        parse_score(Space(), text)


SMALL_SIZES = [
    Space(pegs, colors, repeats)
    for pegs in range(1, 6)
    for colors in range(1, 8)
    for repeats in (True, False)
    if (colors**pegs <= 1_300 if repeats else pegs <= colors)
]


def test_a_score_is_taken_just_if_some_guess_can_get_it():
    def is_taken(space, score):
        try:
            return parse_score(space, str(score)) == score
        except MastermindError:
            return False

    for space in SMALL_SIZES:
        possible = np.unique(space.scores(space.codes, space.codes)).tolist()
        assert [score for score in range(100) if is_taken(space, score)] == possible, space


@pytest.mark.parametrize("space", [Space(), Space(8, 2), Space(5, 6, False)])
def test_the_solvers_table_agrees_with_the_scores(space):
    table = tabulate(space, space.digits(space.codes), np.arange(0, len(space), 7))[:, : len(space)]
    assert (table == outcome_number(space.pegs, space.scores(space.codes[::7], space.codes).astype(int))).all()


def texts(space, history):
    return [(space.text(guess), score) for guess, score in history]


@pytest.mark.parametrize(
    "text",
    [
        "1122=11 3344=1",
        "1122=11,3344=1",
        "1122 11 3344 1",
        '```\n"\uff11\uff11\uff12\uff12","11"\n"3344","1"\n```',
        "1122\n11\n3344\n1\n",
        "1122: 1 1; 3344: 0 1",
        "1122,1,1\r\n\r\n3344,0,1\r\n",
        "1 1 2 2 = bw\n3 3 4 4 = 0A1B",
        "My third game\nguess\tscore\n1122\t11\n3344\t1",
    ],
)
def test_ways_to_list_guesses(text):
    assert texts(Space(), read_text(Space(), text, parse_score).history) == [("1122", 11), ("3344", 1)]


def test_a_score_that_looks_like_a_code():
    pegs, two = Space(symbols="RGBYOW"), Space(2)
    assert texts(pegs, read_arguments(pegs, ["BBWW", "BBWW", "rrrr=b"], parse_score)) == [("BBWW", 22), ("RRRR", 10)]
    assert texts(two, read_arguments(two, ["12", "10", "34", "1"], parse_score)) == [("12", 10), ("34", 1)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1127 11\n3344 1", "line 1: '1127' is not 4 digits"),
        ("1122=11\n\n334 1", "line 3: '334' is not 4 digits"),
        ("1122=11\n3344", "line 2: 3344 has no score"),
        ("guess,score\nNaN,11\n3344,1", "line 2: 'NaN' is not 4 digits"),
        ("1122=1x", "line 1: '1x' is not a score"),
        (DIALOGUE.replace("My guess is: 4226", "My gess is: 4226"), "line 6: 'My gess is: 4226' is not a line"),
        (DIALOGUE.replace("My guess is: 3551", "y guess is: 3551"), "line 3: a score with no guess"),
        (f"3344=2\n{DIALOGUE}", "line 1: '3344=2' is not a line"),
        (f"{DIALOGUE}13\n3344=2", "line 10: '3344=2' is not a line"),
        (f"{DIALOGUE}13\nMy gess is: 3344\nEnter the scor: 2", "line 11: 'Enter the scor: 2' is not a line"),
        (DIALOGUE.replace(": 0\n", ":\n"), "line 2: 3551 has no score"),
    ],
)
def test_a_line_that_cannot_be_read_is_named(text, cause):
    with pytest.raises(MastermindError, match=cause):
        read_text(Space(), text, read_score)


@pytest.mark.parametrize(
    "data",
    [
        DIALOGUE.encode(),
        DIALOGUE.replace(": ", ":\xa0").encode(),
        DIALOGUE.replace(": ", ":\xa0").encode("cp1252"),
        f"$ mastermind\n{DIALOGUE}^C\n$ \n".upper().replace("\n", "\r\n\r\n").encode("utf-16"),
    ],
    ids=["plain", "no-break spaces", "cp1252", "utf-16"],
)
@pytest.mark.slow
def test_a_score_that_was_retyped_is_not_blamed(data):
    result = subprocess.run([*command("mastermind"), "check", "2426"], input=data, capture_output=True, check=True)
    assert result.stdout.decode().splitlines() == ["guess 1: 3551 scored 0, right", "guess 2: 4226 scored 22, right"]
    assert b"'4262', has no score" in result.stderr


def test_a_score_that_was_taken_back_is_not_blamed():
    turns = [("3551", "10"), ("1111", "undo"), ("3551", "0"), ("4226", "2b2w")]
    text = "".join(f"My guess is: {guess}\n{PROMPT}{score}\n" for guess, score in turns)
    assert texts(Space(), read_text(Space(), text, read_score).history) == [("3551", 0), ("4226", 22)]


def test_check_finds_the_wrong_score():
    output = run("mastermind", "check", 2426, "1122=11", "3344=2", status=1).stdout
    assert "guess 2: 3344 scored 2, wrong: it should be 1" in output
    dialogue = run("mastermind", "--secret", 2426, "--explain").stdout
    assert run("mastermind", "check", 2426, stdin=dialogue).stdout.count("right") == dialogue.count("My guess")
