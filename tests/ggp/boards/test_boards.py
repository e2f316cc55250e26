"""Boards: which games get one, and that none contradicts its state."""

import itertools
import json
import os
import random
import re
import subprocess
import sys

import pytest
from browsing import open_export, random_timeline
from playwright.sync_api import expect
from support import UNSAFE, names_in, published

import ggp
from ggp.boards.board import Board
from ggp.gdl.bundled import bundled_games
from ggp.gdl.syntax.kif import parse_term
from ggp.gdl.terms import signature
from ggp.web import knowledge

DRAWN = """() => ({
  cells: [...document.querySelectorAll("#state .cell")].map((cell) => [cell.ariaLabel, cell.dataset.facts]),
  listed: [...document.querySelectorAll("#state [data-fact]")].map((fact) => fact.dataset.fact),
})"""
GAMES = [name for name in names_in("games/gdl[12]/*.kif") if name not in UNSAFE]


def check_drawing(page, facts):
    """Each fact is drawn once, on the cell that it names or in the list, and nothing else is."""
    drawn = page.evaluate(DRAWN)
    on_board = [(label.partition(":")[0], fact) for label, own in drawn["cells"] for fact in json.loads(own)]
    assert sorted([fact for _, fact in on_board] + drawn["listed"]) == sorted(facts)
    for name, fact in on_board:
        words, wanted = fact.strip("()").split()[1:], name.split()
        runs = [words[start : start + len(wanted)] for start in range(len(words))]
        is_outer_wall = "wall" in fact and "0" in words
        assert wanted in runs or wanted[2:] + wanted[:2] in runs or is_outer_wall, (name, fact)


def check_games(page, path, games, steps):
    matches = [random_timeline(game, steps) for game in games]
    for timeline, _ in matches:
        timeline.start.shows_moves = True  # the roles' views have a test of their own
    open_export(page, path, *(timeline for timeline, _ in matches))
    for number, (timeline, states) in enumerate(matches, 1):
        board, facts = timeline.game.board or Board(), map(parse_term, set().union(*states))
        assert [fact for fact in facts if signature(fact) in board.facts and not board.mark(fact)] == []
        for step in sorted({0, len(states) // 2, len(states) - 1}):
            page.evaluate(f"location.hash = 'match={number}&step={step}'")
            expect(page.locator("#title")).to_have_text(timeline.game.name)
            expect(page.locator("#position")).to_have_text(f"{step} / {len(states) - 1}")
            check_drawing(page, states[step])


@pytest.mark.slow
def test_the_drawing_of_a_bundled_game_is_its_state(page, tmp_path):
    check_games(page, tmp_path / "all.html", bundled_games(), 12)


@pytest.mark.corpus
@pytest.mark.parametrize("part", range(8))
def test_no_board_contradicts_its_state(part, page, tmp_path):
    check_games(page, tmp_path / "all.html", list(map(published, GAMES[part::8])), 12)


@pytest.mark.slow
def test_the_same_rules_always_give_the_same_board():
    program = """import ggp, sys
for board in (ggp.load(path, "interpreter").board for path in sys.argv[1:]):
    print(board.panels, board.cells, sorted(board.owners.items()), sorted(board.directions.items()))"""
    names = "chineseCheckers3", "merrills", "kalaha_2009", "toetictac", "kitten_escapes_from_fire", "ttcc4", "hidato37"
    command = [sys.executable, "-c", program, *map(published, names)]
    first, second = (subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": seed}) for seed in "12")
    assert first == second


def board_of(name):
    game = ggp.load(name if name in bundled_games() else published(name), engine="interpreter")
    return game, game.board


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "panels", "relations"),
    [
        ("nineBoardTicTacToe", [(9, 9, 0, (3, 3))], "mark"),
        ("hex", [(9, 9, 0.5, (0, 0))], "cell"),
        ("pentago", [(6, 6, 0, (3, 3))], "cellholds"),
        ("sudoku", [(9, 9, 0, (0, 0))], "mark"),
        ("mummymaze2p", [(8, 8, 0, (0, 0))], "location wall"),
        ("tictactoe_3d_2player", [(4, 4, 0, (0, 0))] * 4, "cell"),
        ("HiddenConnect", [(4, 4, 0, (0, 0))] * 2, "cell empty"),
        ("dotsAndBoxes", [(6, 6, 0, (0, 0))], "box line"),
        ("tron_10x10", [(12, 12, 0, (0, 0))], "cell position"),
        ("ticTacToeParallel", [(3, 3, 0, (0, 0))] * 2, "cell1 cell2"),
        ("snake2p", [(6, 6, 0, (0, 0))], "cell"),
        ("racetrackcorridor", [(5, 3, 0, (0, 0))] * 2, "cell"),
    ],
)
def test_the_shape_of_a_board(name, panels, relations):
    _, board = board_of(name)
    assert [(len(panel.columns), len(panel.rows), panel.shear, panel.block) for panel in board.panels] == panels
    assert " ".join(sorted(relation for relation, _ in board.facts)) == relations


@pytest.mark.slow
@pytest.mark.parametrize("name", ["meier", "hanoi", "blocksWorld", "guess", "urmAdd", "montyhall"])
def test_what_is_no_place_gets_no_board(name):
    assert board_of(name)[1] is None


def test_the_secret_of_mastermind_is_no_board():
    assert board_of("mastermind-classic")[1] is None


@pytest.mark.slow
def test_boxes_lie_between_their_four_edges():
    _, board = board_of("dotsAndBoxes")
    box = board.cells[board.mark(parse_term("(box 2 3 x)")).cell]
    sides = ["2 3 3 3", "2 4 3 4", "2 3 2 4", "3 3 3 4"]
    edges = [board.cells[board.mark(parse_term(f"(line {side})")).cell] for side in sides]
    assert {(edge.x - box.x, edge.y - box.y) for edge in edges} == {(0, -0.5), (0, 0.5), (-0.5, 0), (0.5, 0)}


@pytest.mark.slow
def test_a_quadrant_turns_clockwise_on_the_board():
    game, _ = board_of("pentago")
    placed = game.next(game.initial_state, ["(place 1 1 3)", "noop"])
    turned = game.next(placed, ["(rotate 1 clockwise)", "noop"])
    assert [game.picture(state)[0].split().index("red") for state in (placed, turned)] == [3, 5]


def test_scrambled_rules_get_the_same_board():
    game, _ = board_of("breakthrough")
    keywords = {"<=", "role", "init", "true", "next", "legal", "does", "goal", "terminal", "not", "or", "distinct"}
    rules, rng = game.sheet.kif(), random.Random(0)
    words = sorted(set(re.findall(r"[^\s()?]+", rules)) - keywords - {"0", "100"})
    names = {word: "".join(rng.choices("bcdfgklmnp", k=7)) for word in words}
    scrambled = ggp.loads(re.sub(r"[^\s()?]+", lambda word: names.get(word[0], word[0]), rules), engine="interpreter")

    def pieces(game):
        marks = filter(None, (game.board.mark(parse_term(fact)) for fact in game.facts(game.initial_state)))
        return sorted((*game.board.cells[mark.cell][1:3], mark.owner) for mark in marks)

    rows = itertools.product(range(8), [(0, 0), (1, 0), (6, 1), (7, 1)])
    assert pieces(scrambled) == pieces(game) == sorted((x, y, owner) for x, (y, owner) in rows)


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["phantom-tictactoe", "dark-hex", "leduc-poker", "kriegTTT_4x4", "kriegTTT_5x5", "HiddenConnect"]
)
def test_what_a_role_is_sure_of_holds(name):
    for seed in range(3):
        timeline, states = random_timeline(name if name in bundled_games() else published(name), 8, seed)
        role = timeline.players[0]
        timeline.learn(role)
        known = [frame["known"][role] for frame in timeline.told_to(None, [role])["frames"]]
        sure = [(own, facts) for own, facts in zip(known, states, strict=True) if own["states"]]
        assert len(sure) > 2
        assert all(set(own["facts"]) <= set(facts) for own, facts in sure)
        assert all(len(set(pair) & set(facts)) == 1 for own, facts in sure for pair in own["either"])


@pytest.mark.parametrize("name", ["phantom-tictactoe", "dark-hex", "kriegTTT_4x4", "kriegTTT_5x5", "HiddenConnect"])
def test_a_view_of_too_many_states_shows_only_what_is_proven(name, monkeypatch):
    monkeypatch.setattr(knowledge, "MAX_LISTED", 2)
    timeline, states = random_timeline(name if name in bundled_games() else published(name), 14, seed=1)
    role, mark = timeline.players[0], lambda fact: timeline.game.board.mark(parse_term(fact))
    timeline.learn(role)
    known = [frame["known"][role] for frame in timeline.told_to(None, [role])["frames"]]
    for own, facts in zip(known, states, strict=True):
        assert set(own["facts"]) <= set(facts)
        unshown = filter(None, map(mark, set(facts) - set(own["facts"])))
        assert {piece.cell for piece in unshown} <= set(own["unsure"])
    mine = {fact for fact in states[-1] if (piece := mark(fact)) and piece.owner == 0 and not piece.is_note}
    assert known[-1]["states"] is None
    assert len(mine & set(known[-1]["facts"])) > len(mine) / 2


@pytest.mark.slow
def test_a_sudoku_with_four_coordinates_has_its_columns_rows_and_boxes():
    _, board = board_of("sudokuGrade1")
    columns, rows, boxes = (
        {(cell.x, cell.key[:2]) for cell in board.cells},
        {(cell.y, cell.key[2:]) for cell in board.cells},
        {(cell.x // 3, cell.y // 3, cell.key[::2]) for cell in board.cells},
    )
    assert (len(board.cells), len(columns), len(rows), len(boxes)) == (81, 9, 9, 9)
