"""Follows a match by its percepts, and picks a method from the game's measured size and the clocks."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from agent.batches import drawn
from agent.choice import Choice, Interim
from agent.hidden.belief import BeliefTracker
from agent.hidden.equilibrium import Equilibrium, find_equilibrium, known_equilibrium
from agent.hidden.expectimax import Expectimax
from agent.hidden.ismcts import InformationSetSearch
from agent.hidden.sampling import SampledSearch
from agent.hidden.traits import chance_role, is_transparent
from agent.memo import memo
from agent.search.mcts import Settings
from agent.search.planner import Planner
from ggp.budget import Budget, OutOfBudgetError
from ggp.errors import TooLargeError
from ggp.history import Step
from ggp.reasoner.engine import Facts
from ggp.reasoner.model import Model

FOREST_BYTES_PER_SECOND = 100e6
ENOUGH_COVERAGE = 0.25  # from here on, information-set search sees the tactics itself
MAX_TACTICAL_STATES = 1_000  # with more, a few samples say too little about the position


class BelievingMind:
    def __init__(self, model: Model, role: int, threads: int, memory: int) -> None:
        model.chance = chance_role(model.reasoner, role)
        self.model, self._role, self._memory = model, role, memory
        self._models = [model, *(model.fork() for _ in range(threads - 1 if model.on_lanes else 0))]
        self._tracker = BeliefTracker(model, role, memory // 3)
        self._legal: list[int] | None = None  # None on the start clock
        is_alone = model.roles - (model.chance is not None) == 1
        self._is_alone, self._solo_share = is_alone, 0.8
        self._solo: Expectimax | None = None
        self._equilibrium: Equilibrium | None = None
        self._equilibrium_tries = 0 if is_alone else 2
        self._planner = (
            Planner(model, role, threads, memory // 2, Settings()) if is_transparent(model.reasoner) else None
        )

    def follow(self, history: Sequence[Step], tracked: Callable[[], Facts], budget: Budget) -> list[int]:
        is_current = self._tracker.follow(history, budget)
        self._legal = self._tracker.likely_moves(budget.share(0.5)) if is_current else []
        if self._knows_the_state():
            assert self._planner is not None
            self._planner.move_to(self._tracker.belief.states, len(history))
        return self._legal

    def _knows_the_state(self) -> bool:
        return self._planner is not None and len(self._tracker.belief) == 1

    def forced(self, move: int) -> Choice:
        return Choice(move, "only move", possibilities=len(self._tracker.belief))

    def ponder(self, budget: Budget) -> None:
        if self._planner is not None and self._knows_the_state():
            self._planner.ponder(budget)

    def think(self, budget: Budget, interim: Interim) -> Choice | None:
        choice = self._best(budget, interim)
        return choice and replace(choice, possibilities=len(self._tracker.belief))

    def _best(self, budget: Budget, interim: Interim) -> Choice | None:
        if self._planner is not None and self._knows_the_state():
            return self._planner.think(budget, interim)
        found = self._alone(budget) if self._is_alone else self._from_equilibrium(budget)
        if not self._legal or (found is not None and found.method != "look-ahead over beliefs"):
            return found
        size = int(min(self._memory // 3, max(1 << 22, min(budget.seconds_left(), 1e3) * FOREST_BYTES_PER_SECOND)))
        search = InformationSetSearch(self._models, self._role, self._tracker.belief, self._legal, size)
        trial = search.run(budget.share(0.03 if found else 0.2))
        # The look-ahead's value can be had for sure, so sampling gets more time only if it promises more.
        if found is not None and (trial is None or (trial.value or 0) - search.doubt <= (found.value or 0)):
            return found
        if trial is not None:
            interim(trial)
        if search.coverage >= ENOUGH_COVERAGE or not self._is_tactical():
            return search.run(budget) or found
        tactics = self._sampled.values(self._tracker.belief, self._legal, budget.share(0.9))
        informed = search.run(budget) or trial
        if informed is None:
            return None
        # Each covers the other's blind spot: sampled search misjudges information, and the other deep tactics.
        values = {move: (value + tactics[move]) / 2 for move, value in informed.values.items()}
        move = max(values, key=values.__getitem__)
        return Choice(move, f"{informed.method} with sampled tactics", values[move], values, informed.playouts)

    def _is_tactical(self) -> bool:
        """A turn against an opponent, in a position that is nearly known."""
        belief = self._tracker.belief
        if self._is_alone or not self.model.on_lanes or not belief.is_exact or len(belief) > MAX_TACTICAL_STATES:
            return False
        return bool((self.model.view(belief.states[:1]).counts() > 1).sum() == 1)

    @cached_property
    def _sampled(self) -> SampledSearch:
        return SampledSearch(self.model, self._role, len(self._models), self._memory // 3)

    def _alone(self, budget: Budget) -> Choice | None:
        if self._solo is None:
            known = memo(self.model, budget).setdefault(("solo", self._role), {})
            self._solo = Expectimax(self.model, self._role, self._memory // 2, known)
        is_start = self._legal is None
        failed_before = memo(self.model, budget).get("solo failed on", 0) > budget.seconds_left() / 2
        if is_start and failed_before:
            return None
        seconds, belief = budget.seconds_left(), self._tracker.belief
        share = budget.share(1.0 if is_start else self._solo_share)
        verdict = self._solo.search(belief, len(self._tracker.readings), share, persist=is_start)
        if verdict is None:
            self._solo_share = max(0.1, self._solo_share / 2)
            if is_start:
                memo(self.model, budget)["solo failed on"] = seconds
            return None
        method = "exact search over beliefs" if verdict.is_exact else "look-ahead over beliefs"
        return Choice(verdict.move, method, verdict.value, verdict.values)

    def _from_equilibrium(self, budget: Budget) -> Choice | None:
        if self._equilibrium is None and self._equilibrium_tries:
            is_start = self._legal is None
            self._equilibrium_tries = int(is_start and budget.seconds_left() < 2)
            self._equilibrium = known_equilibrium(self.model, budget)
            if self._equilibrium is None:
                with contextlib.suppress(TooLargeError, OutOfBudgetError):
                    self._equilibrium = find_equilibrium(
                        self.model, budget.share(1.0 if is_start else 0.5), self._memory
                    )
        if self._equilibrium is None or not self._legal:
            return None
        policy = self._equilibrium.policy(self._role, self._tracker.readings)
        if not policy:
            return None
        moves = [self.model.move_id(self._role, move) for move in policy]
        odds, worth = np.array(list(policy.values())).T
        values = {move: float(value) for move, value in zip(moves, worth, strict=True) if np.isfinite(value)}
        move = moves[drawn(odds, self.model.rng)]
        return Choice(move, "equilibrium by CFR+", values.get(move), values)


def rehearse(model: Model, budget: Callable[[], Budget]) -> None:
    """Runs every kernel once, on a tiny game."""
    tracker = BeliefTracker(model, 0, 1 << 24)
    InformationSetSearch([model], 0, tracker.belief, tracker.likely_moves(budget()), 1 << 20).run(budget())
    with contextlib.suppress(TooLargeError):
        find_equilibrium(model, budget(), 1 << 24)
