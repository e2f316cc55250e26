"""A match as the page takes it: a frame for each state, and only what the viewer may see."""

from typing import Any

import msgspec

from ggp.game import Game
from ggp.records.entries import EndEntry, Entry, StartEntry, StepEntry, as_json
from ggp.records.replayer import Replayer

Frame = dict[str, Any]


class Timeline:
    def __init__(self, game: Game) -> None:
        self._game, self._grid = game, game.grid
        self._replayer = Replayer(game)
        self._start = StartEntry(game.name, {}, False, "")
        self._end: EndEntry | None = None
        self._steps = [StepEntry({}, {}, [], {})]  # the first frame has no step before it
        self._pictures = [self._picture()]

    def observe(self, entry: Entry) -> None:
        match entry:
            case StartEntry():
                self._start = entry
            case EndEntry():
                self._end = entry
            case StepEntry():
                self._replayer.advance(entry.moves)
                self._steps.append(entry)
                self._pictures.append(self._picture())

    def _picture(self) -> Frame:
        """What only the whole state can tell."""
        picture: Frame = {"forced": list(filter(self._replayer.was_forced, self._game.roles))}
        if (state := self._replayer.state) is not None:
            facts = self._game.facts(state)
            cells, others = self._grid.cells(self._game.sheet, facts) if self._grid else ({}, list(facts))
            picture |= {"cells": [[x, y, text] for (x, y), text in cells.items()], "facts": others}
        return picture

    def told_to(self, roles: list[str] | None) -> dict[str, Any]:
        """With None, everything. Else, until a match with hidden information ends, what those roles were told."""
        private = roles if not self._start.shows_moves and self._end is None else None
        if private is None:
            frames = [as_json(step) | picture for step, picture in zip(self._steps, self._pictures, strict=True)]
        else:
            frames = [as_json(step.view(private, shows_moves=False)) | {"forced": []} for step in self._steps]
        grid, text = self._grid, self._game.sheet.text
        chance = self._game.sheet.chance
        return {
            "game": self._start.game,
            "roles": self._game.roles,
            "chance": None if chance is None else self._game.roles[chance],
            "players": self._start.players,
            "hidden": not self._start.shows_moves,
            "private": private,
            "grid": grid and {"columns": list(map(text, grid.columns)), "rows": list(map(text, grid.rows))},
            "frames": frames,
            "end": self._end and msgspec.structs.asdict(self._end),
        }
