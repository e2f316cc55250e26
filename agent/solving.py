"""Solves a whole game for `ggp solve`: its values, and a strategy that a person can read."""

import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from agent.hidden.belief import BeliefTracker
from agent.hidden.equilibrium import find_equilibrium
from agent.hidden.expectimax import Expectimax
from agent.hidden.traits import is_transparent
from agent.search.exact import Solution
from agent.search.mcts import Settings, TreeSearch
from agent.search.planner import fitted_settings
from agent.search.puzzle import PuzzleSearch
from agent.warm_up import warm_up
from ggp.arrays import Array
from ggp.budget import Budget, OutOfBudgetError
from ggp.errors import TooLargeError
from ggp.history import Step
from ggp.reasoner.game import Game, State, facts_of, reasoner_of
from ggp.reasoner.model import Model, make_model

Mix = dict[str, float]  # a move's text to its probability
SHOWN_PROBABILITY = 5e-4
MAX_WORLDS = 20_000


@dataclass
class Answer:
    method: str
    values: dict[str, float]
    strategy: Iterator[str]  # lines of text, the earliest decisions first
    exploitability: float | None = None


def solve(game: Game, seconds: float, threads: int, memory: int) -> Answer:
    """Raises TooLargeError if the time or the memory does not suffice."""
    reasoner = reasoner_of(game)
    if reasoner.machine is not None:
        reasoner.machine.go_native()
    warm_up(reasoner)
    model = make_model(reasoner, np.random.default_rng(0))
    budget = Budget.until(time.monotonic() + seconds)
    reason = "it was not finished in time"
    try:
        if reasoner.is_gdl2:
            try:
                return _hidden(game, model, budget.share(0.5 if is_transparent(reasoner) else 1), memory)
            except (TooLargeError, OutOfBudgetError):
                if not is_transparent(reasoner):
                    raise
        return _known(game, model, budget, threads, memory)
    except TooLargeError as error:
        reason = str(error)
    except OutOfBudgetError:
        pass
    raise TooLargeError(f"{game.name} is too large to solve in {seconds:g} s: {reason}")


def _named(game: Game, values: Array) -> dict[str, float]:
    return {role: round(float(value), 6) for role, value in zip(game.roles, values, strict=True)}


def _unhurried() -> Budget:
    return Budget.until(time.monotonic() + 20)


def _known(game: Game, model: Model, budget: Budget, threads: int, memory: int) -> Answer:
    if model.roles == 1 and model.chance is None:
        puzzle = PuzzleSearch(model, memory)
        puzzle.search(model.initial(), 0, budget)
        if not puzzle.plan.is_best:
            raise TooLargeError(f"the best line found scores {max(puzzle.plan.goal, 0):g}, but there may be better")
        lines = (f"{number}. {model.move_text(move)}" for number, move in enumerate(puzzle.plan.moves, 1))
        return Answer("beam search", {game.roles[0]: puzzle.plan.goal}, lines)
    try:
        solution = Solution(model, model.initial(), budget.share(0.6), np.inf, memory)
    except (TooLargeError, OutOfBudgetError) as error:
        obstacle = error.with_traceback(None)  # which would keep the states in memory
    else:

        def exact(state: Array, role: int) -> Mix:
            moves, odds, _ = solution.strategy(model, state, role)
            return dict(zip(map(model.move_text, moves), (odds / odds.sum()).tolist(), strict=True))

        method = f"exact search of {solution.states:,} states"
        if solution.simultaneous:
            method += "; at simultaneous moves regret matching, sure to converge only if two-player zero-sum"
        return Answer(method, _named(game, solution.values()), _line(game, model, exact))
    model.checkpoint = budget.check
    tree = TreeSearch(model, threads, memory, fitted_settings(model, Settings()))
    tree.move_to(model.initial(), budget)
    tree.search(budget)
    if not tree.is_solved:
        raise obstacle

    def proven(state: Array, role: int) -> Mix:
        tree.move_to(state, _unhurried())
        tree.search(_unhurried())
        return {model.move_text(tree.choice(role).move): 1.0}

    return Answer("tree search with proofs", _named(game, tree.values()), _line(game, model, proven))


def _mix_text(mix: Mix) -> str:
    shown = sorted(((odds, move) for move, odds in mix.items() if odds >= SHOWN_PROBABILITY), key=lambda pair: -pair[0])
    if len(shown) == 1:
        return shown[0][1]
    return ", ".join(f"{move} {odds:.1%}" for odds, move in shown[:8]) + (
        ", ..." if len(shown) > 8 or not shown else ""
    )


def _line(game: Game, model: Model, policy: Callable[[Array, int], Mix]) -> Iterator[str]:
    """A best line. Where a role mixes, the line goes on with its likeliest move."""
    state, number = game.initial_state, 0
    while not game.is_terminal(state) and all(legal := [game.legal(state, role) for role in game.roles]):
        model.checkpoint = lambda: None
        number += 1
        mixes = [policy(model.pack(facts_of(state)), role) for role in range(model.roles)]
        choosers = [role for role in range(model.roles) if len(legal[role]) > 1] or range(model.roles)
        yield f"{number}. " + "; ".join(f"{game.roles[role]}: {_mix_text(mixes[role])}" for role in choosers)
        state = game.next(state, [max(mix, key=mix.__getitem__) for mix in mixes])


def _hidden(game: Game, model: Model, budget: Budget, memory: int) -> Answer:
    players = [role for role in range(model.roles) if role != model.chance]
    if len(players) != 1:
        found = find_equilibrium(model, budget, memory, tolerance=1e-4)

        def mixed(role: int, history: Sequence[Step]) -> Mix:
            return {model.reasoner.text(move): odds for move, (odds, _) in found.policy(role, history).items()}

        method = f"predictive CFR+, {found.rounds:,} rounds over {len(found.set_keys):,} information sets"
        if not found.is_constant_sum:
            method += f"; not two-player zero-sum, and a best response gains {found.exploitability:.4f}"
        exploitability = found.exploitability if found.is_constant_sum else None
        return Answer(method, _named(game, found.values), _decisions(game, mixed), exploitability)
    search = Expectimax(model, players[0], memory, {})
    verdict = search.search(BeliefTracker(model, players[0], memory).belief, 0, budget, persist=True)
    if verdict is None:
        raise TooLargeError(search.obstacle)
    if not verdict.is_exact:
        raise TooLargeError(f"the best strategy found scores {verdict.value:.2f}, but there may be better")

    def best(role: int, history: Sequence[Step]) -> Mix:
        tracker = BeliefTracker(model, role, memory)
        tracker.follow(history, _unhurried())
        found = search.search(tracker.belief, len(history), _unhurried(), persist=True)
        return {model.move_text(found.move): 1.0} if found else {}

    return Answer(
        "exact search over beliefs", {game.roles[players[0]]: round(verdict.value, 6)}, _decisions(game, best)
    )


def _decisions(game: Game, policy: Callable[[int, Sequence[Step]], Mix]) -> Iterator[str]:
    """What each role does after each history that the strategies can reach."""
    chance = reasoner_of(game).chance
    worlds: deque[tuple[State, tuple[tuple[Step, ...], ...]]] = deque([(game.initial_state, ((),) * len(game.roles))])
    known: dict[tuple[int, tuple[Step, ...]], Mix] = {}
    for _ in range(MAX_WORLDS):
        if not worlds:
            return
        state, histories = worlds.popleft()
        options: list[Sequence[str]] = []
        for role, history in enumerate(histories):
            legal = game.legal(state, game.roles[role])
            if role != chance and len(legal) > 1:
                if (role, history) not in known:
                    known[role, history] = policy(role, history)
                    name = game.roles[role]
                    yield f"{name} {_history_text(name, history)}: {_mix_text(known[role, history])}"
                legal = tuple(move for move in legal if known[role, history].get(move, 0) >= SHOWN_PROBABILITY)
            options.append(legal)
        for moves, _ in zip(product(*options), range(MAX_WORLDS - len(worlds)), strict=False):
            if not game.is_terminal(following := game.next(state, moves)):
                steps = [
                    Step(move, None, game.sees(state, moves, role))
                    for role, move in zip(game.roles, moves, strict=True)
                ]
                worlds.append(
                    (
                        following,
                        tuple((*history, step) for history, step in zip(histories, steps, strict=True)),
                    )
                )
    yield "..."


def _history_text(role: str, history: Sequence[Step]) -> str:
    steps = [" ".join([str(step.move), *(["seeing", *news] if (news := step.news(role)) else [])]) for step in history]
    return f"after {', '.join(steps)}" if steps else "at the start"
