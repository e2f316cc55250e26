"""Keeps what was worked out about a game for its next match in the same process."""

from typing import Any
from weakref import WeakKeyDictionary

from ggp.batch import Batch
from ggp.budget import UNLIMITED, Budget
from ggp.reasoner.batches import BatchEngine

_MEMOS: WeakKeyDictionary[BatchEngine, dict[Any, Any]] = WeakKeyDictionary()


def memo(batch: Batch, budget: Budget = UNLIMITED) -> dict[Any, Any]:
    """It lasts as long as the batch's engine, so it must hold no batch. It is empty where play must repeat."""
    return {} if budget.counted else _MEMOS.setdefault(batch.engine, {})
