"""The one place that picks a method, for play and for solving."""

import contextlib
import os
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from agent.hidden.blueprint.refining import BlueprintSearch
from agent.hidden.cfr.whole_game import WholeGameCFR
from agent.hidden.expectimax.search import Expectimax
from agent.hidden.ismcts import InformationSetSearch
from agent.hidden.sampling import LearntSampledSearch, SampledSearch
from agent.learning.hidden_learner import HiddenLearner
from agent.learning.learner import Learner
from agent.learning.store import OFF
from agent.memo import memo
from agent.search.beam import BeamSearch
from agent.search.evaluator import Playouts
from agent.search.exhaustive.search import ExhaustiveSearch
from agent.search.mcts.search import TreeSearch
from agent.search.method import Decision, Method, Valuation
from agent.worlds.position import Information, Position
from agent.worlds.survey import seems_larger
from agent.worlds.transparency import HiddenMoveError, hides
from ggp.batch import Batch
from ggp.budget import Budget, OutOfBudgetError
from ggp.errors import DeadEndError, EndlessError, TooLargeError
from ggp.guarantee import UNBOUNDED

SOLVING_SHARE, MIN_SOLVING_SECONDS = 0.1, 1.8  # of a start clock that also has time for learning
PUZZLE_LEARNING_SHARE = 0.3  # the rest is for finding a line
VAST_HISTORIES, VAST_SHARE = 1e9, 0.02  # so large a tree fits only if most of its histories can be merged


class Planner:
    """Tries the methods that suit a position, from the most to the least exact. It serves one match at a time."""

    _learns_hidden = True

    def __init__(self, start: Batch, threads: int, memory: int) -> None:
        self._start, self._threads, self._memory = start, threads, memory
        self._exhaustive = ExhaustiveSearch(memory)
        self._whole_game = WholeGameCFR(start, memory)
        self._hidden = HiddenLearner(start, threads, memory) if self._learns_hidden and hides(start) else None
        self._learner = self._hidden or Learner(start, threads, memory)
        self._refining: BlueprintSearch | None = None
        self._tree: TreeSearch | None = None
        self._expectimax: Expectimax | None = None
        self._last: Method | None = None  # the method that had the last word
        self._is_proven = False  # by that method
        self._hides = False  # a game that seemed transparent has turned out not to be

    def _methods(self, position: Position, budget: Budget, *, for_proof: bool) -> Iterator[Method]:
        """Each is yielded only once those before it have failed. `for_proof` says that estimates are of no use."""
        sheet = self._start.sheet
        is_alone = len(sheet.players) == 1
        if is_alone and sheet.chance is None:
            if self._learner.uses_network(budget):
                self._beam.also_rank_by(self._learner.evaluator(budget))
            yield self._beam
            if not for_proof and not budget.is_spent:
                yield self._tree_search(budget)
            return
        if self._is_known(position, budget):
            if self._is_proven and self._last is not None:
                yield self._last  # so that play keeps to a proof
            yield self._exhaustive
        is_known = self._is_known(position, budget)  # exhaustive search may have met a hidden move
        if is_alone and (not is_known or (for_proof and position.information is Information.TRANSPARENT)):
            self._expectimax = self._expectimax or Expectimax(self._start, self._memory // 2, budget)
            yield self._expectimax
        if is_known:
            yield self._tree_search(budget)
            return
        if not is_alone and os.environ.get("GGP_WHOLE_TREE", "").lower() not in OFF:
            yield self._whole_game
        if not for_proof:
            yield from self._estimates(budget)

    def _estimates(self, budget: Budget) -> Iterator[Method]:
        """The methods for a hidden game that is too large to solve."""
        if self._hidden is not None:
            self._hidden.make_up(budget.share(0.5))
            if (blueprint := self._hidden.blueprint(budget)) is not None:
                self._refining = self._refining or BlueprintSearch(
                    self._start, blueprint, self._threads, self._memory // 3
                )
                yield self._refining
            elif self._hidden.uses_network(budget):
                yield self._learnt_sampled(budget)
        yield InformationSetSearch(self._threads, self._memory // 3, lambda: self._sampled)

    def renew(self) -> None:
        """Before a position that does not follow from the last. Methods that have failed get another try."""
        self._exhaustive.renew()
        self._whole_game.renew()
        self._is_proven = False
        self.__dict__.pop("_beam", None)

    def _is_known(self, position: Position, budget: Budget) -> bool:
        """Whether all players can be taken to know the state, now and later."""
        if position.information is Information.TRANSPARENT:
            return not (self._hides or memo(self._start, budget).get("hides"))
        return position.information is Information.PERFECT

    @cached_property
    def _beam(self) -> BeamSearch:
        return BeamSearch(self._start, self._memory)

    def _tree_search(self, budget: Budget, memory: int = 0) -> TreeSearch:
        evaluator = self._learner.evaluator(budget)
        if self._tree is None or self._tree.name != evaluator.search_name:
            self._tree = self._last = None  # frees the old one first
            self._tree = TreeSearch(self._start, evaluator, self._threads, memory or self._memory * 7 // 8)
        return self._tree

    @cached_property
    def _sampled(self) -> SampledSearch:
        self._tree = None  # the memory does not suffice for both
        return SampledSearch(TreeSearch(self._start, Playouts(self._start), self._threads, self._memory // 3))

    def _learnt_sampled(self, budget: Budget) -> LearntSampledSearch:
        self.__dict__.pop("_sampled", None)
        return LearntSampledSearch(self._tree_search(budget, self._memory // 3))

    def _assumed(self, position: Position) -> float:
        """The error bound of what every method takes for granted."""
        return 0.0 if position.is_certain and not self._start.sheet.is_chance_guessed else UNBOUNDED

    def decide(self, position: Position, budget: Budget) -> Iterator[Decision]:
        """Yields ever better decisions, and none if the budget suffices for nothing."""
        if not position.moves or not position.states.take(slice(1)).view().counts().all():
            return
        best: Decision | None = None
        if self._learner.uses_network(budget):
            self._exhaustive.be_brief()  # a network wins its trial only in a large game
        for method in self._methods(position, budget, for_proof=False):
            try:
                for found in method.decide(position, budget, best):
                    best, self._last, self._is_proven = found, method, found.error_bound < UNBOUNDED
                    assumed = self._assumed(position)
                    bounds = {move: bound + assumed for move, bound in found.error_bounds.items()}
                    yield replace(found, error_bound=found.error_bound + assumed, error_bounds=bounds)
            except HiddenMoveError:
                self._hides = memo(self._start, budget)["hides"] = True
            except (TooLargeError, OutOfBudgetError, DeadEndError):
                pass
            if best is not None and not best.is_provisional:
                return

    def solve(self, position: Position, budget: Budget) -> Valuation:
        """Raises TooLargeError, EndlessError or DeadEndError. Later decisions follow the solution."""
        return self._solve(position, budget, for_proof=True)

    def _solve(self, position: Position, budget: Budget, *, for_proof: bool) -> Valuation:
        obstacle = ""
        for method in self._methods(position, budget, for_proof=for_proof):
            try:
                self._last, self._is_proven = method, False
                found = method.solve(position, budget)
            except HiddenMoveError:
                self._hides = memo(self._start, budget)["hides"] = True
            except (TooLargeError, OutOfBudgetError) as error:
                obstacle = obstacle or str(error)
            else:
                self._is_proven = True
                return replace(found, error_bound=found.error_bound + self._assumed(position))
        raise TooLargeError(obstacle or "it was not finished in time")

    def prepare(self, position: Position, budget: Budget) -> None:
        """Uses the start clock. A game that is not soon solved is learnt."""
        if self._hidden is not None and not self._is_known(position, budget):
            try:
                is_vast = self._hidden.may_train(budget) and seems_larger(self._start, VAST_HISTORIES, budget)
                self._solve(position, budget.share(VAST_SHARE) if is_vast else budget, for_proof=True)
            except TooLargeError:
                self._hidden.learn(budget)
            except (EndlessError, DeadEndError, OutOfBudgetError):
                pass
            return
        share = PUZZLE_LEARNING_SHARE if len(self._start.sheet.roles) == 1 else 1.0
        if self._is_known(position, budget) and self._learner.wants(budget.share(share)):
            try:
                seconds = max(SOLVING_SHARE * budget.seconds_left(), MIN_SOLVING_SECONDS)
                self._solve(position, budget.at_most(seconds), for_proof=False)
                return
            except (TooLargeError, EndlessError, DeadEndError):
                if self._is_known(position, budget):
                    self._tree = self._last = None
                    self._learner.learn(budget.share(share))
        with contextlib.suppress(TooLargeError, EndlessError, DeadEndError):
            self._solve(position, budget, for_proof=False)

    def ponder(self, position: Position, budget: Budget) -> None:
        if self._last is not None and self._is_known(position, budget):
            with contextlib.suppress(OutOfBudgetError):
                if self._last is self._tree and not self._is_proven:
                    self._learner.catch_up(budget)
                    self._last = self._tree_search(budget)
                self._last.ponder(position, budget)
        elif self._hidden is not None and not self._is_known(position, budget) and not self._whole_game.is_solved:
            self._hidden.catch_up(budget)
