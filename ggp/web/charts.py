"""Charts as SVG, in a page that needs no server and runs no script."""

import math
from collections.abc import Iterable, Sequence
from html import escape
from typing import NamedTuple

import numpy as np

WIDTH, HEIGHT, LEFT, BOTTOM, EDGE = 480, 240, 48, 40, 14
CELL, MAX_COMPARED = 36, 200
_STYLE = """
:root { color-scheme: light dark; font-family: system-ui, sans-serif; }
body { max-width: 44rem; margin: auto; padding: 1rem; overflow-wrap: anywhere; }
figure { margin: 1.5rem 0; }
svg { width: 100%; font-size: 13px; }
text { fill: currentColor; }
.grid { stroke: #8884; }
.data { stroke: #2a7ad4; stroke-width: 2; fill: #2a7ad4; }
polyline.data { fill: none; }
body:has(.games > :nth-child(2)) { max-width: 80rem; }
h2 { margin-top: 2rem; border-top: 1px solid #8884; padding-top: 1rem; }
.games { display: grid; gap: 0 2rem; grid-template-columns: repeat(auto-fit, minmax(min(22rem, 100%), 1fr)); }
.rows { overflow-x: auto; margin: 1rem 0; }
table { border-collapse: collapse; width: 100%; font-size: .9rem; overflow-wrap: break-word; }
th, td { text-align: left; padding: .3rem .5rem .3rem 0; border-bottom: 1px solid #8884; vertical-align: top; }
.heat { max-height: 22rem; }
.heat rect { fill: #2a7ad4; stroke: #888; }
"""


class Reading(NamedTuple):
    x: float
    y: float
    below: float = 0.0  # how far its interval reaches
    above: float = 0.0


def _ticks(low: float, high: float) -> list[float]:
    """Round numbers that span the range."""
    rough = (high - low or 1.0) / 5
    power = 10 ** math.floor(math.log10(rough))
    step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= rough)
    first = math.floor(low / step)
    return [step * number for number in range(first, max(math.ceil(high / step), first + 1) + 1)]


def line_chart(caption: str, x_label: str, readings: Sequence[Reading], *, x_names: Sequence[str] = ()) -> str:
    """Both axes include 0. `x_names` stand in place of the numbers 1, 2 and so on."""
    if not readings:
        return f"<p>{escape(caption)}: none was measured.</p>"
    ends = [0.0, *(end for each in readings for end in (each.y - each.below, each.y + each.above))]
    xs, ys = _ticks(0, max(each.x for each in readings)), _ticks(min(ends), max(ends))
    names = {float(x): name for x, name in enumerate(x_names, 1)} or {x: f"{x:,g}" for x in xs}
    xs = [len(x_names) + 0.5] if x_names else xs

    def across(x: float) -> float:
        return round(LEFT + (WIDTH - LEFT - 2 * EDGE) * x / xs[-1], 1)

    def down(y: float) -> float:
        return round(EDGE + (HEIGHT - BOTTOM - EDGE) * (ys[-1] - y) / (ys[-1] - ys[0]), 1)

    def label(x: float, y: float, anchor: str, text: str) -> str:
        return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(text)}</text>'

    parts = [f'<path class="grid" d="M{LEFT} {down(y)}H{across(xs[-1])}"/>' for y in ys]
    parts += [label(LEFT - 6, down(y) + 4, "end", f"{y:,g}") for y in ys]
    parts += [label(across(x), HEIGHT - BOTTOM + 18, "middle", name) for x, name in names.items()]
    parts.append(label((LEFT + WIDTH) / 2, HEIGHT - 4, "middle", x_label))
    parts.append(f'<polyline class="data" points="{" ".join(f"{across(x)},{down(y)}" for x, y, *_ in readings)}"/>')
    for x, y, below, above in readings:
        parts.append(f'<circle class="data" cx="{across(x)}" cy="{down(y)}" r="2"><title>{y:.3g}</title></circle>')
        parts += [f'<path class="data" d="M{across(x)} {down(y - below)}V{down(y + above)}"/>'] * (below + above > 0)
    return _figure(
        caption, f"from {readings[0].y:.3g} to {readings[-1].y:.3g}", f'viewBox="0 0 {WIDTH} {HEIGHT}"', parts
    )


def heat_map(caption: str, cells: Sequence[tuple[str, float, float, float]]) -> str:
    """Each cell has a name, its place to the right and up, and a share from 0 to 1."""
    xs, ys = [cell[1] for cell in cells], [cell[2] for cell in cells]
    spots = np.array([xs, ys]).T
    gaps = np.abs(spots[:MAX_COMPARED, None] - spots).max(axis=2)
    scale, parts = CELL / float(gaps[gaps > 0].min(initial=1)), []
    for name, x, y, share in cells:
        left, top = round((x - min(xs)) * scale + 1), round((max(ys) - y) * scale + 1)
        parts.append(
            f'<g><title>{escape(name)}</title><rect x="{left}" y="{top}" width="{CELL}" height="{CELL}" '
            f'fill-opacity="{0.7 * share:.2f}"/><text x="{left + CELL / 2}" y="{top + CELL / 2 + 4}" '
            f'text-anchor="middle">{"&lt;1" if 0 < share < 0.005 else round(100 * share)}</text></g>'
        )
    size = " ".join(str(round((max(own) - min(own)) * scale + CELL + 2)) for own in (xs, ys))
    return _figure(caption, f"{len(cells)} cells", f'class="heat" viewBox="0 0 {size}"', parts)


def _figure(caption: str, summary: str, attributes: str, parts: Iterable[str]) -> str:
    svg = f'<svg {attributes} role="img" aria-label="{escape(f"{caption}: {summary}")}">{"".join(parts)}</svg>'
    return f"<figure><figcaption>{escape(caption)}</figcaption>{svg}</figure>"


def table(rows: Sequence[Sequence[str]]) -> str:
    """The first row has the headings."""
    head = "".join(f"<th>{escape(text)}</th>" if text else "<td></td>" for text in rows[0])
    body = ("".join(f"<td>{escape(text)}</td>" for text in row) for row in rows[1:])
    return f'<div class="rows" tabindex="0"><table>{"".join(f"<tr>{row}</tr>" for row in (head, *body))}</table></div>'


def chart_page(title: str, parts: Iterable[str]) -> str:
    """The parts are HTML."""
    return f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{escape(title)}</title><style>{_STYLE}</style>
<main><h1>{escape(title)}</h1>{"".join(parts)}</main></html>
"""
