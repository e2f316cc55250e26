"""A blueprint as plain arrays, for the store. Moves are named by keys of their texts, which outlast their numbers."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from agent.hidden.blueprint.frames import MAX_FRAMES, own_keys, owners
from agent.hidden.blueprint.table import AVERAGE, COUNT, ODDS, most_used, table_of
from agent.hidden.blueprint.training import Blueprint
from agent.worlds.recall import SUMMAND
from ggp.batch import Batch
from ggp.kernels.arrays import Array

FIGURES = "matches", "steps", "seconds", "coverage", "spread", "opposition"


def blueprint_arrays(blueprint: Blueprint, start: Batch) -> dict[str, Any]:
    table = blueprint.table
    keys, rows = most_used(table, len(table.rows))
    frames = {} if blueprint.images is None else {"token_roles": owners(start), "token_images": blueprint.images}
    return frames | {
        "set_keys": keys,
        "set_rows": table.rows[rows].astype(np.float32),
        "set_moves": table.moves[rows],
        "move_keys": start.move_keys() & SUMMAND,
        "blueprint": [getattr(blueprint, name) for name in FIGURES],
    }


def _read_images(stored: Mapping[str, Array], start: Batch) -> Array:
    """The first frame changes nothing, and so names the tokens. One that the file lacks stays as it is."""
    keys, images = own_keys(start), stored["token_images"].astype(np.int64)
    places = {token: place for place, token in enumerate(zip(stored["token_roles"], images[0], strict=True))}
    found = np.array([places.get(token, -1) for token in zip(owners(start), keys, strict=True)])
    images = np.where((found >= 0) & np.isin(images[:, found], keys), images[:, found], keys)
    if len(images) > MAX_FRAMES or not np.isin(images[:, : start.move_count], start.move_keys()).all():
        raise ValueError("its symmetries do not fit the game")
    return images


def read_blueprint(stored: Mapping[str, Array], start: Batch) -> Blueprint:
    """Raises ValueError, TypeError or LookupError. Kernels check no index, so all that they rely on is checked here."""
    keys, moves, figures = stored["set_keys"].astype(np.int64), stored["set_moves"], stored["blueprint"].astype(float)
    rows = stored["set_rows"].astype(np.float32, copy=False).reshape(len(moves), ODDS + 1)
    firsts, is_move = np.flatnonzero(moves < 0), moves >= 0
    counts = np.diff(firsts, append=len(moves)) - 1
    if not (np.isfinite(rows).all() and np.isfinite(figures).all()):
        raise ValueError("some of its numbers are not finite")
    if (figures < 0).any() or (rows[firsts] < 0).any() or (rows[is_move][:, [AVERAGE, ODDS]] < 0).any():
        raise ValueError("some of its counts are negative")
    are_keys = keys.shape == firsts.shape and (keys & 1).all() and len(np.unique(keys)) == len(keys)
    if not (are_keys and not is_move[:1].any() and np.array_equal(counts, rows[firsts, COUNT])):
        raise ValueError("its information sets do not fit their rows")
    own = {key: number for number, key in enumerate((start.move_keys() & SUMMAND).tolist())}
    numbers = np.where(is_move, np.array([own.get(key, 0) for key in stored["move_keys"].tolist()])[moves], -1)
    matches, steps, seconds, coverage, spread, opposition = figures.tolist()
    table, images = table_of(keys, rows, numbers), _read_images(stored, start) if "token_images" in stored else None
    return Blueprint(table, int(matches), int(steps), seconds, coverage, spread, opposition, images)
