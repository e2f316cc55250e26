"""Tells, for the facts of one name, which of their arguments name a place, and how the facts behave there."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from ggp.boards.axes import Axes, Axis
from ggp.boards.board import Address, Key, Offset
from ggp.boards.links import CellSpace, Links
from ggp.boards.samples import Samples, Transition, is_flat
from ggp.gdl.terms import Signature, Term, arguments, signature

MAX_ARITY = 7
MAX_SNAPSHOTS, MIN_FILLED = 150, 3
MAX_LEAP = 2  # cells that a lone piece usually moves at most; dice and counters jump further


@dataclass
class Family:
    shape: Signature
    run: Address  # with no cells yet
    axes: list[Axis]  # one for each argument of the run
    space: CellSpace
    facts: set[Term]  # all that were seen
    snapshots: list[list[Term]]  # those of some states
    samples: Samples
    is_edges: bool = False  # the run is two neighbouring points
    reachable: set[Key] | None = None  # the places that the rules can fill, where samples do not settle that

    def key(self, fact: Term) -> Key:
        return arguments(fact)[self.run.start : self.run.start + self.run.length]

    @cached_property
    def occupied(self) -> list[set[Key]]:
        return [set(map(self.key, snapshot)) for snapshot in self.snapshots]

    @cached_property
    def contents(self) -> set[Key]:
        return set(map(self.run.rest, self.facts))

    @cached_property
    def is_constant(self) -> bool:
        return all(len(snapshot) == len(self.facts) for snapshot in self.snapshots)

    @cached_property
    def is_total(self) -> bool:
        """Whether it always covers the same cells, as where empty ones have a fact too."""
        return all(cells == self.occupied[0] for cells in self.occupied)

    @cached_property
    def is_single(self) -> bool:
        """Whether a place has one fact at most."""
        return all(len(cells) == len(own) for cells, own in zip(self.occupied, self.snapshots, strict=True))

    @cached_property
    def is_many(self) -> bool:
        """Whether it fills several places at once, which a counter or a pointer does not."""
        return max(map(len, self.occupied)) >= MIN_FILLED

    @cached_property
    def is_spread(self) -> bool:
        """Whether its facts fill a plane. Counters do not: each heap or place has exactly one value."""
        for place in range(self.run.length):

            def others(fact: Term, place: int = self.run.start + place) -> Key:
                return arguments(fact)[:place] + arguments(fact)[place + 1 :]

            holders = [Counter(map(others, snapshot)) for snapshot in self.snapshots if snapshot]
            if all(counts == holders[0] and counts.total() == len(counts) for counts in holders):
                return False
            if not any(len({key[place] for key in cells}) < len(cells) for cells in self.occupied):
                return False
        return True

    @cached_property
    def shifts(self) -> list[tuple[Transition, Key, Offset]]:
        """Each time that a piece which is the only one of its kind went somewhere else."""
        if self.run.length != 2:
            return []
        columns, rows = ({value: place for place, value in enumerate(axis)} for axis in self.axes)
        crowds = Counter[Key]()
        for snapshot in self.snapshots:
            crowds |= Counter(map(self.run.rest, snapshot))
        lone = {fact for fact in self.facts if crowds[self.run.rest(fact)] == 1}
        found = []
        for step in self.samples.steps if lone else ():
            left = {self.run.rest(fact): self.key(fact) for fact in lone & step.before - step.after}
            for fact in lone & step.after - step.before:
                if (origin := left.get(self.run.rest(fact))) is not None:
                    x, y = self.key(fact)
                    found.append(
                        (step, self.run.rest(fact), (columns[x] - columns[origin[0]], rows[y] - rows[origin[1]]))
                    )
        return found

    @cached_property
    def is_wandering(self) -> bool:
        """Whether its facts are pieces that walk about."""
        offsets = [offset for *_, offset in self.shifts]
        short = [offset for offset in offsets if max(map(abs, offset)) <= MAX_LEAP]
        signs = {(place, offset[place] > 0) for offset in short for place in (0, 1) if offset[place]}
        return len(signs) == 4 and len(short) >= 0.8 * len(offsets)


def _by_shape(samples: Samples) -> Iterator[tuple[Signature, set[Term], list[list[Term]]]]:
    """The facts of each name, and those of some states."""
    states = samples.states
    seen: defaultdict[Signature, set[Term]] = defaultdict(set)
    for fact in frozenset[Term]().union(*states):
        if 1 <= len(arguments(fact)) <= MAX_ARITY and is_flat(fact):
            seen[signature(fact)].add(fact)
    stride = 1 + len(states) // MAX_SNAPSHOTS | 1  # odd, so that it does not always fall on the same role's turn
    for shape, facts in sorted(seen.items()):
        yield shape, facts, [list(facts & state) for state in states[::stride]]


def find_families(samples: Samples, axes: Axes, links: Links) -> Iterator[Family]:
    """Those whose places have coordinates."""
    for shape, facts, snapshots in _by_shape(samples):
        if family := _family(shape, facts, snapshots, samples, axes, links):
            yield family


def find_named_families(samples: Samples, links: Links) -> Iterator[Family]:
    """Each way to read facts as standing on a place that players' moves name. They have no axes."""
    found = list(_by_shape(samples))
    for (shape, facts, snapshots), length in itertools.product(found, (2, 1)):
        for start in range(shape[1] - length + 1):
            space = links.space(shape, start, length)
            longer = range(max(start - 1, 0), min(start + 1, shape[1] - length - 1))  # and with a value after it
            is_part = any(is_named(links.space(shape, first, length + 1), samples, links) for first in longer)
            # Things that stand on each other are no places.
            are_stacked = any(len(links.runs(other, space)) > 1 for other, *_ in found)
            if is_named(space, samples, links) and not is_part and not are_stacked:
                yield Family(shape, Address(start, length, {}), [], space, facts, snapshots, samples)


def is_named(space: CellSpace, samples: Samples, links: Links) -> bool:
    return any(links.runs(shape, space) for shape in samples.chosen)


def _family(
    shape: Signature, facts: set[Term], snapshots: list[list[Term]], samples: Samples, axes: Axes, links: Links
) -> Family | None:
    """Its place is named by the shortest run of ordered arguments that tells its facts apart."""

    def run_axes(start: int, length: int) -> list[Axis]:
        keys = [arguments(fact)[start : start + length] for fact in facts]
        for moves_shape, moves in samples.legal.items():  # they show the cells that no sample has filled yet
            for first in links.runs(moves_shape, links.space(shape, start, length)):
                keys += [arguments(move)[first : first + length] for move in moves]
        found = [axes.ordered({key[place] for key in keys}) for place in range(length)]
        return [axis for axis in found if axis] if all(found) else []

    def tells_apart(places: Iterable[int]) -> bool:
        chosen = [place + 1 for place in places]
        return all(len({tuple(fact[place] for place in chosen) for fact in shot}) == len(shot) for shot in snapshots)

    for start in range(shape[1] - 3):
        space = links.space(shape, start, 2)
        if space == links.space(shape, start + 2, 2) and (ends := run_axes(start, 4)):
            columns, rows = (axes.ordered({*ends[place], *ends[place + 2]}) for place in (0, 1))
            keys = [arguments(fact)[start : start + 4] for fact in facts]
            if columns and rows and all(_are_neighbours(key, columns, rows) for key in keys):
                return Family(shape, Address(start, 4, {}), [columns, rows], space, facts, snapshots, samples, True)
    kinds = [place for place in range(shape[1]) if not axes.ordered({fact[place + 1] for fact in facts})]

    def family(start: int, found: list[Axis]) -> Family:
        return Family(
            shape,
            Address(start, len(found), {}),
            found,
            links.space(shape, start, len(found)),
            facts,
            snapshots,
            samples,
        )

    named = max((n for n in range(2, shape[1] + 1) if is_named(links.space(shape, 0, n), samples, links)), default=0)
    if named and named < shape[1] and run_axes(0, named + 1):
        deeper = links.space(shape, 0, named + 1)  # a piece that falls has a coordinate that its move does not name
        named *= not any(other[1] > named + 1 and links.runs(other, deeper) for other in samples.shapes)
    for length in (2, 3, 4):
        for start in range(shape[1] - length + 1):
            # Where moves name just these arguments, those after them are values, of which a cell may have several.
            is_cell = (start, length) == (0, named)
            if (is_cell or tells_apart(range(start, start + length))) and (found := run_axes(start, length)):
                return family(start, found)
    for start in kinds:  # boards with names, each of which has a fact for every cell
        if start + 3 < shape[1] and tells_apart(range(start, start + 3)) and (found := run_axes(start + 1, 2)):
            layered = family(start, [tuple(sorted({fact[start + 1] for fact in facts}, key=str)), *found])
            if layered.is_total:
                return layered
    for length in (3, 2):  # a cell may hold pieces of several kinds
        for start in range(shape[1] - length + 1):
            if tells_apart([*range(start, start + length), *kinds]) and (found := run_axes(start, length)):
                return family(start, found)
    return None


def _are_neighbours(key: Key, columns: Axis, rows: Axis) -> bool:
    return abs(columns.index(key[0]) - columns.index(key[2])) + abs(rows.index(key[1]) - rows.index(key[3])) == 1
