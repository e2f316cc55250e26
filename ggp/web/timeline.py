"""A match as the page takes it: a frame for each state, and only what the viewer may see."""

import threading
from collections.abc import Sequence
from typing import Any, NamedTuple

from ggp.game import Game
from ggp.gdl.bundled import opening_comment
from ggp.history import Step
from ggp.match.commentary import verdict
from ggp.reasoner.engine import Facts
from ggp.records.entries import EndEntry, Entry, Goals, MoveReport, StartEntry, StepEntry, as_json
from ggp.records.files import Record
from ggp.records.replayer import Replayer
from ggp.state import facts_of
from ggp.web.drawing import board_json, marks_json, path_of
from ggp.web.knowledge import Knowledge, Known


class Frame(NamedTuple):
    """A state, and the step that led to it."""

    step: StepEntry
    facts: Facts | None  # None if the record lacks some role's moves
    choosers: list[str]  # the roles that have more than one move here
    is_terminal: bool


class Timeline:
    def __init__(self, game: Game) -> None:
        self.game, self._board = game, board_json(game)
        self._about = opening_comment(game.rules)
        self.players = [game.roles[role] for role in game.sheet.players]
        self.start = StartEntry(game.name, {}, False, "")
        self.end: EndEntry | None = None
        self.reviews: dict[str, dict[str, Any]] = {}  # by role; there are none before the end
        self.hints: dict[tuple[str, int], MoveReport] = {}  # by role and step
        self._replayer = Replayer(game)
        self.frames = [self._frame(StepEntry({}, {}, [], {}))]  # the first has no step before it
        self._knowledge: dict[str, Knowledge] = {}
        self._learning = threading.Lock()

    @classmethod
    def of(cls, game: Game, record: Record) -> "Timeline":
        timeline = cls(game)
        for entry in record.entries():
            timeline.observe(entry)
        return timeline

    @property
    def is_hidden(self) -> bool:
        return not self.start.shows_moves

    @property
    def has_secrets(self) -> bool:
        return self.is_hidden and self.end is None

    def observe(self, entry: Entry) -> None:
        match entry:
            case StartEntry():
                self.start = entry
            case EndEntry():
                self.end = entry
            case StepEntry():
                self._replayer.advance(entry.moves)
                self.frames.append(self._frame(entry))

    def _frame(self, step: StepEntry) -> Frame:
        game, state = self.game, self._replayer.state
        if state is None:
            return Frame(step, None, [], False)
        facts, is_terminal = facts_of(state), game.is_terminal(state)
        roles = () if is_terminal else enumerate(game.roles)
        return Frame(
            step, facts, [name for role, name in roles if len(game.interpreter.legal(facts, role)) > 1], is_terminal
        )

    def final_goals(self) -> Goals | None:
        """None unless the steps so far end the match."""
        game, state = self.game, self._replayer.state
        return (
            {role: game.goal(state, role) for role in game.roles}
            if state is not None and game.is_terminal(state)
            else None
        )

    def history(self, role: str) -> list[Step]:
        """All that the role was told."""
        return [self._told(frame, role) for frame in self.frames[1:]]

    def _told(self, frame: Frame, role: str) -> Step:
        view = frame.step.view([role], self.start.shows_moves)
        moves = None if self.is_hidden else tuple(view.moves[mover] for mover in self.game.roles)
        return Step(view.moves.get(role), moves, view.percepts.get(role))

    def has_learnt(self, role: str) -> bool:
        return role in self._knowledge and len(self._knowledge[role].by_step) == len(self.frames)

    def learn(self, role: str) -> None:
        """Works out what the role knew at each step. It takes a while, and may run on a thread."""
        with self._learning:
            if role not in self._knowledge:
                self._knowledge[role] = Knowledge(self.game, self.game.roles.index(role))
            knowledge = self._knowledge[role]
            for frame in self.frames[len(knowledge.by_step) :]:
                is_last = frame.is_terminal or (frame.facts is None and frame is self.frames[-1] and self._is_finished)
                knowledge.advance(self._told(frame, role), is_last)

    @property
    def _is_finished(self) -> bool:
        return self.end is not None and self.end.reason == "finished"

    def told_to(self, roles: list[str] | None, viewers: Sequence[str] = (), first: int = 0) -> dict[str, Any]:
        """With None, everything. Else, until a match with hidden information ends, what those roles were told.

        It has the frames from `first` on, and in them what each viewer knew, which must have been learnt.
        """
        private = roles if self.has_secrets else None
        assert private is None or set(viewers) <= set(private)
        frames, facts = [], set[Any]()
        for number, frame in enumerate(self.frames[first:], first):
            known = {role: self._knowledge[role].by_step[number] for role in viewers}
            shown = frame if private is None else _private(frame, private)
            facts.update(shown.facts or (), *(own.facts for own in known.values()))
            frames.append(
                self._frame_json(shown) | {"known": {role: self._known_json(own) for role, own in known.items()}}
            )
        chance = self.game.sheet.chance
        return {
            "game": self.start.game,
            "about": self._about,
            "roles": self.game.roles,
            "chance": None if chance is None else self.game.roles[chance],
            "players": self.start.players,
            "hidden": self.is_hidden,
            "private": private,
            "board": self._board,
            "no_board": None if self._board else self.game.board_or_reason,
            "marks": marks_json(self.game, facts),
            "first": first,
            "frames": frames,
            "end": self.end_json(),
            "reviews": self.reviews,
        }

    def end_json(self) -> dict[str, Any] | None:
        if self.end is None:
            return None
        goals = {role: goal for role, goal in (self.end.goals or {}).items() if role in self.players}
        return {"goals": self.end.goals, "reason": self.end.reason, "verdict": verdict(goals) if goals else None}

    def _frame_json(self, frame: Frame) -> dict[str, Any]:
        return as_json(frame.step) | {
            "facts": None if frame.facts is None else self.game.sheet.texts(frame.facts),
            "choosers": frame.choosers,
            "paths": {role: path_of(self.game, move) for role, move in frame.step.moves.items()},
        }

    def _known_json(self, known: Known) -> dict[str, Any]:
        texts = self.game.sheet.texts
        return {
            "facts": texts(known.facts),
            "either": sorted(map(texts, known.either)),
            "unsure": known.unsure,
            "states": known.states,
        }


def _private(frame: Frame, roles: list[str]) -> Frame:
    return Frame(
        frame.step.view(roles, shows_moves=False), None, [role for role in frame.choosers if role in roles], False
    )
