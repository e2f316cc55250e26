"""A blueprint as plain arrays, for the store. Moves are named by keys of their texts, which outlast their numbers."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from agent.hidden.blueprint import Blueprint
from agent.hidden.recall import move_keys
from agent.hidden.table import AVERAGE, COUNT, ODDS, UPDATES, VISITS, filled_table, listed_sets
from ggp.arrays import Array
from ggp.batch import Batch


def blueprint_arrays(blueprint: Blueprint, start: Batch, max_rows: int) -> dict[str, Any]:
    """Of a table with more rows, the sets that were used most."""
    table, sets = blueprint.table, listed_sets(blueprint.table)
    sizes = table.rows[sets[:, 1], COUNT].astype(np.int64) + 1
    if sizes.sum() > max_rows:
        order = np.argsort(-table.rows[sets[:, 1], VISITS] - table.rows[sets[:, 1], UPDATES])
        kept = order[sizes[order].cumsum() <= max_rows]
        sets, sizes = sets[kept], sizes[kept]
    rows = np.arange(sizes.sum()) + np.repeat(sets[:, 1] - (sizes.cumsum() - sizes), sizes)
    return {
        "set_keys": sets[:, 0],
        "set_rows": table.rows[rows].astype(np.float32),
        "set_moves": table.moves[rows],
        "move_keys": move_keys(start),
        "blueprint": [blueprint.matches, blueprint.steps, blueprint.seconds, blueprint.coverage, blueprint.spread],
    }


def read_blueprint(stored: Mapping[str, Array], start: Batch) -> Blueprint:
    """Raises ValueError, TypeError or LookupError. Kernels check no index, so all that they rely on is checked here."""
    keys, moves, figures = stored["set_keys"].astype(np.int64), stored["set_moves"], stored["blueprint"].astype(float)
    rows = stored["set_rows"].astype(np.float64).reshape(len(moves), ODDS + 1)
    firsts, is_move = np.flatnonzero(moves < 0), moves >= 0
    counts = np.diff(firsts, append=len(moves)) - 1
    if not (np.isfinite(rows).all() and np.isfinite(figures).all()):
        raise ValueError("some of its numbers are not finite")
    if (figures < 0).any() or (rows[firsts] < 0).any() or (rows[is_move][:, [AVERAGE, ODDS]] < 0).any():
        raise ValueError("some of its counts are negative")
    are_keys = keys.shape == firsts.shape and (keys & 1).all() and len(np.unique(keys)) == len(keys)
    if not (are_keys and not is_move[:1].any() and np.array_equal(counts, rows[firsts, COUNT])):
        raise ValueError("its information sets do not fit their rows")
    own = {key: number for number, key in enumerate(move_keys(start).tolist())}
    numbers = np.where(is_move, np.array([own.get(key, 0) for key in stored["move_keys"].tolist()])[moves], -1)
    order = np.lexsort((numbers, np.cumsum(~is_move)))  # a view lists its moves by rising number
    sets = np.column_stack([keys, firsts + 1])
    table = filled_table(sets, np.vstack([np.zeros(ODDS + 1), rows[order]]), np.append(0, numbers[order]))
    matches, steps, seconds, coverage, spread = figures.tolist()
    return Blueprint(table, int(matches), int(steps), seconds, coverage, spread)
