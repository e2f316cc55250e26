"""Lays out places that have no coordinates, from the pairs of them that the rules join."""

import itertools
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from ggp.boards.board import Key
from ggp.kernels.arrays import Array

Join = tuple[Key, Key]
Spots = dict[Key, tuple[float, float]]
MAX_ROW, MAX_NEIGHBOURS, ROUNDS = 12, 8, 300
MIN_GAP = 0.3  # between two places, as a part of a join's usual length
SPACING = 1.25  # cells between the two nearest places, so that the line between them shows


class Track(NamedTuple):
    order: list[Key]
    is_ring: bool = False
    stores: Sequence[Key] = ()  # places that a step may pass over


def track_of(joins: Collection[Join]) -> Track | None:
    """If the joins lead from each place to the next, in one chain or ring."""
    following: dict[Key, set[Key]] = {}
    for here, there in joins:
        following.setdefault(here, set()).add(there)
    stores = {over for own in following.values() for over in own if following.get(over, set()) & own}
    nearest = {here: own & stores or own for here, own in following.items()}
    if not nearest or any(len(own) > 1 for own in nearest.values()):
        return None
    after = {here: min(own) for here, own in nearest.items()}
    firsts = [place for place in after if place not in after.values()]
    order = [(firsts or list(after))[0]]
    while order[-1] in after and after[order[-1]] not in order:
        order.append(after[order[-1]])
    if set(order) != {place for join in joins for place in join} or (firsts and order[-1] in after):
        return None
    return Track(order, not firsts, [place for place in order if place in stores])


def along(track: Track) -> Spots:
    """One row, or two that run against the clock. Two stores of a ring lie at its ends."""
    order, spots = track.order, Spots()
    if track.is_ring and len(track.stores) == 2 and len(order) == 2 * np.diff([*map(order.index, track.stores)])[0]:
        first = order.index(track.stores[1]) + 1
        order = [place for place in order[first:] + order[:first] if place not in track.stores]
        spots = {track.stores[0]: (len(order) // 2, 0.5), track.stores[1]: (-1, 0.5)}
    width = -(-len(order) // 2) if track.is_ring or len(order) > MAX_ROW else len(order)
    return spots | {place: (n, 0) if n < width else (2 * width - 1 - n, 1) for n, place in enumerate(order)}


def with_others(spots: Spots, places: Sequence[Key]) -> Spots:
    """Places that nothing joins go in columns to the right."""
    across, up = zip(*spots.values(), strict=True)
    others, rows = [place for place in places if place not in spots], int(max(up) - min(up)) + 1
    return spots | {place: (max(across) + 1.5 + n // rows, min(up) + n % rows) for n, place in enumerate(others)}


def spread_out(joins: Collection[Join]) -> Spots | None:
    """Joins get about the same length (stress majorisation). None if they fall apart, or make no flat picture."""
    places = list(dict.fromkeys(place for join in joins for place in join))
    steps = np.where(np.eye(len(places)), 0.0, np.inf)
    for here, there in ((places.index(a), places.index(b)) for a, b in joins):
        steps[here, there] = steps[there, here] = 1
    if not places or (steps == 1).sum(axis=1).max() > MAX_NEIGHBOURS:
        return None
    for middle in range(len(places)):
        steps = np.minimum(steps, steps[:, middle, None] + steps[middle])
    if not 1 < steps.max() < np.inf:
        return None
    return _placed(places, _rings(steps), steps == 1) or _placed(places, _relaxed(steps), steps == 1)


def straightened(lines: Sequence[Sequence[Key]], places: Sequence[Key]) -> Spots | None:
    """If there is just one way to make every line straight and even, but for stretching it."""
    unit, is_joined = dict(zip(places, np.eye(len(places)), strict=True)), np.zeros((len(places),) * 2, np.bool_)
    bends = [
        unit[a] - 2 * unit[b] + unit[c] for line in lines for a, b, c in zip(line, line[1:], line[2:], strict=False)
    ]
    for here, there in (join for line in lines for join in itertools.pairwise(line)):
        is_joined[places.index(here), places.index(there)] = True
    table = np.array([*bends, np.ones(len(places))])
    sizes, shapes = np.linalg.eigh(table.T @ table)
    return _placed(places, shapes[:, :2], is_joined | is_joined.T) if (sizes < 1e-9).sum() == 2 else None


def _placed(places: Sequence[Key], points: Array, is_joined: Array) -> Spots | None:
    gaps = _distances(points) + np.diag(np.full(len(places), np.inf))
    if not gaps.min() >= MIN_GAP * np.median(gaps[is_joined]) > 1e-9:
        return None
    points = np.round(_upright(points, is_joined) * SPACING / gaps.min(), 2)
    return {place: (x, y) for place, (x, y) in zip(places, points.tolist(), strict=True)}


def _distances(points: Array) -> Array:
    distances: Array = np.linalg.norm(points[:, None] - points, axis=2)
    return distances


def _relaxed(steps: Array) -> Array:
    """It starts from the distances to far places, and not at random, so that the picture is always the same."""
    first = int(steps[0].argmax())
    second = int(steps[first].argmax())
    third = int((np.minimum(steps[first], steps[second]) * 100 + steps[first] + steps[second]).argmax())
    fourth = int((steps[third] * 100 - abs(steps[first] - steps[second])).argmax())
    points = np.column_stack([steps[first] - steps[second], steps[third] - steps[fourth]]) / 2
    points += 0.05 * np.sin(np.arange(points.size) ** 2).reshape(points.shape)
    for power in (2, 6):  # first the whole shape, and then the near neighbours
        weights = np.maximum(steps, 1) ** -power * (steps > 0)
        inverse = np.linalg.pinv(np.diag(weights.sum(axis=1)) - weights)
        for _ in range(ROUNDS):
            pulls = weights * steps / np.maximum(_distances(points), 1e-9)
            points = inverse @ (pulls.sum(axis=1)[:, None] * points - pulls @ points)
    return np.asarray(points)


def _rings(steps: Array) -> Array:
    """Equal rings, one within the other and joined at every second place, as squares. Else all in one point."""
    near, points = steps == 1, np.zeros((len(steps), 2))
    corners, count = np.flatnonzero(near.sum(axis=1) == 2), len(steps) // 8
    if count < 2 or len(steps) % 8 or len(corners) != 4 * count:
        return points
    around = near & (np.isin(np.arange(len(steps)), corners)[:, None] != np.isin(np.arange(len(steps)), corners))
    if (around.sum(axis=1) != 2).any():
        return points
    ring = [int(np.flatnonzero(near.sum(axis=1) == 3)[0])] if 3 in near.sum(axis=1) else [0]
    while onward := [place for place in np.flatnonzero(around[ring[-1]]) if place not in ring]:
        ring.append(int(onward[0]))
    if len(ring) != 8:
        return points
    square = np.array([(0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1)])
    for place, own in enumerate(steps[:, ring]):
        level = own.min() - 1 * (place in corners and own.min() > 0)
        points[place] = square[own == own.min()].sum(axis=0) * (count - level)
    return points


def _upright(points: Array, is_joined: Array) -> Array:
    """Turned so that most joins are level, with the first place up and to the left."""
    turned = points[:, 0] + 1j * points[:, 1]
    turned -= turned.mean()
    ways = np.exp(1j * np.angle((turned[:, None] - turned)[is_joined]))
    level = np.round((np.abs((ways[:, None] / ways).imag) < 0.1).mean(axis=0), 1)
    options = [turned / way for way in ways[level == level.max()]]
    options += [own.conj() for own in options]
    best = max(options, key=lambda own: (round(own[0].imag, 1), -round(own[0].real, 1), round(own[1].real, 1)))
    return np.column_stack([best.real, best.imag])
