"""Tells a match in words, from the entries of its record."""

from collections.abc import Callable, Iterator, Sequence

from ggp.game import Game
from ggp.history import Step
from ggp.records.entries import EndEntry, Entry, Goals, StartEntry, StepEntry
from ggp.records.replayer import Replayer
from ggp.system.text import counted, printable


def verdict(goals: Goals) -> str:
    """Who won, among these roles. The highest goal wins, unless all have it."""
    best = max(goals.values())
    winners = [role for role, goal in goals.items() if goal == best]
    if len(winners) == len(goals) and best < 100:
        if len(goals) > 1:
            return "Nobody wins." if best == 0 else "It is a draw."
        return f"{winners[0]} loses." if best == 0 else f"{winners[0]} wins {best:g} of 100 points."
    if len(winners) == 1:
        return f"{winners[0]} wins."
    return f"{', '.join(winners[:-1])} and {winners[-1]} win."


class Commentary:
    """Where information is hidden, chance's moves wait for the end, and so does all that people may not see.

    A person who plays chance has no stake, and watches the others as a dealer does. Several people cannot share one
    commentary on a hidden game, so for them every move waits, unless it `shows_all` because they read it afterwards.
    """

    def __init__(
        self, game: Game, say: Callable[[str], None], people: Sequence[str] = (), shows_all: bool = False
    ) -> None:
        self._game, self._say, self._people = game, say, people
        chance = game.sheet.chance
        self._chance = None if chance is None else game.roles[chance]
        self._audience: Sequence[str] = people if len(people) == 1 else ()
        if shows_all or list(people) == [self._chance]:
            self._audience = game.roles
        elif not people:
            self._audience = [role for role in game.roles if role != self._chance]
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
        shown = step.view(self._audience, shows_moves=False) if self._is_hidden else step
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
            if self._is_hidden and role != self._chance and (news or had_choice):
                lines.append(f"{role} sees {' '.join(news) or 'nothing new'}")
        lines += [f"fault by {fault.role}: {fault.detail}" for fault in (shown if self._people else step).faults]
        for place, line in enumerate(lines or ["no news" if self._is_hidden else "all moves are forced"]):
            yield f"{'' if place else f'{number}.':>4} {line}"

    def _end(self, end: EndEntry) -> Iterator[str]:
        yield from self._secrets
        goals = {role: goal for role, goal in (end.goals or {}).items() if role != self._chance}
        if not goals:
            yield f"End: {end.reason}"
            return
        yield f"Goal{'s' * (len(goals) > 1)}: {', '.join(f'{role} {goal}' for role, goal in goals.items())}"
        yield verdict(goals)
