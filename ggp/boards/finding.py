"""Picks the families of facts that make boards, and puts the other facts and the moves on those."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from ggp.boards.axes import MAX_SIDE, Axes, Axis
from ggp.boards.board import Address, Board, Key
from ggp.boards.families import Family, find_families, find_named_families
from ggp.boards.layouts import Arrangement, between_points, lay_out, offsets_by_words
from ggp.boards.links import CellSpace, Links
from ggp.boards.named_places import lay_out_named
from ggp.boards.pieces import find_directions, find_owners, find_pointers, find_sides
from ggp.boards.reach import Reach
from ggp.boards.samples import Samples, sample
from ggp.errors import RulesError
from ggp.gdl.sheet import Sheet
from ggp.gdl.terms import Signature, arguments, signature
from ggp.reasoner.interpreter.engine import Interpreter

MAX_CELLS = 2_048
ENOUGH_STEPS = 400  # for random moves to name every cell


@dataclass
class _Overlay:
    """The families that share one board. The first gives it its shape."""

    families: list[Family]
    cells: dict[Key, int] = field(default_factory=dict)

    @property
    def main(self) -> Family:
        return self.families[0]


def find_board(sheet: Sheet, engine: Interpreter) -> Board | str:
    """Or the reason why there is none."""
    try:
        samples = sample(sheet, engine)
    except RulesError:  # a real match reports it, if it gets there
        return "the rules passed a limit in a random match"
    axes, links, reach, board = Axes(sheet), Links(sheet), Reach(sheet, samples), Board()
    overlays = []
    for overlay in _overlays(list(find_families(samples, axes, links))):
        overlay.families = [_to_the_end(family, overlay.main, axes, reach) for family in overlay.families]
        layout = lay_out(_widened(overlay, axes), sheet, axes, links)
        if layout and len(board.cells) + len(layout.cells) <= MAX_CELLS:
            used = _used(overlay, samples, links)
            cells = [cell._replace(is_used=used is None or cell.key in used) for cell in layout.cells]
            _add(board, overlay, Arrangement(layout.panels, cells))
            overlays.append(overlay)
    for overlay, layout in itertools.islice(_named_overlays(samples, links, reach), not overlays):
        _add(board, overlay, layout)
        overlays.append(overlay)
    if not overlays:
        return _why_not(samples, links)
    for overlay in overlays if len(overlays) > 1 else ():
        for number in {board.cells[cell].panel for cell in overlay.cells.values()}:
            panel = board.panels[number]
            board.panels[number] = panel._replace(title=(overlay.main.shape[0], *panel.title))
    families = [family for overlay in overlays for family in overlay.families]
    board.moves = {shape: _move_addresses(shape, overlays, board, samples, links) for shape in samples.legal}
    board.directions = find_directions(board, [family for family in families if family.axes])
    board.owners = find_owners(sheet, board, samples, _kinds(sheet, families))
    board.panels[0] = board.panels[0]._replace(sides=find_sides(board, samples, engine))
    for family in families:
        _add_walls(board, family)
    at = {key: board.cells[number] for key, number in overlays[0].cells.items() if overlays[0].main.axes}
    board.directions |= find_pointers(offsets_by_words(overlays[0].main.space, at, links)) | board.directions
    return board


def _why_not(samples: Samples, links: Links) -> str:
    if not any(family.is_many for family in find_named_families(samples, links)):
        return "no move names a place that facts stand on, and no facts fill a grid"
    return f"its places make no grid with sides of up to {MAX_SIDE}, and no row or flat web"


def _to_the_end(family: Family, main: Family, axes: Axes, reach: Reach) -> Family:
    """With axes as long as the rules can make them.

    Facts for every cell from the start have settled that, unless a counter runs just one further.
    """
    places = range(family.run.start, family.run.start + len(family.axes))
    bounds = [reach.values(family.shape, place) for place in places]
    is_settled = all(
        bound <= set(axis) or set(axis) in reach.indices(family.shape, place)
        for bound, axis, place in zip(bounds, family.axes, places, strict=True)
    )
    is_full = main.is_total and not main.is_constant
    is_far = any(len(bound) > len(axis) + 1 for bound, axis in zip(bounds, family.axes, strict=True))
    if is_settled or family.is_edges or family.is_constant or (is_full and is_far):
        return family
    if not is_full and (facts := reach.facts(family.shape)):
        family = replace(family, reachable=set(map(family.key, facts)))
        bounds = list(map(set, zip(*family.reachable or (), strict=True)))
    wider = [axes.ordered(bound | set(axis)) or axis for bound, axis in zip(bounds, family.axes, strict=True)]
    return replace(family, axes=wider)


def _named_overlays(samples: Samples, links: Links, reach: Reach) -> Iterator[tuple[_Overlay, Arrangement]]:
    """The likeliest first."""
    by_space: defaultdict[CellSpace, list[Family]] = defaultdict(list)
    ranked = sorted(find_named_families(samples, links), key=_fullness, reverse=True)
    for family in ranked:
        if family.is_single or family.space not in by_space or not by_space[family.space][0].is_single:
            by_space[family.space].append(family)
    for families in by_space.values():
        main = families[0]
        keys = {family.key(fact) for family in families for fact in family.facts}
        if main.is_many and not main.is_total and main.run.length == 1:
            keys |= {(value,) for value in reach.values(main.shape, main.run.start)}
        if not all(family.is_constant for family in families) and (layout := lay_out_named(main, keys, links)):
            yield _Overlay(families), layout


def _fullness(family: Family) -> tuple[int, ...]:
    """Places that tell the facts apart are likelier than values that several share."""
    return max(map(len, family.occupied)), family.is_total, family.is_single, len(family.contents), -family.run.length


def _overlays(families: list[Family]) -> list[_Overlay]:
    def merit(family: Family) -> tuple[int, ...]:
        fullest = max(map(len, family.occupied))
        return (
            family.is_edges,
            family.is_spread,
            not family.is_constant,
            len(family.contents) > 1,
            family.is_total,
            fullest,
            -len(family.contents),
        )

    by_space: defaultdict[object, list[_Overlay]] = defaultdict(list)
    for family in sorted(families, key=merit, reverse=True):
        overlays = by_space[family.space]
        if any(_only_annotates(family, overlay.main) for overlay in overlays):
            continue
        home = next((overlay for overlay in overlays if not _is_rival(family, overlay.main)), None)
        if home is not None:
            home.families.append(family)
        elif family.is_spread or family.is_wandering:
            overlays.append(_Overlay([family]))
    changing = [s for overlays in by_space.values() for s in overlays if not all(f.is_constant for f in s.families)]
    # Two numbers that go up and down are weak evidence, so they make a board only where there is no other.
    return sorted(
        [overlay for overlay in changing if overlay.main.is_spread] or changing, key=lambda overlay: overlay.main.shape
    )


def _only_annotates(family: Family, main: Family) -> bool:
    """Whether it only says more about pieces that are there, as a group's number does. A list is the place for that."""
    if main.is_total or main.is_edges or family.is_wandering or family.is_constant:
        return False
    return all(own <= cells for own, cells in zip(family.occupied, main.occupied, strict=True))


def _collide(first: Family, second: Family) -> bool:
    return any(own & others for own, others in zip(first.occupied, second.occupied, strict=True))


def _is_rival(family: Family, main: Family) -> bool:
    """Whether it is a board of its own: each has pieces of its own on the same cells."""
    is_smaller = family.axes != main.axes and max(map(len, family.occupied)) == math.prod(map(len, family.axes))
    are_alike = (
        family.is_spread and (family.is_total >= main.is_total or is_smaller) and family.is_edges == main.is_edges
    )
    have_pieces = min(len(family.contents), len(main.contents)) > 1 and not (family.is_constant or main.is_constant)
    return are_alike and have_pieces and _collide(family, main) and not family.is_wandering


def _widened(overlay: _Overlay, axes: Axes) -> Family:
    """Unless the main family covers its board, the others may reach further."""
    main = overlay.main
    if main.is_edges or (main.is_total and not main.is_constant):
        return main
    alike = [family for family in overlay.families if len(family.axes) == len(main.axes) and not family.is_edges]
    wider = [
        axes.ordered({value for family in alike for value in _inner(family, place)}) for place in range(len(main.axes))
    ]
    return replace(main, axes=[axis or own for axis, own in zip(wider, main.axes, strict=True)])


def _inner(family: Family, place: int) -> Axis:
    """An axis, less a first line that holds one kind of fixed thing from end to end. That is an outer wall."""
    axis = family.axes[place]
    line = [family.run.rest(fact) for fact in family.facts if family.key(fact)[place] == axis[0]]
    is_wall = (
        family.is_constant
        and len(set(line)) == 1 < len(family.contents)
        and len(line) >= len(family.axes[-1 - place]) - 1
    )
    return axis[1:] if is_wall else axis


def _used(overlay: _Overlay, samples: Samples, links: Links) -> set[Key] | None:
    """The cells that are part of the board, if the samples can tell."""
    main = overlay.main
    seen = {family.key(fact) for family in overlay.families for fact in family.facts}
    if main.is_total and not main.is_constant:
        return seen
    if main.reachable is not None:
        return seen | main.reachable
    named = {
        arguments(move)[start : start + main.run.length]
        for shape, moves in samples.legal.items()
        for start in links.runs(shape, main.space)
        for move in moves
    }
    if main.is_edges or not (named and main.is_spread and len(samples.steps) >= ENOUGH_STEPS):
        return None
    # A few cells that are left over were more likely missed by chance.
    return named | seen if len(named | seen) < 0.85 * math.prod(map(len, main.axes)) else None


def _add(board: Board, overlay: _Overlay, layout: Arrangement) -> None:
    main, first_panel = overlay.main, len(board.panels)

    def add_cells(layout: Arrangement) -> dict[Key, int]:
        numbers = {cell.key: len(board.cells) + number for number, cell in enumerate(layout.cells)}
        board.cells += [cell._replace(panel=first_panel + cell.panel) for cell in layout.cells]
        return numbers | {
            key[2:] + key[:2]: number for key, number in numbers.items() if board.cells[number].kind == "edge"
        }

    board.panels += layout.panels
    overlay.cells = add_cells(layout)
    for family in overlay.families:
        if family is not main and not (family.axes and family.is_wandering) and _collide(family, main):
            board.notes.add(family.shape)
        if family.occupied[0] == set(map(family.key, family.facts)) or family.contents == {()}:
            board.fillers.add(family.shape)
        if not main.axes and family.contents == {()} and family.shape not in board.notes and overlay.families[1:]:
            board.namesakes.add(family.shape)
        squares = between_points(family, layout) if main.is_edges and not family.is_edges else []
        board.facts[family.shape] = family.run._replace(cells=add_cells(Arrangement([], squares)) or overlay.cells)


def _move_addresses(
    shape: Signature, overlays: list[_Overlay], board: Board, samples: Samples, links: Links
) -> list[Address]:
    """The runs of a move's arguments that the rules link to a board. Of two boards, take the one that it changes."""
    played = [(step, move) for step in samples.steps for move in step.choices.values() if signature(move) == shape]

    def changes(address: Address) -> int:
        return sum(
            any(mark and mark.cell == address.cell(move) for mark in map(board.mark, step.before ^ step.after))
            for step, move in played[:50]
        )

    options: defaultdict[int, list[Address]] = defaultdict(list)
    for overlay in overlays:
        starts, length = links.runs(shape, overlay.main.space), overlay.main.space.length
        if overlay.main.is_edges and len(starts) == 2 and starts[1] == starts[0] + 2:
            starts, length = starts[:1], 4
        for start in starts:
            options[start].append(Address(start, length, overlay.cells))
    found: list[Address] = []
    for start, addresses in sorted(options.items()):
        if not found or start >= found[-1].start + found[-1].length:
            found.append(max(addresses, key=lambda address: (changes(address), address.length)))
    return found


def _kinds(sheet: Sheet, families: list[Family]) -> set[Key]:
    """The pieces that were seen, and single words of the rules' facts, which may be pieces that no sample reached."""
    words = {(word,) for rule in sheet.rules if not rule.body for word in arguments(rule.head)}
    return words.union(*(family.contents | {family.shape[:1]} for family in families))


def _add_walls(board: Board, family: Family) -> None:
    """A fact that never changes and has a word that points some way is on that side of its cell."""
    address = board.facts[family.shape]
    if not family.is_constant or len(family.axes) != 2:
        return
    for fact in family.facts:
        words = address.rest(fact) or [word for word in board.directions if family.shape[0].endswith(word)]
        if len(words) != 1 or (side := board.directions.get(str(words[0]))) is None:
            continue
        if (cell := address.cell(fact)) is not None:
            board.walls[fact] = cell, side
            continue
        # The outer wall may be given from just outside the board.
        places = [
            axis.index(value) + step for axis, value, step in zip(family.axes, family.key(fact), side, strict=True)
        ]
        inside = tuple(axis[place] for axis, place in zip(family.axes, places, strict=True) if 0 <= place < len(axis))
        if inside in address.cells:
            board.walls[fact] = address.cells[inside], (-side[0], -side[1])
