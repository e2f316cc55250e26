"""Keeps what was worked out about a game for its next match in the same process."""

from typing import Any
from weakref import WeakKeyDictionary

from ggp.budget import Budget
from ggp.reasoner.game import Reasoner
from ggp.reasoner.model import Model

_MEMOS: WeakKeyDictionary[Reasoner, dict[Any, Any]] = WeakKeyDictionary()


def memo(model: Model, budget: Budget) -> dict[Any, Any]:
    """Always empty on the interpreter, whose numbering lasts one match, and where play must repeat."""
    return _MEMOS.setdefault(model.reasoner, {}) if model.on_lanes and not budget.counted else {}
