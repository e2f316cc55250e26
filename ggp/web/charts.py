"""Charts as SVG, in a page that needs no server and runs no script."""

import math
from collections.abc import Iterable, Sequence
from html import escape
from typing import NamedTuple

WIDTH, HEIGHT, LEFT, BOTTOM, EDGE = 480, 240, 48, 40, 14
_STYLE = """
:root { color-scheme: light dark; font-family: system-ui, sans-serif; }
body { max-width: 44rem; margin: auto; padding: 1rem; overflow-wrap: anywhere; }
figure { margin: 1.5rem 0; }
svg { width: 100%; font-size: 13px; }
text { fill: currentColor; }
.grid { stroke: #8884; }
.data { stroke: #2a7ad4; stroke-width: 2; fill: #2a7ad4; }
polyline.data { fill: none; }
"""


class Reading(NamedTuple):
    x: float
    y: float
    margin: float = 0.0  # above and below


def _ticks(low: float, high: float) -> list[float]:
    """Round numbers that span the range."""
    rough = (high - low or 1.0) / 5
    power = 10 ** math.floor(math.log10(rough))
    step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= rough)
    first = math.floor(low / step)
    return [step * number for number in range(first, max(math.ceil(high / step), first + 1) + 1)]


def line_chart(caption: str, x_label: str, readings: Sequence[Reading]) -> str:
    """Both axes include 0."""
    if not readings:
        return f"<p>{escape(caption)}: none was measured.</p>"
    ends = [0.0, *(each.y + sign * each.margin for each in readings for sign in (-1, 1))]
    xs, ys = _ticks(0, max(each.x for each in readings)), _ticks(min(ends), max(ends))

    def across(x: float) -> float:
        return round(LEFT + (WIDTH - LEFT - 2 * EDGE) * x / xs[-1], 1)

    def down(y: float) -> float:
        return round(EDGE + (HEIGHT - BOTTOM - EDGE) * (ys[-1] - y) / (ys[-1] - ys[0]), 1)

    def label(x: float, y: float, anchor: str, text: str) -> str:
        return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(text)}</text>'

    parts = [f'<path class="grid" d="M{LEFT} {down(y)}H{across(xs[-1])}"/>' for y in ys]
    parts += [label(LEFT - 6, down(y) + 4, "end", f"{y:,g}") for y in ys]
    parts += [label(across(x), HEIGHT - BOTTOM + 18, "middle", f"{x:,g}") for x in xs]
    parts.append(label((LEFT + WIDTH) / 2, HEIGHT - 4, "middle", x_label))
    parts.append(f'<polyline class="data" points="{" ".join(f"{across(x)},{down(y)}" for x, y, _ in readings)}"/>')
    for x, y, margin in readings:
        parts.append(f'<circle class="data" cx="{across(x)}" cy="{down(y)}" r="2"><title>{y:.3g}</title></circle>')
        parts += [f'<path class="data" d="M{across(x)} {down(y - margin)}V{down(y + margin)}"/>'] * (margin > 0)
    summary = escape(f"{caption}: from {readings[0].y:.3g} to {readings[-1].y:.3g}")
    svg = f'<svg viewBox="0 0 {WIDTH} {HEIGHT}" role="img" aria-label="{summary}">{"".join(parts)}</svg>'
    return f"<figure><figcaption>{escape(caption)}</figcaption>{svg}</figure>"


def chart_page(title: str, parts: Iterable[str]) -> str:
    """The parts are HTML."""
    return f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{escape(title)}</title><style>{_STYLE}</style>
<main><h1>{escape(title)}</h1>{"".join(parts)}</main></html>
"""
