"""Tells a match in words, from the entries of its record."""

from collections.abc import Callable, Iterator, Sequence

from ggp.game import Game
from ggp.history import Step
from ggp.records.entries import EndEntry, Entry, StartEntry, StepEntry
from ggp.records.replayer import Replayer
from ggp.text import counted, printable


class Commentary:
    """Where information is hidden, chance's moves wait for the end, and so does all that people may not see."""

    def __init__(self, game: Game, say: Callable[[str], None], people: Sequence[str] = ()) -> None:
        self._game, self._say, self._people = game, say, people
        chance = game.sheet.chance
        self._chance = None if chance is None else game.roles[chance]
        self._replayer = Replayer(game)
        self._is_hidden = False
        self._secrets: list[str] = []

    def observe(self, entry: Entry) -> None:
        match entry:
            case StartEntry():
                lines = self._start(entry)
            case StepEntry():
                lines = self._step(entry)
            case EndEntry():
                lines = self._end(entry)
        for line in lines:
            self._say(printable(line))

    def _start(self, start: StartEntry) -> Iterator[str]:
        self._is_hidden = not start.shows_moves
        players = ", ".join(f"{role}: {spec}" for role, spec in start.players.items())
        is_private = self._is_hidden and self._people  # the seed would give chance away
        yield f"{start.game} ({players})" + ("" if is_private or start.seed is None else f", seed {start.seed}")

    def _step(self, step: StepEntry) -> Iterator[str]:
        self._replayer.advance(step.moves)
        number, roles = self._replayer.steps, self._game.roles
        audience = self._people or [role for role in roles if role != self._chance]
        shown = step.view(audience, shows_moves=False) if self._is_hidden else step
        lines = []
        for role in filter(step.moves.__contains__, roles):
            had_choice = not self._replayer.was_forced(role)
            if role not in shown.moves:
                if had_choice:
                    self._secrets.append(f"Secret move of {role} in step {number}: {step.moves[role]}")
                    lines += [] if self._people else [f"{role} moves in secret"]
                continue
            if had_choice:
                report = shown.thoughts.get(role)
                if report and (left := report.possibilities) is not None:
                    yield f"     {counted(left, 'possibility remains', 'possibilities remain')} for {role}"
                value = f"   expecting {report.value:.1f}" if report and report.value is not None else ""
                lines.append(f"{role} plays {shown.moves[role]}{value}")
            news = Step(shown.moves[role], None, shown.percepts.get(role)).news(role)
            if self._is_hidden and (news or had_choice):
                lines.append(f"{role} sees {' '.join(news) or 'nothing new'}")
        lines += [f"fault by {fault.role}: {fault.detail}" for fault in (shown if self._people else step).faults]
        for place, line in enumerate(lines or ["no news" if self._is_hidden else "all moves are forced"]):
            yield f"{'' if place else f'{number}.':>4} {line}"

    def _end(self, end: EndEntry) -> Iterator[str]:
        yield from self._secrets
        goals = [f"{role} {goal}" for role, goal in (end.goals or {}).items() if role != self._chance]
        yield f"Goal{'s' * (len(goals) > 1)}: {', '.join(goals)}" if goals else f"End: {end.reason}"
