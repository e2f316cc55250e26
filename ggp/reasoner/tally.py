"""The outcome of many random matches."""

from dataclasses import dataclass

MAX_TALLIED_STEPS = 10_000  # a longer match is cut off and scored where it stands


@dataclass
class Tally:
    matches: int
    steps: int
    goal_totals: list[float]
    seconds: float
    decisive_precision: float = 0.0  # how often a move marked as decisive did end the match
    is_cut_off: bool = False  # some match was stopped for its length
