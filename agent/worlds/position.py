"""What one role knows when it must move."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from agent.settings import Settings
from agent.worlds.belief import Belief, BeliefTracker
from agent.worlds.strategy import Strategy
from agent.worlds.transparency import check_step, hides
from ggp.batch import Batch
from ggp.budget import Budget, OutOfBudgetError
from ggp.errors import MoveError
from ggp.game import Game
from ggp.history import Step
from ggp.state import State
from ggp.system.text import printable

EARLY_STEPS = 8  # so many are soon followed again


class Information(Enum):
    PERFECT = auto()  # every role is told every move
    TRANSPARENT = auto()  # the percepts have told every player the state so far, and seem always to
    HIDDEN = auto()


@dataclass(frozen=True)
class Position:
    role: int
    belief: Belief  # a single state, unless information is hidden
    history: Sequence[Step]  # as much of each step as is believed
    moves: list[int]  # those that are legal, or most likely to be, in rising order
    information: Information
    is_certain: bool = True  # it follows from what was told, with no sampling and no guessing

    @property
    def states(self) -> Batch:
        return self.belief.states


def known_position(start: Batch, role: int, state: State, history: Sequence[Step] = ()) -> Position:
    states = start.at(state)
    moves = sorted(states.view().legal(0, role).tolist())
    return Position(role, Belief(states, np.ones(1)), history, moves, Information.PERFECT)


class Observer:
    """Follows a match by one role's percepts. `start` may be any state that all roles know."""

    def __init__(self, start: Batch, role: int, settings: Settings, *, is_trusting: bool = False) -> None:
        self._role, self._tracker = role, BeliefTracker(start, role, settings, is_trusting=is_trusting)
        self._is_transparent = not hides(start, settings)
        self._least_work = settings.least_following * start.rated_pace
        self._is_checked = True  # every joint move of each step so far was tried

    def position(self, history: Sequence[Step], budget: Budget, strategy: Strategy | None = None) -> Position | None:
        """None if the time ran out. The next call then goes on from where this one stopped.

        The other players are taken to follow the strategy. Once the match is well under way, it keeps to the last one.
        """
        tracker, steps = self._tracker, len(self._tracker.readings)
        has_others = len(tracker.belief.states.sheet.players) > 1
        if (
            strategy
            and has_others
            and not self._is_transparent
            and steps <= (0 if tracker.belief.memories else EARLY_STEPS)
        ):
            tracker.assume(strategy)
        if budget.counted:  # a few playouts would buy no belief worth the name
            budget = Budget(budget.seconds_left, int(max(budget.work_left, self._least_work)))
        while self._is_transparent and len(tracker.readings) < len(history):
            self._check_next_step(budget)
            if not tracker.follow(history, budget, len(tracker.readings) + 1):
                return None
            self._is_transparent &= len(tracker.belief) == 1
        if not tracker.follow(history, budget):
            return None
        is_certain = tracker.belief.is_exact and not tracker.has_doubts
        return Position(
            self._role,
            tracker.belief,
            tracker.readings,
            tracker.likely_moves(budget.share(0.5)),
            Information.TRANSPARENT if self._is_transparent else Information.HIDDEN,
            is_certain and (self._is_checked or not self._is_transparent),
        )

    def _check_next_step(self, budget: Budget) -> None:
        """A move that hides the state may be too rare for random matches to meet, so each real step is checked."""
        state, share = self._tracker.belief.states, budget.share(0.3)
        try:
            limit = min(max(share.affords(state.measured_pace / 4), 16), 1000 * state.width)
            self._is_transparent, tried_all, _ = check_step(state, limit, share)
            self._is_checked &= tried_all
        except OutOfBudgetError:
            self._is_checked = False


def position_after(
    game: Game,
    start: Batch,
    role: int,
    history: Sequence[Step],
    state: State | None,
    settings: Settings,
    budget: Budget,
    strategy: Strategy | None = None,
) -> Position:
    """The state is looked at only where the rules show every move. Raises MoveError or OutOfBudgetError."""
    if state is not None and game.is_terminal(state):
        raise MoveError("the match is over, so there is no move to make")
    if state is not None and not game.sheet.is_gdl2:
        position: Position | None = known_position(start, role, state, history)
    else:
        position = Observer(start, role, settings, is_trusting=True).position(history, budget, strategy)
    if position is None:
        raise OutOfBudgetError
    if not position.moves:
        raise MoveError(printable(f"{game.roles[role]} has no legal move here"))
    return position
