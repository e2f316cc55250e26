"""A board, its marks and the places of moves, as the page takes them. `static/types.d.ts` has the fields."""

import time
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from ggp.boards.board import Board, Key
from ggp.game import Game
from ggp.gdl.syntax.kif import parse_term
from ggp.gdl.terms import Term, arguments
from ggp.reasoner.engine import Facts

EFFECT_SECONDS = 0.2  # for trying the moves that name no cell


def board_json(game: Game) -> dict[str, Any] | None:
    if (board := game.board) is None:
        return None

    def words(key: Key, joint: str = " ") -> str:
        return joint.join(map(game.sheet.text, key))

    return {
        "panels": [
            {
                "title": words(panel.title),
                "columns": [words(label, ".") for label in panel.columns],
                "rows": [words(label, ".") for label in panel.rows],
                "shear": panel.shear,
                "block": panel.block,
                "lines": panel.lines,
                "sides": [game.roles[role] for role in panel.sides],
            }
            for panel in board.panels
        ],
        "cells": [
            {
                "panel": cell.panel,
                "x": cell.x,
                "y": cell.y,
                "name": words(cell.key),
                "kind": cell.kind,
                "used": cell.is_used,
            }
            for cell in board.cells
        ],
        "directions": list(board.directions.items()),
    }


def marks_json(game: Game, facts: Iterable[Term]) -> list[dict[str, Any]]:
    """For those of the facts that are on the board."""
    board, text = game.board or Board(), game.sheet.text
    return [
        {
            "fact": text(fact),
            "cell": mark.cell,
            "words": list(map(text, mark.words)),
            "note": mark.is_note,
            "filler": mark.is_filler,
            "owner": None if mark.owner is None else game.roles[mark.owner],
            "side": mark.side,
        }
        for fact in sorted(facts, key=text)
        if (mark := board.mark(fact))
    ]


def path_of(game: Game, move: str) -> list[int]:
    return game.board.path(parse_term(move)) if game.board else []


def clicks_json(game: Game, role: int, legal: Sequence[str], facts: Facts | None) -> list[list[list[int]]]:
    """For each move, the clicks that make it. Each click may be on any of its cells.

    A move that names no cell is made where it has its effect, but only if the person may know the state.
    """
    clicks = {move: [[cell] for cell in path_of(game, move)] for move in legal}
    if game.board is not None and facts is not None:
        effects = _effects(game, game.board, role, [move for move in legal if not clicks[move]], facts)
        shared = set.intersection(*effects.values()) if len(effects) > 1 else set()  # what happens anyway
        effects = {move: cells - shared for move, cells in effects.items()}
        counts = Counter(cell for cells in effects.values() for cell in cells)
        places = {move: [cell for cell in cells if counts[cell] == 1] for move, cells in effects.items() if cells}
        if all(len(own) == 1 for own in places.values()):  # else these moves are not about one place
            for move, own in places.items():
                clicks[move] = [
                    (not shared and len(effects[move]) == 1 and _column(game.board, own[0], parse_term(move))) or own
                ]
    return list(clicks.values())


def _effects(game: Game, board: Board, role: int, moves: Sequence[str], facts: Facts) -> dict[str, set[int]]:
    """The cells that each move changes. If the moves are too many to try, none is placed."""
    engine, deadline = game.interpreter, time.monotonic() + EFFECT_SECONDS
    joint = [min(engine.legal(facts, other), key=str) for other in range(len(game.roles))] if moves else []
    effects = {}
    for move in moves:
        if time.monotonic() > deadline:
            return {}
        joint[role] = parse_term(move)
        effects[move] = {mark.cell for mark in map(board.mark, facts ^ engine.next(facts, joint)) if mark}
    return effects


def _column(board: Board, target: int, move: Term) -> list[int]:
    """The whole column of the cell, if that is all that the move names. A piece is then dropped into it."""
    place = board.cells[target]
    if arguments(move) != board.panels[place.panel].columns[int(place.x)]:
        return []
    return [target, *(n for n, cell in enumerate(board.cells) if (cell.panel, cell.x) == place[:2] and n != target)]
