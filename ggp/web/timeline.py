"""A match as the page takes it: a frame for each state, and only what the viewer may see."""

from typing import Any

from ggp.match.boards import find_grid
from ggp.match.records import Entry
from ggp.reasoner.game import Game, State, reasoner_of

Frame = dict[str, Any]


class Timeline:
    def __init__(self, game: Game) -> None:
        self._game, self._grid = game, find_grid(game)
        self._state: State | None = game.initial_state  # None in a record of one role's view
        self._start: Entry = {"game": game.name, "players": {}, "shows_moves": False}
        self._end: Entry | None = None
        self._frames: list[Frame] = [
            {**self._picture(), "moves": {}, "percepts": {}, "thoughts": {}, "faults": [], "forced": []}
        ]

    def observe(self, entry: Entry) -> None:
        game, before = self._game, self._state
        if entry["type"] == "start":
            self._start = entry
        elif entry["type"] == "end":
            self._end = entry
        else:
            is_whole = before is not None and len(entry["moves"]) == len(game.roles)
            self._state = (
                game.next(before, [entry["moves"][role] for role in game.roles]) if before and is_whole else None
            )
            forced = [role for role in game.roles if before and len(game.legal(before, role)) == 1]
            told = {field: entry[field] for field in ("moves", "percepts", "thoughts", "faults")}
            self._frames.append({**self._picture(), **told, "forced": forced})

    def _picture(self) -> Frame:
        if self._state is None:
            return {}
        facts = self._game.facts(self._state)
        cells, others = self._grid.cells(self._game, facts) if self._grid else ({}, list(facts))
        return {"cells": [[x, y, text] for (x, y), text in cells.items()], "facts": others}

    def told_to(self, roles: list[str] | None) -> dict[str, Any]:
        """With None, everything. Else, until a match with hidden information ends, what those roles were told."""
        is_private = roles is not None and not self._start["shows_moves"] and self._end is None
        frames = self._frames
        if roles is not None and is_private:
            frames = [
                {
                    **{
                        field: {r: frame[field][r] for r in roles if r in frame[field]}
                        for field in ("moves", "percepts")
                    },
                    "thoughts": {},
                    "faults": [fault for fault in frame["faults"] if fault.get("role") in roles],
                    "forced": [],
                }
                for frame in frames
            ]
        grid, text = self._grid, reasoner_of(self._game).text
        chance = reasoner_of(self._game).chance
        return {
            "game": self._start["game"],
            "roles": self._game.roles,
            "chance": None if chance is None else self._game.roles[chance],
            "players": self._start["players"],
            "hidden": not self._start["shows_moves"],
            "private": roles if is_private else None,
            "grid": grid and {"columns": list(map(text, grid.columns)), "rows": list(map(text, grid.rows))},
            "frames": frames,
            "end": self._end and {"goals": self._end["goals"], "reason": self._end.get("reason")},
        }
