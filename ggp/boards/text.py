"""Draws a state as lines of text."""

from collections import defaultdict
from collections.abc import Iterable

from ggp.boards.board import Board, Cell, Key, Panel
from ggp.gdl.sheet import Sheet
from ggp.gdl.terms import Term

MAX_WIDTH = 12  # of a cell


def draw(sheet: Sheet, board: Board | None, facts: Iterable[Term]) -> list[str]:
    """The board, if there is one, and then one line with the other facts."""
    if board is None:
        return [" ".join(sheet.texts(facts))]
    contents: defaultdict[int, list[str]] = defaultdict(list)
    others = []
    for fact in facts:
        mark = board.mark(fact)
        if mark is None or mark.side is not None:
            others.append(fact)
        elif (cell := board.cells[mark.cell]).kind == "edge" and not mark.words:
            contents[mark.cell].append("-" if cell.x % 1 else "|")
        else:
            contents[mark.cell].append(_words(sheet, mark.words or fact[:1]))
    lines = []
    for number, panel in enumerate(board.panels):
        cells = [
            (cell, ", ".join(sorted(contents[place]))) for place, cell in enumerate(board.cells) if cell.panel == number
        ]
        lines += [_words(sheet, panel.title) + ":"] if panel.title else []
        lines += _panel(sheet, panel, cells) if panel.rows else _named(sheet, cells)
    return [*lines, " ".join(sheet.texts(others))]


def _words(sheet: Sheet, words: Key | str, joint: str = " ") -> str:
    return joint.join(map(sheet.text, words))


def _panel(sheet: Sheet, panel: Panel, cells: list[tuple[Cell, str]]) -> list[str]:
    scale = 2 if any(cell.kind == "edge" for cell, _ in cells) else 1
    table = {
        (int(scale * cell.x), int(scale * cell.y)): text or ("." if cell.is_used and cell.kind != "edge" else "")
        for cell, text in cells
        if text or scale == 1 or cell.kind == "point"
    }
    table |= {(scale * x, -1): _words(sheet, label, ".") for x, label in enumerate(panel.columns)}
    table |= {(-1, scale * y): _words(sheet, label, ".") for y, label in enumerate(panel.rows)}
    width = min(MAX_WIDTH, max(map(len, table.values())))
    width += bool(panel.shear) and width % 2 == 0  # so that half a cell is a whole number of spaces
    height, lines = scale * (len(panel.rows) - 1), []
    for y in range(height, -2, -1):
        indent = round((width + 1) * (panel.shear * y - min(0.0, panel.shear * height))) + (width + 1) // 2 * (
            panel.shear > 0
        )
        texts = (table.get((x, y), "")[:width].rjust(width) for x in range(-1, scale * (len(panel.columns) - 1) + 1))
        lines.append((" " * indent + " ".join(texts)).rstrip())
    return lines


def _named(sheet: Sheet, cells: list[tuple[Cell, str]]) -> list[str]:
    """Cells that have no coordinates are written with their names."""
    texts = [(cell, f"{_words(sheet, cell.key, '.')}:{text or '.'}"[: 2 * MAX_WIDTH]) for cell, text in cells]
    width, rows = 1 + max(len(text) for _, text in texts), defaultdict[int, str](str)
    for cell, text in sorted(texts, key=lambda pair: pair[0].x):
        row = round(2 * cell.y)
        rows[row] = rows[row].ljust(round(cell.x * width)) + text + " "
    return [rows[row].rstrip() for row in sorted(rows, reverse=True)]
