"""Chooses moves, and analyses and solves games. The names below are its whole public interface."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from agent.analysis import Analysis, analyse
    from agent.best_response import exploitability
    from agent.player import Agent
    from agent.solving import Solution, solve
    from agent.strategy_file import load_strategy
    from agent.trained_response import LowerBound
    from agent.training import Training, train
    from ggp.guarantee import Guarantee

__all__ = [
    "Agent",
    "Analysis",
    "Guarantee",
    "LowerBound",
    "Solution",
    "Training",
    "analyse",
    "exploitability",
    "load_strategy",
    "solve",
    "train",
]
_HOMES = {
    "Agent": "agent.player",
    "Analysis": "agent.analysis",
    "Guarantee": "ggp.guarantee",
    "LowerBound": "agent.trained_response",
    "Solution": "agent.solving",
    "Training": "agent.training",
    "analyse": "agent.analysis",
    "exploitability": "agent.best_response",
    "load_strategy": "agent.strategy_file",
    "solve": "agent.solving",
    "train": "agent.training",
}


def __getattr__(name: str) -> Any:
    """Each is imported at its first use, so that the commands start quickly."""
    if name not in _HOMES:
        raise AttributeError(f"module 'agent' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
