"""People who play a match at the terminal."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pseudo_terminal import at_terminal
from support import ROOT, run

from ggp.match.commentary import verdict
from ggp.match.typed_moves import MoveWords, meant_moves, similar_moves

WIPE, PRIVATE, PUBLIC = "\x1b[2J", "\x1b[?1049h", "\x1b[?1049l"
TWO_PEOPLE = "--player", "x=human", "--player", "o=human"


def match(game, *players, typed="", **options):
    seats = [word for player in players for word in ("--player", player)]
    return run("ggp", "match", game, *seats, stdin=typed, cwd=ROOT / "tests", **options)


def test_a_person_plays_in_the_terminal():
    seats = "tictactoe", "x=human", "o=players:First"
    output = match(*seats, typed="9 9\n3 1\nMARK 3\n#9\n#3\n(mark 3 3)\n").stdout
    assert "No legal move matches '9 9'" in output
    assert "The list has only" in output
    assert "1 o . x" in output
    assert output.endswith("Goals: x 100, o 0\nx wins.\n")
    assert "input ended" in match(*seats, status=1).stderr


def test_a_person_is_not_told_the_secret_before_the_end():
    output = match("mastermind", "player=human", "random=players:Red", typed="b b b b\nr r green green\n").stdout
    before, _, after = output.partition("Secret move")
    assert "256 moves in all" in before
    assert "(set red red green green)" not in before
    assert "(set red red green green)" in after


@pytest.mark.slow
def test_digits_are_a_guess_and_not_the_number_of_one():
    output = match("mastermind-classic", "player=human", "random=players:First", typed="1122\n1111\n").stdout
    assert re.findall(r"player plays (.*)", output) == ["(guess 1 1 2 2)", "(guess 1 1 1 1)"]


@pytest.mark.slow
def test_a_full_column_is_not_legal_and_only_a_hash_picks_by_number():
    output = match("connectfour", "red=human", "yellow=human", typed="4\n" * 7 + "#4\n", status=1).stdout
    assert re.findall(r"plays \(drop (\d)\)", output) == [*"444444", "5"]
    assert output.count("'4', so it is not legal") == 1


@pytest.mark.slow
def test_whoever_sets_the_secret_watches_the_guesses():
    output = match("mastermind-classic", "random=human", "player=players:First", typed="1122\n").stdout
    before = output.partition("Goal:")[0]
    assert before.count("player plays (guess 1 1 1 1)") == before.count("player sees (score 2 0)") == 10
    assert output.endswith("player loses.\n")


def test_two_people_cannot_share_a_pipe_in_a_hidden_game():
    assert "--web" in match("phantom-tictactoe", "x=human", "o=human", status=2).stderr


def take_turn(person, role, *moves, is_first=False):
    if not is_first:
        person.answer(f"hand over to {role}. ")
    person.answer(f"{role}, press Enter")
    for move in moves:
        person.answer(f"Your move as {role}", move)


@pytest.mark.slow
def test_two_people_hand_a_terminal_over():
    with at_terminal("ggp", "match", "phantom-tictactoe", *TWO_PEOPLE) as person:
        take_turn(person, "x", "1 1", is_first=True)
        take_turn(person, "o", "1 1", "2 1")
        take_turn(person, "x", "1 2")
        take_turn(person, "o", "2 2")
        take_turn(person, "x", "1 3")
        before, private, public = re.split(f"{re.escape(PRIVATE)}|{re.escape(PUBLIC)}", person.finish())
    assert "plays" not in before
    screens = private.split(WIPE)
    shown = [set(re.findall(r"\b([xo]) (?:plays|sees)|Your move as (.)", screen)) for screen in screens]
    assert ["".join({"".join(found) for found in roles}) for roles in shown if roles] == list("xoxox")
    assert all("mark" not in screen for screen in screens if "nobody else is looking" in screen)
    assert "o sees (taken 1 1)" in screens[-4]  # a later screen repeats what its owner was told
    assert "o plays (mark 2 2)" in public
    assert public.endswith("x wins.\n")


@pytest.mark.slow
def test_a_series_waits_for_its_result_to_be_read_and_keeps_its_seed():
    with at_terminal(
        "ggp", "match", "kuhn-poker", "--player", "first=human", "--player", "second=human", "--games", 2
    ) as person:
        take_turn(person, "first", "bet", is_first=True)
        take_turn(person, "second", "fold")
        shown = person.wait_for("Press Enter for the next match").partition(PUBLIC)[2]
    assert ("first wins." in shown, "random plays (deal" in shown, "seed" in shown) == (True, True, False)


@pytest.mark.slow
def test_ctrl_c_leaves_nothing_hidden_on_the_screen():
    with at_terminal("ggp", "match", "phantom-tictactoe", *TWO_PEOPLE) as person:
        take_turn(person, "x", "1 1", is_first=True)
        person.wait_for("hand over to o")
        person.interrupt()
        last = person.finish(130).rpartition(WIPE)[2]
    assert (PUBLIC in last, "mark" in last) == (True, False)


@pytest.mark.slow
def test_moves_made_at_once_are_hidden_until_both_are_in(tmp_path):
    (tmp_path / "coins.gdl").write_text(
        "(role x) (role o) (<= (legal ?r heads) (role ?r)) (<= (legal ?r tails) (role ?r)) (<= (next done) (role x))"
        "(<= terminal (true done)) (<= (goal ?r 50) (role ?r))"
    )
    with at_terminal("ggp", "match", tmp_path / "coins.gdl", *TWO_PEOPLE) as person:
        take_turn(person, "x", "HEADS", is_first=True)
        take_turn(person, "o", "TAILS")
        output = person.finish()
    assert not any("HEADS" in screen and "as o" in screen for screen in output.split(WIPE))
    assert "x plays heads" in output.partition(PUBLIC)[2]
    assert output.endswith("It is a draw.\n")


@pytest.mark.parametrize(
    ("goals", "words"),
    [
        ({"a": 40, "b": 60}, "b wins."),
        ({"a": 70, "b": 70, "c": 0}, "a and b win."),
        ({"a": 100, "b": 100}, "a and b win."),
        ({"a": 0, "b": 0}, "Nobody wins."),
        ({"a": 100}, "a wins."),
        ({"a": 70}, "a wins 70 of 100 points."),
    ],
)
def test_who_won(goals, words):
    assert verdict(goals) == words


@pytest.mark.parametrize(
    ("typed", "legal", "meant"),
    [
        ("A 1, B 2", ["(move a 1 a 2)", "(move a 1 b 2)", "pass"], [1]),
        ("a1b2", ["(move a 1 a 2)", "(move a 1 b 2)", "pass"], [1]),
        ("move a1b2", ["(move a 1 a 2)", "(move a 1 b 2)"], [1]),
        ("(2,1)", ["(mark 1 2)", "(mark 2 1)"], [1]),
        ("(PASS)", ["(mark 1 2)", "pass"], [1]),
        ("pa", ["(mark 1 2)", "pass"], [1]),
        ("c", ["call", "check"], [0, 1]),
        ("1", ["(drop 10)", "(drop 2)"], []),
        ("112", ["(mark 1 12)", "(mark 2 2)"], []),
        ("3 1", ["(move 3 2 1)", "pass"], []),
        ("mark 3", ["(mark 1 3)", "(mark 2 2)"], []),
        ("(f (a b) c)", ["(f a (b c))", "pass"], []),
        ("take rook", ["(take rookie)", "pass"], []),
        ("(mark 1)", ["(take (mark 1))", "(mark 2)"], []),
        ("pass", ["(take pass)", "(mark 2)"], []),
        ("take 12", ["(take 1 2)", "pass"], []),
        ("is 8", ["(is_below 8)", "(take 8)"], [0]),
    ],
)
def test_what_a_text_means(typed, legal, meant):
    known = MoveWords({"move", "mark", "drop", "take", "pass", "call", "check", "f", "is_below"}, {"rook", "12"})
    assert meant_moves(typed, legal, known) == [legal[place] for place in meant]


def test_words_narrow_the_list():
    legal = ["(move a 1 a 2)", "(move a 1 b 2)", "pass"]
    assert (similar_moves("mo a", legal), similar_moves("z", legal)) == (legal[:2], [])


NAMES, ARGUMENTS = ["drop", "dropped", "do"], ["1", "2", "11", "12", "21", "a", "ab", "a1", "red", "redder", "do"]
MOVES = st.tuples(st.sampled_from(NAMES), st.lists(st.sampled_from(ARGUMENTS), min_size=1, max_size=3).map(tuple))


@given(st.lists(MOVES, min_size=2, max_size=12, unique=True), st.data())
def test_typed_text_never_plays_a_move_other_than_the_one_it_spells(moves, data):
    """The person spells one move of the game, legal or not, in any of the ways that are taken."""
    texts = {f"({name} {' '.join(arguments)})": (name, arguments) for name, arguments in moves}
    legal = data.draw(st.lists(st.sampled_from(sorted(texts)), min_size=1, unique=True))
    name, arguments = spelt = data.draw(st.sampled_from(moves))
    joint = data.draw(st.sampled_from([" ", ", ", "  ", ""]))
    has_name = data.draw(st.booleans()) or arguments[0] in NAMES
    if not joint and "".join(arguments) in ARGUMENTS:  # run together, they spell another word
        spelt = name, (arguments := ("".join(arguments),))
    typed = f"{name} " * has_name + joint.join(arguments)
    typed = data.draw(st.sampled_from([typed, typed.upper(), f"({typed})"]))
    meant = [texts[move] for move in meant_moves(typed, legal, MoveWords(NAMES, ARGUMENTS))]
    for other_name, others in meant:
        assert other_name == name or not has_name
        assert others == arguments or (not joint and "".join(others) == "".join(arguments) not in ARGUMENTS)
    if joint and spelt in map(texts.get, legal):
        assert spelt in meant
