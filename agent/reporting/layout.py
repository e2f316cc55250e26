"""Sets reports as plain text, and as a page."""

import io
from collections.abc import Sequence
from html import escape

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from agent.reporting.figures import Report
from agent.reporting.wording import SECTIONS, Chart, Part, side_by_side
from ggp.system.text import printable
from ggp.web.charts import chart_page, table


def _text(parts: Sequence[Part], width: int) -> str:
    console = Console(file=(output := io.StringIO()), width=width, color_system=None, force_jupyter=False)
    for part in parts:
        if isinstance(part, str):
            console.print(Text(printable(part)))
        elif not isinstance(part, Chart):
            head, *rows = ([Text(printable(cell)) for cell in row] for row in part)
            grid = Table(*(Column(cell, overflow="fold") for cell in head), box=box.SIMPLE_HEAD)
            for row in rows:
                grid.add_row(*row)
            console.print(grid)
    return "\n".join(line.rstrip() for line in output.getvalue().splitlines()).strip("\n")


def as_text(report: Report, width: int) -> str:
    sections = (
        f"{title}\n{'-' * len(title)}\n{_text(list(parts(report)), width)}" for title, parts in SECTIONS.items()
    )
    return "\n\n".join([f"{printable(report.game)}\n{'=' * len(report.game)}", *sections])


def comparison(reports: Sequence[Report], width: int) -> str:
    return _text(["Side by side", "============", side_by_side(reports)], width)


def _html(part: Part) -> str:
    if isinstance(part, Chart):
        return part.html
    return f"<p>{escape(printable(part))}</p>" if isinstance(part, str) else table(part)


def as_page(reports: Sequence[Report]) -> str:
    is_one = len(reports) == 1
    parts = [] if is_one else [table(side_by_side(reports))]
    for title, section in SECTIONS.items():
        names = ("" if is_one else f"<h3>{escape(own.game)}</h3>" for own in reports)
        columns = (
            f"<div>{name}{''.join(map(_html, section(own)))}</div>" for name, own in zip(names, reports, strict=True)
        )
        parts.append(f'<h2>{title}</h2><div class="games">{"".join(columns)}</div>')
    games = ", ".join(printable(own.game) for own in reports)
    return chart_page(f"What {games} {'is' if is_one else 'are'} like", parts)
