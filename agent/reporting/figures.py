"""Sampled figures with their intervals, and the report that holds them."""

import math
from dataclasses import dataclass, field
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from ggp.guarantee import Guarantee


@dataclass(frozen=True)
class Figure:
    mean: float
    low: float
    high: float
    matches: int


def figure(samples: ArrayLike, span: tuple[float, float] = (0, 1), *, twins: int = 1, among: int = 1) -> Figure:
    """With a 95% interval, which holds for all of `among` figures together. A sample is of `twins` matches.

    As Agresti and Coull (1998) do for shares, it adds two samples at each end of the span. So a few matches that agree
    by luck do not make it narrow.
    """
    values, z = np.asarray(samples, np.float64), NormalDist().inv_cdf(1 - 0.025 / among)
    ends = min(span[0], values.min()), max(span[1], values.max())
    padded, weights = np.append(values, ends), np.append(np.ones(len(values)), [z * z / 2] * 2)
    centre, mean = np.average(padded, weights=weights), values.mean()
    margin = z * math.sqrt(np.average((padded - centre) ** 2, weights=weights) / weights.sum())
    margin += (ends[1] - ends[0]) / weights.sum() / 4  # the mean of a few moves in jumps
    low, high = np.clip(centre - margin, ends[0], mean), np.clip(centre + margin, mean, ends[1])
    return Figure(round(float(mean), 6), round(float(low), 6), round(float(high), 6), twins * len(values))


@dataclass(frozen=True)
class Rung(Figure):
    """The stronger player's goal, over all seats."""

    playouts: int
    against: int
    gain: Figure  # over what the weaker one gets among its equals


@dataclass(frozen=True)
class Opening:
    role: str
    after: tuple[str, ...]  # what chance has done, or where that is hidden, what the role was told
    moves: tuple[str, ...]  # those that are symmetric
    value: float | None
    guarantee: Guarantee
    error_bound: float | None = None


@dataclass(frozen=True)
class GameValue:
    """Of the game, when all play well."""

    goals: dict[str, float]
    guarantee: Guarantee
    error_bound: float | None


@dataclass(frozen=True)
class Drama:
    decided: Figure | None  # the part of a won match after which its winner is always clearly ahead
    lead_changes: Figure


@dataclass(frozen=True)
class Cited:
    """A rule."""

    line: int
    text: str
    share: Figure  # of the matches in which it ends the match, or fires


@dataclass
class Report:
    """docs/report.md says what each part holds. Most are by strength."""

    game: str
    roles: list[str]  # the players
    engine: str
    findings: list[str] = field(default_factory=list)
    playouts: dict[str, int | None] = field(default_factory=dict)
    value: GameValue | None = None
    balance: dict[str, dict[str, Figure]] = field(default_factory=dict)
    wins: dict[str, dict[str, Figure]] = field(default_factory=dict)
    draws: dict[str, Figure] = field(default_factory=dict)
    length: dict[str, Figure] = field(default_factory=dict)
    lengths: dict[str, dict[int, int]] = field(default_factory=dict)
    unfinished: dict[str, Figure] = field(default_factory=dict)
    choices: dict[str, Figure] = field(default_factory=dict)
    branching: dict[str, dict[int, Figure]] = field(default_factory=dict)
    forced: dict[str, Figure] = field(default_factory=dict)
    skill: list[Rung] = field(default_factory=list)
    openings: list[Opening] = field(default_factory=list)
    move_kinds: dict[str, Figure] = field(default_factory=dict)
    cells: dict[str, Figure] = field(default_factory=dict)
    idle_rules: list[Cited] = field(default_factory=list)
    endings: dict[str, list[Cited]] = field(default_factory=dict)
    drama: dict[str, Drama] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)  # the reason for each part or strength that is missing
    places: dict[str, tuple[float, float]] = field(default_factory=dict)  # of the cells: to the right, and up
