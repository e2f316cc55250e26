"""A report in words, tables and charts. A sentence claims only what holds over the whole of an interval."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from agent.reporting.figures import Figure, Opening, Report, figure
from ggp.guarantee import Guarantee
from ggp.system.text import counted, excerpt
from ggp.web.charts import Reading, heat_map, line_chart

MAX_ROWS, MAX_NAMED, MAX_BINS = 24, 12, 20
ENOUGH = 30  # matches, for a chart to be of them
MOSTLY, SELDOM = 0.5, 0.1  # shares of the matches
FLAT = 5.0  # goal points
Rows = list[list[str]]  # the first has the headings


class Chart(NamedTuple):
    html: str


Part = str | Rows | Chart


def shown(figure: Figure | None, *, is_share: bool = False) -> str:
    """The interval is rounded outwards."""
    if figure is None:
        return "-"
    scale, unit = (100, "%") if is_share else (1, "")
    low, high = (
        rounded(round(10 * scale * end, 3)) / 10 + 0.0
        for rounded, end in ((np.floor, figure.low), (np.ceil, figure.high))
    )
    return f"{scale * figure.mean:.1f}{unit} ({low:.1f} to {high:.1f})"


def _share(figure: Figure | None) -> str:
    return shown(figure, is_share=True)


def _matches(figure: Figure) -> str:
    return counted(figure.matches, "match", "matches")


def _listed(names: Sequence[str], joint: str = ", ") -> str:
    return joint.join(names[:MAX_NAMED]) + f" and {len(names) - MAX_NAMED:,} more" * (len(names) > MAX_NAMED)


def _by_strength(report: Report, rows: Mapping[str, Callable[[str], str]]) -> Rows:
    return [["", *report.balance], *([name, *map(cell, report.balance)] for name, cell in rows.items())]


def _column(figures: Mapping[str, Figure], *, is_share: bool = False) -> Callable[[str], str]:
    return lambda strength: shown(figures.get(strength), is_share=is_share)


def _of_role(figures: Mapping[str, Mapping[str, Figure]], role: str) -> dict[str, Figure]:
    return {strength: own[role] for strength, own in figures.items()}


def _reading(x: float, figure: Figure) -> Reading:
    return Reading(x, figure.mean, figure.mean - figure.low, figure.high - figure.mean)


def _left_out(report: Report, **parts: str) -> Iterator[str]:
    return (f"Left out: {name}, since {report.left_out[key]}." for key, name in parts.items() if key in report.left_out)


def _value(report: Report) -> str:
    if (value := report.value) is None:
        return "not found"
    goals = ", ".join(f"{role} {goal:.2f}".removesuffix(".00") for role, goal in value.goals.items())
    return f"{goals} ({value.guarantee.in_words(value.error_bound)})"


def _balance(report: Report) -> Iterator[Part]:
    if (value := report.value) is None:
        yield f"No value was found. The solver says: {report.left_out['value']}."
    else:
        is_even = len(value.goals) > 1 and len(set(value.goals.values())) == 1 and value.guarantee is Guarantee.EXACT
        is_draw = is_even and "strong" in report.draws and report.draws["strong"].mean == 1
        yield f"The game's value is {_value(report)}{', a draw' * is_draw}."
    for strength, draws in report.draws.items():
        goals = report.balance[strength]
        best = max(goals, key=lambda role: goals[role].low)
        is_clear = all(goals[best].low > own.high for role, own in goals.items() if role != best)
        drawn = ", and most matches are drawn" * (draws.low > MOSTLY) + ", and draws are rare" * (draws.high < SELDOM)
        yield f"In {strength} play {f'{best} does best' if is_clear else 'no seat is shown to do best'}{drawn}."
    rows = {f"Goal of {role}": _column(_of_role(report.balance, role)) for role in report.roles}
    if report.draws:
        rows |= {f"Won by {role}": _column(_of_role(report.wins, role), is_share=True) for role in report.roles}
        rows["Drawn"] = _column(report.draws, is_share=True)
    rows["Matches"] = lambda strength: f"{report.length[strength].matches:,}"
    rows["Playouts a move"] = lambda own: (
        f"{count:,}" if (count := report.playouts.get(own, 0)) is not None else "solved"
    )
    yield _by_strength(report, rows)
    yield from _left_out(report, casual="casual play", strong="strong play", draws="wins and draws")


def _length(report: Report) -> Iterator[Part]:
    rows = {"Steps": _column(report.length)}
    rows["Shortest and longest seen"] = lambda own: f"{min(report.lengths[own]):,} and {max(report.lengths[own]):,}"
    if any(own.mean for own in report.unfinished.values()):
        yield "Some matches did not end. They were cut off, and their goals are those that held then."
        rows["Cut off"] = _column(report.unfinished, is_share=True)
    rows["Matches"] = lambda strength: f"{report.length[strength].matches:,}"
    rows["Moves to choose from"] = _column(report.choices)
    rows["Steps with no choice"] = _column(report.forced, is_share=True)
    rows["Matches for those two"] = lambda own: f"{report.forced[own].matches:,}" if own in report.forced else "0"
    yield _by_strength(report, rows)
    strength = [own for own, length in report.length.items() if length.matches >= ENOUGH or own == "random"][-1]
    lengths, about = report.lengths[strength], f"in {_matches(report.length[strength])} of {strength} play"
    if len(lengths) > 1:
        width = -(-(max(lengths) - min(lengths) + 1) // MAX_BINS)
        bins = (np.repeat(list(lengths), list(lengths.values())) - min(lengths)) // width
        shares = (figure(100 * (bins == own), (0, 100)) for own in range(bins.max() + 1))
        readings = [_reading(min(lengths) + place * width, own) for place, own in enumerate(shares)]
        yield Chart(
            line_chart(f"Lengths, in percent, {about}", "steps" + f", in groups of {width}" * (width > 1), readings)
        )
    stages = {step: own for step, own in report.branching.get(strength, {}).items() if own.matches >= ENOUGH / 3}
    if len(stages) > 1:
        (first, early), *_, (last, late) = stages.items()
        yield (
            f"In {strength} play a choice is among {shown(early)} moves from step {first} ({_matches(early)}), "
            f"and among {shown(late)} from step {last} ({_matches(late)})."
        )
        readings = [_reading(*stage) for stage in stages.items()]
        yield Chart(
            line_chart(f"Moves to choose from, in up to {_matches(early)} of {strength} play", "step", readings)
        )


def _climb(report: Report) -> str:
    if not report.skill:
        return "not measured"
    if not (gains := [rung for rung in report.skill if rung.gain.low > 0]):
        return "no gain is shown"
    return f"gains are shown up to {gains[-1].playouts:,} playouts"


def _skill(report: Report) -> Iterator[Part]:
    yield from _left_out(report, skill="the ladder")
    if not (rungs := report.skill):
        return
    last = max((place for place, rung in enumerate(rungs) if rung.gain.low > 0), default=-1)
    most = max((rung.gain.high for rung in rungs[last + 1 :]), default=0)
    limit = f"the intervals allow at most {np.ceil(10 * most) / 10:.1f} goal points for four times the playouts"
    if last < 0:
        yield f"{'The ladder is flat' if most <= FLAT else 'Skill is not shown to matter'}: {limit}."
    elif last + 1 == len(rungs):
        yield f"Skill matters, and the ladder still climbs at {rungs[last].playouts:,} playouts, its highest rung."
    else:
        above = "Then it flattens" if most <= FLAT else "The rungs above show no gain"
        yield f"Skill matters, and the ladder climbs as far as {rungs[last].playouts:,} playouts. {above}: {limit}."
    solved = report.balance.get("strong", {}).get(report.roles[0]) if len(report.roles) == 1 else None
    if solved and solved.low > rungs[-1].high:
        yield f"Yet strong play scores {shown(solved)}, so there is more to find than these searches do."
    cells = (
        [f"{own.playouts:,} against {own.against:,}", shown(own), shown(own.gain), f"{own.matches:,}"] for own in rungs
    )
    yield [["Playouts", "The stronger one's goal", "Its gain", "Matches"], *cells]
    readings = [_reading(place, rung.gain) for place, rung in enumerate(rungs, 1)]
    names = [f"{rung.playouts:,}" for rung in rungs]
    yield Chart(line_chart("Goal points gained by four times the playouts", "playouts", readings, x_names=names))


def _openings(report: Report) -> Iterator[Part]:
    yield from _left_out(report, openings="openings")
    groups: dict[tuple[str, tuple[str, ...]], list[Opening]] = {}
    for opening in report.openings:
        groups.setdefault((opening.role, opening.after), []).append(opening)
    for (role, after), listed in groups.items():
        most, moves = MAX_ROWS // min(len(groups), 4), sum(len(own.moves) for own in listed)
        distinct = f", or {len(listed):,} if symmetric ones count as one" * (len(listed) < moves)
        start = f"After {excerpt(' '.join(after))}, {role}" if after else f"At the start, {role}"
        yield f"{start} has {moves:,} moves{distinct}." + f" These are the first {most} by value." * (
            len(listed) > most
        )
        cells = (
            [
                _listed(own.moves, " "),
                "-" if own.value is None else f"{own.value:.2f}",
                own.guarantee.in_words(own.error_bound),
            ]
            for own in listed[:most]
        )
        yield [["Moves", "Value", "Guarantee"], *cells]


def _unused(report: Report) -> Iterator[Part]:
    for noun, figures in (("kind of move that was offered", report.move_kinds), ("cell", report.cells)):
        if unused := [name for name, own in figures.items() if not own.mean]:
            first, names = figures[unused[0]], _listed([f"({own})" if noun == "cell" else own for own in unused], " ")
            yield f"Not every {noun} was used in {_matches(first)} of strong play. These have {_share(first)}: {names}."
        elif figures:
            yield f"Every {noun} was used in {_matches(next(iter(figures.values())))} of strong play."
    if report.cells:
        cells = [(name, *report.places[name], own.mean) for name, own in report.cells.items()]
        margin = max(max(own.high - own.mean, own.mean - own.low) for own in report.cells.values())
        about = (
            f"{_matches(next(iter(report.cells.values())))} of strong play, each to within {np.ceil(100 * margin):.0f}"
        )
        yield Chart(heat_map(f"Matches in which a cell is used, in percent of {about}", cells))
    if idle := report.idle_rules:
        yield f"These rules fired in none of {_matches(idle[0].share)} of all strengths: {_share(idle[0].share)}."
        yield [["Line", "Rule"], *([str(own.line), own.text] for own in idle[:MAX_ROWS])]
    elif "idle_rules" not in report.left_out:
        yield "Every rule that depends on the state or on moves has fired."
    yield from _left_out(report, move_kinds="kinds of moves", cells="cells", idle_rules="rules that never fire")


def _endings(report: Report) -> Iterator[Part]:
    rules = zip(*report.endings.values(), strict=True)
    if cells := [[f"Line {own[0].line}: {own[0].text}", *(_share(each.share) for each in own)] for own in rules]:
        counts = ["Matches", *(f"{own[0].share.matches:,}" for own in report.endings.values())]
        yield [["At the end there holds", *report.endings], *cells[:MAX_ROWS], counts]
    else:
        yield "No rule ends a match."


def _drama(report: Report) -> Iterator[Part]:
    yield from _left_out(report, drama="drama")
    if dramas := report.drama.values():
        yield "A match is decided once its winner is clearly ahead for good, by the solution or else by a quick search."
        yield [
            ["", *report.drama],
            ["Part played by then", *(_share(own.decided) for own in dramas)],
            ["Won matches", *(f"{own.decided.matches if own.decided else 0:,}" for own in dramas)],
            ["Changes of the lead", *(shown(own.lead_changes) for own in dramas)],
            ["Matches", *(f"{own.lead_changes.matches:,}" for own in dramas)],
        ]


def _remarks(report: Report) -> Iterator[Part]:
    yield "Brackets hold 95% intervals. Casual and strong players are the agent's search, with nothing learnt."
    if report.engine != "circuit":
        yield "No circuit was ready, so few matches were played, and the intervals are wide."
    yield from (f"The checker says: {excerpt(finding, 300)}" for finding in report.findings[:5])
    if len(report.findings) > 5:
        yield f"`ggp check` has {len(report.findings) - 5:,} more findings."
    yield from _left_out(report, findings="the checker's findings")


SECTIONS: dict[str, Callable[[Report], Iterator[Part]]] = {
    "Balance": _balance,
    "Skill and luck": _skill,
    "Length and choice": _length,
    "Openings": _openings,
    "What never matters": _unused,
    "How matches end": _endings,
    "Drama": _drama,
    "Remarks": _remarks,
}


def side_by_side(reports: Sequence[Report]) -> Rows:
    def column(report: Report) -> dict[str, str]:
        cells = {"": report.game, "Value": _value(report), "Ladder": _climb(report)}
        for strength, goals in report.balance.items():
            cells |= {f"Seat {seat}, {strength}": shown(own) for seat, own in enumerate(goals.values(), 1)}
            cells[f"Drawn, {strength}"] = _share(report.draws.get(strength))
            cells[f"Steps, {strength}"] = shown(report.length[strength])
            cells[f"Matches, {strength}"] = f"{report.length[strength].matches:,}"
        return cells

    columns = list(map(column, reports))
    names = dict.fromkeys(name for own in sorted(columns, key=len, reverse=True) for name in own)
    return [[name, *(own.get(name, "-") for own in columns)] for name in names]
