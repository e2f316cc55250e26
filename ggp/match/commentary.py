"""Tells a match in the terminal, from the entries of its record."""

from collections.abc import Sequence

from ggp.match.records import Entry
from ggp.player import Step
from ggp.reasoner.game import Game, State, reasoner_of
from ggp.text import counted, printable


def _say(line: str) -> None:
    print(printable(line), flush=True)


class Commentary:
    """Where information is hidden, chance's moves wait for the end, and so does all that people may not see."""

    def __init__(self, game: Game, people: Sequence[int] = ()) -> None:
        self._game, self._people = game, people
        chance = reasoner_of(game).chance
        self._chance = None if chance is None else game.roles[chance]
        self._state: State | None = game.initial_state  # None in a record of one player's view
        self._steps = 0
        self._is_hidden = False
        self._secrets: list[str] = []

    def observe(self, entry: Entry) -> None:
        if entry["type"] == "start":
            self._is_hidden = not entry["shows_moves"]
            players = ", ".join(f"{role}: {spec}" for role, spec in entry["players"].items())
            is_private = self._is_hidden and self._people  # the seed would give chance away
            _say(f"{entry['game']} ({players})" + ("" if is_private else f", seed {entry.get('seed')}"))
        elif entry["type"] == "step":
            self._step(entry)
        else:
            for line in self._secrets:
                _say(line)
            goals = [f"{role} {goal}" for role, goal in (entry["goals"] or {}).items() if role != self._chance]
            _say(f"Goal{'s' * (len(goals) > 1)}: {', '.join(goals)}" if goals else f"End: {entry.get('reason')}")

    def _step(self, entry: Entry) -> None:
        game, state, moves = self._game, self._state, entry["moves"]
        self._steps += 1
        lines = []
        for number, role in enumerate(game.roles):
            if role not in moves:
                continue
            had_choice = state is None or len(game.legal(state, role)) > 1
            is_withheld = (
                self._is_hidden and number not in self._people and (bool(self._people) or role == self._chance)
            )
            if is_withheld:
                if had_choice:
                    self._secrets.append(f"Secret move of {role} in step {self._steps}: {moves[role]}")
                    lines += [] if self._people else [f"{role} moves in secret"]
                continue
            thought = entry["thoughts"].get(role, {})
            if had_choice:
                if (left := thought.get("possibilities")) is not None:
                    _say(f"     {counted(left, 'possibility remains', 'possibilities remain')} for {role}")
                value = "" if thought.get("value") is None else f"   expecting {thought['value']:.1f}"
                lines.append(f"{role} plays {moves[role]}{value}")
            news = Step(moves[role], None, entry["percepts"].get(role)).news(role)
            if self._is_hidden and (news or had_choice):
                lines.append(f"{role} sees {' '.join(news) or 'nothing new'}")
        for fault in entry["faults"]:
            if not (self._is_hidden and self._people):
                lines.append(f"fault by {fault.get('role')}: {fault.get('detail')}")
        for place, line in enumerate(lines or ["no news" if self._is_hidden else "all moves are forced"]):
            _say(f"{'' if place else f'{self._steps}.':>4} {line}")
        is_whole = state is not None and len(moves) == len(game.roles)
        self._state = game.next(state, [moves[role] for role in game.roles]) if state and is_whole else None
