"""The one place that picks a method, for play and for solving."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace
from enum import Enum, auto

from agent.hidden.cfr.whole_game import WholeGameCFR
from agent.hidden.expectimax.search import Expectimax
from agent.hidden.improving import PolicySearch
from agent.hidden.ismcts import InformationSetSearch
from agent.hidden.sampling import SampledSearch
from agent.learning.trainer import Trainer
from agent.readiness import can_learn
from agent.search.evaluator import Evaluator
from agent.search.exhaustive.search import ExhaustiveSearch
from agent.search.mcts.search import TreeSearch
from agent.search.method import Decision, Method, Valuation
from agent.search.puzzles.search import PuzzleSearch
from agent.settings import Settings
from agent.worlds.position import Information, Position
from agent.worlds.survey import seems_larger
from agent.worlds.transparency import HiddenMoveError
from ggp.batch import Batch
from ggp.budget import Budget, OutOfBudgetError
from ggp.errors import DeadEndError, EndlessError, TooLargeError
from ggp.guarantee import UNBOUNDED


class Kind(Enum):
    PUZZLE = auto()  # one role
    STUDY = auto()  # a puzzle in which each move is to get its value
    KNOWN = auto()  # every player knows the state
    OPEN_SOLITAIRE = auto()  # one player against chance, whose percepts seem to tell the state
    HIDDEN_SOLITAIRE = auto()
    HIDDEN = auto()
    BASELINE = auto()  # any game with percepts, for `agent.baseline`; a hidden one, for the user's evaluator
    GUIDED = auto()  # any other, for that evaluator


# From the most exact to the least. A method that does not fit, or lacks what it must have learnt, gives way.
METHODS: dict[Kind, tuple[type[Method], ...]] = {
    Kind.PUZZLE: (PuzzleSearch, TreeSearch),
    Kind.STUDY: (ExhaustiveSearch, PuzzleSearch, TreeSearch),
    Kind.KNOWN: (ExhaustiveSearch, TreeSearch),
    Kind.OPEN_SOLITAIRE: (ExhaustiveSearch, TreeSearch),
    Kind.HIDDEN_SOLITAIRE: (Expectimax, SampledSearch, PolicySearch, InformationSetSearch),
    Kind.HIDDEN: (WholeGameCFR, SampledSearch, PolicySearch, InformationSetSearch),
    Kind.BASELINE: (SampledSearch,),
    Kind.GUIDED: (TreeSearch,),
}
# Where only a proof is of use. The tree does not check that percepts tell the state, so expectimax goes first.
PROVERS = METHODS | {Kind.PUZZLE: (PuzzleSearch,), Kind.OPEN_SOLITAIRE: (ExhaustiveSearch, Expectimax, TreeSearch)}


class Planner:
    """Tries the methods that suit a position. It serves one match at a time, and may start from an earlier proof."""

    def __init__(
        self, start: Batch, settings: Settings, proof: Method | None = None, evaluator: Evaluator | None = None
    ) -> None:
        self.start, self.settings, self.trainer = start, settings, Trainer(start, settings)
        self.trainer.champion.evaluator = evaluator or self.trainer.champion.evaluator
        self.proof = proof  # the method that had the last word, if that was proven
        self._last = proof  # that method in any case
        self._methods = {type(proof): proof} if proof else {}
        self._hides = False  # a game that seemed transparent has turned out not to be

    def _kind(self, position: Position, budget: Budget) -> Kind:
        sheet, information = self.start.sheet, position.information
        if self.settings.only_samples and information is not Information.PERFECT:
            return Kind.BASELINE
        if self.settings.evaluator is not None:
            return Kind.BASELINE if information is Information.HIDDEN else Kind.GUIDED
        if len(sheet.players) == 1 and sheet.chance is None:
            return Kind.STUDY if self.settings.every_move else Kind.PUZZLE
        if information is Information.PERFECT:
            return Kind.KNOWN
        if information is Information.HIDDEN or self._hides or self.start.memo(budget).get("hides"):
            return Kind.HIDDEN_SOLITAIRE if len(sheet.players) == 1 else Kind.HIDDEN
        return Kind.OPEN_SOLITAIRE if len(sheet.players) == 1 else Kind.KNOWN

    def _suited(self, position: Position, budget: Budget, *, for_proof: bool = False) -> Iterator[Method]:
        """A proof comes first, so that play keeps to it. The kind is judged anew, since a method may change it."""
        tried: set[type[Method]] = set()
        while True:
            kind = self._kind(position, budget)
            listed = [each for each in PROVERS[kind] if type(self.proof) is each and kind is not Kind.STUDY]
            listed += (PROVERS if for_proof else METHODS)[kind]
            if TreeSearch not in listed:
                self._methods.pop(TreeSearch, None)  # the others need its memory
            if (method := next((each for each in listed if each not in tried), None)) is None:
                return
            tried.add(method)
            if method not in self._methods:
                self._methods[method] = method(self.start, self.settings, self.trainer.champion)
            yield self._methods[method]

    def renew(self) -> None:
        """Before a position that does not follow from the last. Methods that have failed get another try."""
        for method in self._methods.values():
            method.renew()

    def _assumed(self, position: Position) -> float:
        """The error bound of what every method takes for granted."""
        return 0.0 if position.is_certain and not self.start.sheet.is_chance_guessed else UNBOUNDED

    def decide(self, position: Position, budget: Budget) -> Iterator[Decision]:
        """Yields ever better decisions, and none if the budget suffices for nothing."""
        if not position.moves or not position.states.take(slice(1)).view().counts().all():
            return
        best: Decision | None = None
        for method in self._suited(position, budget):
            if isinstance(method, PolicySearch) and best is None and self._can_learn():
                self.trainer.make_up(budget.share(self.settings.make_up_share))
            try:
                for best in method.decide(position, budget, best):  # noqa: B020
                    self._last, self.proof = method, method if best.error_bound < UNBOUNDED else None
                    assumed = self._assumed(position)
                    bounds = {move: bound + assumed for move, bound in best.error_bounds.items()}
                    yield replace(best, error_bound=best.error_bound + assumed, error_bounds=bounds)
            except HiddenMoveError:
                self._hides = self.start.memo(budget)["hides"] = True
            except (TooLargeError, OutOfBudgetError, DeadEndError):
                pass
            if best is not None and not best.is_provisional:
                return

    def weigh(self, position: Position, move: int, budget: Budget) -> tuple[float, float] | None:
        """By the method that made the last decision."""
        found = self._last.weigh(position, move, budget) if self._last else None
        return found and (found[0], found[1] + self._assumed(position))

    def solve(self, position: Position, budget: Budget, *, for_proof: bool = True) -> Valuation:
        """Raises TooLargeError, EndlessError or DeadEndError. Later decisions follow the solution."""
        obstacle = ""
        for method in self._suited(position, budget, for_proof=for_proof):
            try:
                self._last, self.proof = method, None
                found, self.proof = method.solve(position, budget), method
                return replace(found, error_bound=found.error_bound + self._assumed(position))
            except HiddenMoveError:
                self._hides = self.start.memo(budget)["hides"] = True
            except (TooLargeError, OutOfBudgetError) as error:
                obstacle, self._last = obstacle or str(error), method if method.gains_by_learning else None
                if budget.is_spent:
                    break
        raise TooLargeError(obstacle or "it was not finished in time")

    def _solves(self, position: Position, budget: Budget) -> bool:
        with contextlib.suppress(TooLargeError, EndlessError, DeadEndError):
            return bool(self.solve(position, budget, for_proof=self._kind(position, budget) is Kind.PUZZLE))
        return False

    def _needs_strategy(self, position: Position, budget: Budget) -> bool:
        """A lone player does if expectimax has a fair attempt, and cannot reach the end."""
        method, attempt = next(self._suited(position, budget)), budget.share(self.settings.lone_share)
        if attempt.left < self.settings.least_solving or not isinstance(method, Expectimax):
            return False
        return not method.reaches_end(position, attempt)

    def _can_learn(self, patience: Budget | None = None) -> bool:
        return can_learn(self.start.sheet, patience)

    def prepare(self, position: Position, budget: Budget) -> None:
        """Uses the start clock. A game that is not soon solved is learnt, but a puzzle gains more by search."""
        settings, kind = self.settings, self._kind(position, budget)
        with contextlib.suppress(OutOfBudgetError):
            if kind is Kind.HIDDEN_SOLITAIRE:
                if self.trainer.wants(budget) and self._needs_strategy(position, budget) and self._can_learn(budget):
                    self.trainer.learn(budget)
            elif kind is not Kind.PUZZLE and self.trainer.wants(budget) and self._can_learn(budget):
                attempt = budget.at_most(max(settings.solving_share * budget.left, settings.least_solving))
                if kind is Kind.HIDDEN:
                    is_vast = seems_larger(self.start, settings.vast_histories, budget)
                    attempt = budget.share(settings.vast_share if is_vast else 1.0)
                if self._solves(position, attempt):
                    return
                if self._kind(position, budget) is kind:  # else it hides something, and has had no fair attempt
                    self._last = None
                    self._methods.pop(TreeSearch, None)  # self-play needs its memory
                    self.trainer.learn(budget)
            self._solves(position, budget)

    def ponder(self, position: Position, budget: Budget) -> None:
        with contextlib.suppress(OutOfBudgetError):
            if self.proof is None and (self._last is None or self._last.gains_by_learning) and self._can_learn():
                self.trainer.run(budget, between_moves=True)
            if self._last is not None and type(self._last) in METHODS[self._kind(position, budget)]:
                self._last.ponder(position, budget)
