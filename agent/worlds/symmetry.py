"""Finds the ways in which a game mirrors itself: reflections, turns and swapped colours.

A guess reverses or swaps the arguments of facts, along the orders that the rules list. The circuit then checks it on
the states of random matches. That is evidence and no proof, so a symmetry may guide learning but never a proven value.
"""

import contextlib
import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias, cast

import numpy as np

from agent.worlds.survey import sampled_states
from ggp.batch import Batch, View
from ggp.boards.axes import runs
from ggp.budget import Budget, OutOfBudgetError
from ggp.gdl.sheet import Sheet
from ggp.gdl.terms import Term, symbol_paths
from ggp.kernels.arrays import I32_1D, I64_2D, Array
from ggp.kernels.bits import lowest_bit
from ggp.kernels.jit import kernel
from ggp.kernels.keys import hashes

SAMPLES, GLANCE = 1_024, 24  # states that check a whole guess, and that rank the parts of one
MAX_UNORDERED = 4  # so few symbols are tried in any order
MAX_GUESSES, MAX_FOLLOWED = 1_500, 24  # for one relation, and of the largest one's
MAX_WRONG, MAX_MENDS = 0.05, 16  # the share of misfits up to which other guesses at the small relations are tried
MAX_TABLE = 1 << 20  # combinations of one relation's arguments
MAX_SUCCESSORS = 4_096
Chain: TypeAlias = list[Term]


class Symmetry(NamedTuple):
    """What each one turns into."""

    bits: I32_1D  # of a row with features; those of the phase stay
    phases: I32_1D
    roles: I32_1D

    def then(self, other: "Symmetry") -> "Symmetry":
        return Symmetry._make(second[first] for first, second in zip(self, other, strict=True))

    def key(self) -> bytes:
        return np.concatenate(self).tobytes()


def _chains(sheet: Sheet) -> list[Chain]:
    """The orders that the rules' tables give, such as one of successors, or of sums with one term held fixed."""
    tables = defaultdict[object, list[tuple[Term, ...]]](list)
    for row in (rule.head for rule in sheet.rules if not rule.body and rule.relation[1] in (2, 3)):
        for places in itertools.combinations(range(1, len(row)), 2):
            rest = tuple(term for place, term in enumerate(row) if place not in places)
            tables[places, rest].append(tuple(row[place] for place in places))
    return [list(run) for pairs in tables.values() for run in runs(pairs)]


def _swaps(items: Sequence[int]) -> Iterator[dict[int, int]]:
    """Each way to pair some of them off, first that with no pair."""
    if not items:
        yield {}
    for other in items:
        for rest in _swaps([item for item in items[1:] if item != other]):
            yield {items[0]: other, other: items[0]} | rest


class _Relation:
    """The facts of one shape, as a table over their arguments."""

    def __init__(self, facts: dict[int, tuple[str, ...]], chains: list[Chain]) -> None:
        self.bits, columns = np.array(list(facts)), list(zip(*facts.values(), strict=True))
        columns = [column for column in columns if len(set(column)) > 1]
        self._symbols: list[list[Term]] = []
        self._is_ordered = []
        for symbols in map(set, columns):
            order = next(([each for each in chain if each in symbols] for chain in chains if symbols <= {*chain}), None)
            self._symbols.append(order or sorted(symbols))
            self._is_ordered.append(order is not None)
        self._places = [
            np.array(list(map({symbol: place for place, symbol in enumerate(symbols)}.get, column)))
            for symbols, column in zip(self._symbols, columns, strict=True)
        ]

    def _reorderings(self, first: int, second: int) -> list[Array]:
        """The ways in which the symbols of one argument may turn into those of another, or of itself."""
        size = len(self._symbols[first])
        if size != len(self._symbols[second]):
            return []
        ways = [tuple(range(size))] + [tuple(range(size))[::-1]] * self._is_ordered[first]
        if size <= MAX_UNORDERED and not (self._is_ordered[first] and size > 2):
            ways += [tuple(map(swap.__getitem__, range(size))) for swap in _swaps(range(size))]
        return list(map(np.array, dict.fromkeys(ways)))

    def _matched(self, table: Array, moved: list[Array], column: int, shares: Array) -> list[Array]:
        """Pairs off an argument's symbols, such as the kinds of pieces, by where each is most often found."""
        own, size = self._places[column], len(self._symbols[column])
        images = table[
            (
                *(each[:, None] for each in moved[:column]),
                np.arange(size),
                *(each[:, None] for each in moved[column + 1 :]),
            )
        ]
        np.add.at(
            misfits := np.zeros((size, size)), own, np.abs(shares[self.bits, None] - shares[images] * (images >= 0))
        )
        way = misfits.argmin(axis=1)
        return [*moved[:column], way[own], *moved[column + 1 :]] if (way[way] == np.arange(size)).all() else moved

    def guesses(self, shares: Array) -> Iterator[Array]:
        """The image of each fact, first with no change. Each guess undoes itself, as a reflection does.

        `shares` tells how often each bit is set.
        """
        sizes = tuple(map(len, self._symbols))
        if not sizes or np.prod(sizes, dtype=float) > MAX_TABLE:
            yield self.bits
            return
        table, seen = np.full(sizes, -1, np.int32), set()
        table[tuple(self._places)] = self.bits
        for swap in _swaps(range(len(sizes))):
            pairs = [(first, second) for first, second in swap.items() if first <= second]
            for ways in itertools.product(*itertools.starmap(self._reorderings, pairs)):
                moved = list(self._places)
                for (first, second), way in zip(pairs, ways, strict=True):
                    moved[first], moved[second] = way.argsort()[self._places[second]], way[self._places[first]]
                for column, size in enumerate(sizes):
                    if size > MAX_UNORDERED and swap[column] == column and not self._is_ordered[column]:
                        moved = self._matched(table, moved, column, shares)
                images = table[tuple(moved)]
                if (images >= 0).mean() >= 0.5 and (key := images.tobytes()) not in seen:
                    seen.add(key)
                    yield np.where(images < 0, self.bits, images)


def _relations(start: Batch) -> list[_Relation]:
    """The largest first. Step counters are left out, since time has no mirror image."""
    shapes, chains = defaultdict[object, dict[int, tuple[str, ...]]](dict), _chains(start.sheet)
    is_timeless = _unpacked(start.goal_analysis.timeless[None])[0]
    for bit, (kind, facts) in start.layout.features.items():
        if not kind and is_timeless[bit]:
            paths, symbols = zip(*symbol_paths(facts[0]), strict=True)
            shapes[symbols[0], paths][bit] = symbols
    return [_Relation(facts, chains) for facts in sorted(shapes.values(), key=len, reverse=True)]


def _unpacked(rows: Array) -> Array:
    return np.unpackbits(np.ascontiguousarray(rows, "<i8").view(np.uint8), axis=1, bitorder="little")


@kernel
def _mirror(symmetry: Symmetry, mask: int, rows: I64_2D, images: I64_2D) -> None:
    for row in range(len(rows)):
        for word in range(rows.shape[1]):
            left = rows[row, word]
            while left:
                bit = symmetry.bits[64 * word + lowest_bit(left)]
                images[row, bit >> 6] |= 1 << (bit & 63)
                left &= left - 1
        images[row, 0] = images[row, 0] & ~mask | symmetry.phases[rows[row, 0] & mask]


def mirrored(states: Batch, symmetry: Symmetry) -> Batch:
    _mirror(symmetry, (1 << states.layout.phase_bits) - 1, states.rows, images := np.zeros_like(states.rows))
    return states.with_rows(images)


def _answers(view: View) -> Array:
    """[state, role]: one number for what the rules say of it there."""
    answers: Array = np.where(view.ended[:, None], -1.5 - np.abs(view.goals), view.counts())
    return answers


class _Finder:
    def __init__(self, start: Batch, same: Symmetry, budget: Budget) -> None:
        self._states, self._budget = sampled_states(start, SAMPLES, budget), budget
        self._answers, self._relations = _answers(self._states.view(budget)), _relations(start)
        self._same, layout = same, start.layout
        bits, phases = _unpacked(self._states.rows), self._states.rows[:, 0] & (1 << layout.phase_bits) - 1
        self._shares = np.array(
            [bits[phases == own].sum(axis=0) / max(1, sum(phases == own)) for own in self._same.phases]
        )

    def _ranked(self, known: Symmetry, relation: _Relation) -> list[Symmetry]:
        """By how many answers they keep, and then by whether each fact is as common as its image."""
        found, misfits, glance = [], [], self._states.take(slice(GLANCE))
        for images in itertools.islice(relation.guesses(self._shares.mean(axis=0)), MAX_GUESSES):
            self._budget.check()
            found.append(guess := known._replace(bits=known.bits.copy()))
            guess.bits[relation.bits] = images
            misfits.append(np.abs(self._shares[:, relation.bits] - self._shares[known.phases][:, images]).mean())
        view = glance.with_rows(np.concatenate([mirrored(glance, guess).rows for guess in found])).view(self._budget)
        answers = np.sort(_answers(view)).reshape(len(found), len(glance), -1)
        wrong = (answers != np.sort(self._answers[:GLANCE])).sum(axis=(1, 2))
        return [found[place] for place in np.lexsort((misfits, wrong))]

    def guesses(self) -> Iterator[Symmetry]:
        """Swapped colours also swap the turns, which moves the phase half way round."""
        count = len(self._same.phases)
        for shift in (0, count // 2)[: 2 - count % 2] if self._relations else ():
            turned = self._same._replace(phases=np.roll(self._same.phases, shift))
            for relation in self._relations[:0:-1] if shift else ():  # among them, whose turn it is
                turned = self._ranked(turned, relation)[0]
            for guess in self._ranked(turned, self._relations[0])[:MAX_FOLLOWED]:
                for relation in self._relations[1:]:
                    guess = self._ranked(guess, relation)[0]
                yield guess

    def _wrong_answers(self, guess: Symmetry) -> Array:
        """[state]: its image has other goals, or other numbers of moves."""
        answers = _answers(mirrored(self._states, guess).view(self._budget))
        return cast(Array, (np.sort(answers) != np.sort(self._answers)).any(axis=1))

    def _misfits(self, guess: Symmetry) -> int:
        """Those, and the states whose successors' images are not their image's successors."""
        keys = self._successor_keys(mirrored(self._states, guess), self._same)
        return int(self._wrong_answers(guess).sum() + (keys != self._successor_keys(self._states, guess)).sum())

    def checked(self, guess: Symmetry) -> Symmetry | None:
        """With its roles and features, if it keeps all that the rules say, or can be mended to."""
        if self._wrong_answers(guess).mean() > MAX_WRONG:
            return None
        for relation in self._relations[1:]:  # a glance tells little of rare facts, and nothing of successors
            if self._misfits(guess):
                guess = min(self._ranked(guess, relation)[:MAX_MENDS], key=self._misfits)
        if self._misfits(guess):
            return None
        images, same, chance = mirrored(self._states, guess), self._same.roles, self._states.sheet.chance
        is_alike = (self._answers[:, :, None] == _answers(images.view(self._budget))[:, None]).all(axis=0)
        roles = np.where(is_alike.diagonal(), same, is_alike.argmax(axis=1)).astype(np.int32)
        if (
            not is_alike[same, roles].all()
            or len(set(roles)) < len(roles)
            or (chance is not None and roles[chance] != chance)
        ):
            return None
        return Symmetry(self._with_features(guess.bits, images), guess.phases, roles)

    def _successor_keys(self, states: Batch, symmetry: Symmetry) -> Array:
        """For as many states as are affordable, a key of the images of all their successors."""
        sizes = (view := states.view(self._budget)).joint_counts()
        sizes = sizes * (sizes <= MAX_SUCCESSORS / 8)
        parents, joint = view.joint_moves(sizes * (sizes.cumsum() <= MAX_SUCCESSORS))
        following, keys = states.successors(parents, joint, self._budget)[0], np.zeros(len(states), np.int64)
        np.add.at(keys, parents, hashes(mirrored(following, symmetry).rows & states.goal_analysis.timeless))
        return keys

    def _with_features(self, bits: Array, images: Batch) -> Array:
        """A feature turns into one of the mirrored facts, of the kind that fits best. It stays if there is none."""
        features, bits = images.layout.features, bits.copy()
        image_of = {facts[0]: features[bits[bit]].facts[0] for bit, (kind, facts) in features.items() if not kind}
        by_facts = defaultdict[frozenset[Term | None], list[int]](list)
        for bit, (kind, facts) in features.items():
            by_facts[frozenset(facts)] += [bit] * bool(kind)
        before, after = (
            np.packbits(_unpacked(own.with_features(self._budget)), axis=0).T for own in (self._states, images)
        )
        pairs = defaultdict[tuple[str, str], dict[int, int]](dict)
        for named, own in list(by_facts.items()):
            for bit, other in itertools.product(
                own, by_facts[frozenset(fact and image_of.get(fact) for fact in named)]
            ):
                if np.array_equal(before[bit], after[other]):
                    pairs[features[bit].kind, features[other].kind][bit] = other
        taken: set[str] = set()
        for kinds, own_pairs in sorted(pairs.items(), key=lambda item: -before[list(item[1])].any(axis=1).sum()):
            if taken.isdisjoint(kinds):
                taken.update(kinds)
                back = pairs.get(kinds[::-1], {})
                for bit, other in own_pairs.items():
                    if back.get(other) == bit:
                        bits[bit], bits[other] = other, bit
        return bits


def _closure(generators: list[Symmetry], same: Symmetry, most: int) -> list[Symmetry] | None:
    """All that they make together. None if those are too many."""
    found, keys = [same], {same.key()}
    for known in found:
        for product in map(known.then, generators):
            if (key := product.key()) not in keys:
                keys.add(key)
                found.append(product)
        if len(found) > most:
            return None
    return found


def symmetries(start: Batch, most: int, budget: Budget) -> list[Symmetry]:
    """A group of at most so many, beginning with the one that changes nothing. It needs a circuit.

    If the time runs out, it gives those that it has found.
    """
    layout, memo, facts = start.layout, start.memo(budget), slice(64 * start.words)
    same = Symmetry._make(
        np.arange(n, dtype=np.int32) for n in (64 * layout.words, layout.phases, len(start.sheet.roles))
    )
    group, generators = [same], list[Symmetry]()
    if ("symmetries", most) in memo:
        return list(memo["symmetries", most])
    with contextlib.suppress(OutOfBudgetError):
        finder = _Finder(start, same, Budget(budget.seconds_left))
        for guess in finder.guesses():
            is_new = not any(np.array_equal(guess.bits[facts], known.bits[facts]) for known in group)
            found = finder.checked(guess) if is_new else None
            if found and (larger := _closure([*generators, found], same, most)):
                generators, group = [*generators, found], larger
            if 2 * len(group) > most:
                break
        memo["symmetries", most] = group
    return group
