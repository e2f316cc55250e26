"""Chooses moves, and analyses and solves games. The names below are its whole public interface."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from agent.api.analysis import Analysis as Analysis
    from agent.api.analysis import analyse as analyse
    from agent.api.best_response import exploitability as exploitability
    from agent.api.evaluating import evaluator as evaluator
    from agent.api.solving import Solution as Solution
    from agent.api.solving import solve as solve
    from agent.api.strategy_file import load_strategy as load_strategy
    from agent.api.trained_response import LowerBound as LowerBound
    from agent.api.training import Training as Training
    from agent.api.training import train as train
    from agent.player import Agent as Agent
    from agent.reporting.figures import Report as Report
    from agent.reporting.study import report as report
    from ggp.guarantee import Guarantee as Guarantee

_HOMES = {
    "Agent": "agent.player",
    "Analysis": "agent.api.analysis",
    "Guarantee": "ggp.guarantee",
    "LowerBound": "agent.api.trained_response",
    "Report": "agent.reporting.figures",
    "Solution": "agent.api.solving",
    "Training": "agent.api.training",
    "analyse": "agent.api.analysis",
    "evaluator": "agent.api.evaluating",
    "exploitability": "agent.api.best_response",
    "load_strategy": "agent.api.strategy_file",
    "report": "agent.reporting.study",
    "solve": "agent.api.solving",
    "train": "agent.api.training",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    """Each is imported at its first use, so that the commands start quickly."""
    if name not in _HOMES:
        raise AttributeError(f"module 'agent' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
