"""Mean goals with intervals, and ratings, from a tournament's results."""

import csv
import io
import itertools
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from ggp.gdl.goals import LARGEST
from ggp.records.results import TournamentResult

Row = dict[str, Any]
Ranges = Mapping[str, tuple[float, float]]  # by game, the lowest and the highest goal that its rules allow
COLUMNS = ("game", "player", "matches", "mean", "low", "high", "rating", "faults")
Z = 1.96
AVERAGE_RATING = 1500


def interval(goals: Sequence[float], possible: Sequence[float] = ()) -> tuple[float, float]:
    """Wilson's 95% interval. It allows for the widest spread: from 0 to 100, or further if such goals are possible."""
    low, high = min(0, *goals, *possible), max(100, *goals, *possible)
    count, share = len(goals), min(max((sum(goals) / len(goals) - low) / (high - low), 0.0), 1.0)
    centre = (share + Z * Z / (2 * count)) / (1 + Z * Z / count)
    half = Z * math.sqrt(share * (1 - share) / count + Z * Z / (4 * count * count)) / (1 + Z * Z / count)
    return low + (high - low) * max(0.0, centre - half), low + (high - low) * min(1.0, centre + half)


def ratings(players: Sequence[str], results: Sequence[TournamentResult]) -> dict[str, float]:
    """Bradley-Terry strengths on the Elo scale. A higher goal in a match, or in one round of a puzzle, is a win.

    Each player also draws once with an average one, which keeps a perfect score finite.
    """
    contests: dict[object, list[tuple[str, float]]] = defaultdict(list)
    for number, result in enumerate(results):
        contest = (result.game, result.round) if len(result.seats) == 1 else number
        contests[contest] += [(player, result.goals[role]) for role, player in result.seats.items()]
    wins = dict.fromkeys(players, 0.5)
    meetings: dict[str, dict[str, int]] = {player: defaultdict(int) for player in players}
    for scores in contests.values():
        for (player, own), (rival, other) in itertools.permutations(scores, 2):
            if player != rival:
                wins[player] += (1 + (own > other) - (own < other)) / 2
                meetings[player][rival] += 1
    strength = dict.fromkeys(players, 1.0)
    for _ in range(2_000):
        for player in players:
            expected = sum(count / (strength[player] + strength[rival]) for rival, count in meetings[player].items())
            strength[player] = wins[player] / (expected + 1 / (strength[player] + 1))
    mean = sum(map(math.log10, strength.values())) / len(players)
    return {player: AVERAGE_RATING + 400 * (math.log10(value) - mean) for player, value in strength.items()}


def standings(results: Sequence[TournamentResult], ranges: Ranges) -> list[Row]:
    """A row for each player, best first. A player with several seats in a match counts once, with their mean."""
    goals: dict[str, list[float]] = defaultdict(list)
    faults: dict[str, int] = defaultdict(int)
    for result in results:
        for player in dict.fromkeys(result.seats.values()):
            roles = [role for role, seated in result.seats.items() if seated == player]
            goals[player].append(sum(result.goals[role] for role in roles) / len(roles))
            faults[player] += sum(fault.role in roles for fault in result.faults)
    possible = [goal for game in {result.game for result in results} for goal in ranges[game] if abs(goal) < LARGEST]
    rated = ratings(list(goals), results) if goals else {}
    rows = [
        dict(
            zip(
                COLUMNS[1:],
                (
                    player,
                    len(own),
                    *(round(x, 2) for x in (sum(own) / len(own), *interval(own, possible))),
                    round(rated[player]),
                    faults[player],
                ),
                strict=True,
            )
        )
        for player, own in goals.items()
    ]
    return sorted(rows, key=lambda row: (-row["mean"], row["player"]))


def by_game(results: Sequence[TournamentResult], ranges: Ranges) -> dict[str, list[Row]]:
    games = dict.fromkeys(result.game for result in results)
    return {game: standings([result for result in results if result.game == game], ranges) for game in games}


def _inert(cell: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    return (
        "'" + cell if isinstance(cell, str) and (cell.lstrip()[:1] in "=+-@" or cell[:1] in "\t\r") and cell else cell
    )


def as_csv(results: Sequence[TournamentResult], ranges: Ranges) -> bytes:
    tables, text = [("(all)", standings(results, ranges)), *by_game(results, ranges).items()], io.StringIO()
    writer = csv.writer(text)
    writer.writerow(COLUMNS)
    writer.writerows(map(_inert, (game, *row.values())) for game, rows in tables for row in rows)
    return text.getvalue().encode("utf-8-sig", "replace")
