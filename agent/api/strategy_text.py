"""A solved game's strategy as lines that a person can read, the earliest decisions first."""

import itertools
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from agent.api.solving import Solution
from ggp.budget import Budget
from ggp.game import Game
from ggp.history import Step
from ggp.match.histories import Node, after

Mix = dict[str, float]  # a move's text to its probability
SHOWN_PROBABILITY = 5e-4


def strategy_lines(game: Game, solution: Solution, budget: Budget) -> Iterator[str]:
    """Raises OutOfBudgetError."""
    if game.sheet.is_gdl2:
        return _decisions(game, solution, budget)
    return (line for line, _ in best_line(game, solution, budget))


def _mix_text(mix: Mix) -> str:
    shown = sorted(((odds, move) for move, odds in mix.items() if odds >= SHOWN_PROBABILITY), key=lambda pair: -pair[0])
    if len(shown) == 1:
        return shown[0][1]
    return ", ".join([f"{move} {odds:.1%}" for odds, move in shown[:8]] + ["..."] * (len(shown) > 8 or not shown))


def best_line(game: Game, solution: Solution, budget: Budget) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each step in words and as a joint move. Where a role mixes, the line goes on with its likeliest move."""
    state, roles = game.initial_state, range(len(game.roles))
    history: tuple[Step, ...] = ()
    while not game.is_terminal(state):
        budget.check()
        mixes = [solution.policy_at(role, history, state, budget) for role in roles]
        choosers = [role for role in roles if len(game.legal(state, game.roles[role])) > 1] or roles
        named = [f"{game.roles[role]}: " * (len(roles) > 1) + _mix_text(mixes[role]) for role in choosers]
        moves = tuple(max(mix, key=mix.__getitem__) for mix in mixes)
        yield f"{len(history) + 1}. {'; '.join(named)}", moves
        state, history = game.next(state, moves), (*history, Step(moves=moves))


def _decisions(game: Game, solution: Solution, budget: Budget) -> Iterator[str]:
    """What each role does after each history that the strategies can reach."""
    waiting: deque[Iterable[Node]] = deque([[(game.initial_state, dict.fromkeys(game.sheet.players, ()))]])
    known: dict[tuple[int, tuple[Step, ...]], Mix] = {}
    while waiting:
        for state, histories in waiting.popleft():
            budget.check()
            if game.is_terminal(state):
                continue
            options: list[Sequence[str]] = []
            for role, name in enumerate(game.roles):
                legal, history = game.legal(state, name), histories.get(role)
                if history is not None and len(legal) > 1:
                    if (role, history) not in known:
                        known[role, history] = solution.policy_at(role, history, state, budget)
                        yield f"{name} {_history_text(name, history)}: {_mix_text(known[role, history])}"
                    legal = tuple(move for move in legal if known[role, history].get(move, 0) >= SHOWN_PROBABILITY)
                options.append(legal)
            waiting.append(map(partial(after, game, (state, histories)), itertools.product(*options)))


def _history_text(role: str, history: Sequence[Step]) -> str:
    steps = [" ".join([str(step.move), *(["seeing", *news] if (news := step.news(role)) else [])]) for step in history]
    return f"after {', '.join(steps)}" if steps else "at the start"
