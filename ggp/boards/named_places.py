"""Boards whose cells have names and no coordinates: a web of points, or rows of pits."""

import itertools
from collections import defaultdict
from collections.abc import Iterable

from ggp.boards.axes import rank_of
from ggp.boards.board import Cell, Key, Panel
from ggp.boards.families import Family
from ggp.boards.layouts import Arrangement
from ggp.boards.links import Links
from ggp.boards.spots import Join, Spots, Track, along, spread_out, straightened, track_of, with_others
from ggp.gdl.terms import Signature

MIN_PLACES, MAX_PLACES, MAX_UNJOINED = 3, 200, 24
MIN_SHARE = 0.8  # of the places, for a relation to give the board its shape


def lay_out_named(family: Family, keys: set[Key], links: Links) -> Arrangement | None:
    """`keys` are the places that its facts can name."""
    is_used = 2 * len(set(map(family.key, family.facts))) > len(keys)  # a table of numbers may go on far past them
    if not (MIN_PLACES <= len(keys) <= MAX_PLACES and family.is_many and is_used):
        return None
    ordered, lines = _in_order(keys, links), _lines(family, keys, links)
    pairs = {relation: [(a, b) for a, b in own] for relation, own in lines.items() if len(own[0]) == 2}
    tracks = [track for own in pairs.values() if family.run.length == 1 and (track := track_of(own))]
    if tracks := [track for track in tracks if len(track.order) >= MIN_SHARE * len(keys)]:
        named = set(itertools.pairwise(ordered))  # of several ways round, the one that the names take
        track = max(tracks, key=lambda own: len(named.intersection(itertools.pairwise(own.order))))
        return _arranged(with_others(along(track), ordered), [])
    stated = [join for relation, own in pairs.items() if links.is_table(relation) for join in own]
    for own in (stated, *sorted(pairs.values(), key=len, reverse=True)):
        if len({place for join in own for place in join}) >= MIN_SHARE * len(keys) and (spots := spread_out(own)):
            return _arranged(with_others(spots, ordered), own)
    for rows in lines.values():
        if spots := straightened(rows, ordered):
            return _arranged(spots, [join for line in rows for join in itertools.pairwise(line)])
    if family.is_total and family.is_single and family.run.length == 1 and len(keys) <= MAX_UNJOINED:
        return _arranged(along(Track(ordered)), [])
    return None


def _in_order(keys: Iterable[Key], links: Links) -> list[Key]:
    """By their names where those count, and else as the rules first name them."""
    return sorted(
        keys, key=lambda key: [(rank_of(word) or ("~", links.mentions.get(word, 0)), str(word)) for word in key]
    )


def _lines(family: Family, keys: set[Key], links: Links) -> dict[Signature, list[list[Key]]]:
    """By relation, the places that each of its rows names."""
    found: defaultdict[Signature, list[list[Key]]] = defaultdict(list)
    length = family.run.length
    for relation in links.static_relations():
        is_small = links.is_table(relation) or relation[1] == 2 * length  # sums have very many rows
        if is_small and len(starts := links.joined_runs(relation, family.space)) > 1:
            for row in _in_order(links.rows(relation), links):
                if len(keys.intersection(places := [row[start : start + length] for start in starts])) == len(starts):
                    found[relation].append(places)
    return found


def _arranged(spots: Spots, joins: list[Join]) -> Arrangement:
    left, bottom = map(min, zip(*spots.values(), strict=True))
    at = {key: (round(x - left, 2), round(y - bottom, 2)) for key, (x, y) in spots.items()}
    cells = [Cell(0, x, y, key, "spot" if joins else "pit") for key, (x, y) in at.items()]
    lines = tuple(sorted({(*min(at[a], at[b]), *max(at[a], at[b])) for a, b in joins}))
    return Arrangement([Panel((), (), (), lines=lines)], cells)
