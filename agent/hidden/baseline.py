"""Keeps `agent.hidden.baseline:Determinizer`, the name that version 0.1.0 gave this player."""

from agent.baseline import Determinizer

__all__ = ["Determinizer"]
