"""Shares the clock among the searchers of a puzzle, and follows the best line that they find."""

import contextlib
import logging
import threading
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from agent.search.method import Champion, Decision, Method, Valuation
from agent.search.puzzles.beam import beams
from agent.search.puzzles.nrpa import nested_rollouts
from agent.search.puzzles.planning import Planning, moves_commute
from agent.search.puzzles.progress import Progress, Searcher, played
from agent.search.puzzles.rankings import rankings
from agent.settings import Settings
from agent.worlds.position import Position
from ggp.batch import Batch
from ggp.budget import Budget, OutOfBudgetError
from ggp.errors import DeadEndError, EndlessError, RulesError, TooLargeError
from ggp.guarantee import UNBOUNDED
from ggp.system.threads import run_together

log = logging.getLogger("ggp")
THREADS_FOR_A_COPY = 6  # of the searchers other than beams


@dataclass
class _Account:
    searcher: Searcher
    weight: float
    spent: float = 0.0
    asked: float = 0.0  # for its next part


class PuzzleSearch(Method):
    def __init__(self, start: Batch, settings: Settings, champion: Champion) -> None:
        super().__init__(start, settings, champion)
        self._progress = self._solution = Progress(start, 0)  # play uses a line up, and a proof may be asked for again
        self._head_start = settings.head_start

    def decide(self, position: Position, budget: Budget, incumbent: Decision | None) -> Iterator[Decision]:
        self._move_to(position)
        if self._progress.line.moves:
            yield self._decision()
        self._search(budget.share(1.0 if self._progress.line.moves else self.settings.puzzle_share))
        if self._progress.line.moves:
            yield self._decision()

    def solve(self, position: Position, budget: Budget) -> Valuation:
        self._move_to(position)
        self._search(budget)
        progress, line = self._progress, self._progress.line
        if progress.met_dead_end:
            raise DeadEndError
        if progress.bound == -np.inf:
            raise EndlessError
        if not (progress.is_settled and line.is_replayed):
            doubt = "the interpreter has not confirmed it" if progress.is_settled else "there may be better"
            found = f"the best line found scores {line.goal:g}, but {doubt}"
            raise TooLargeError(found if line.moves else "no line to the end was found")
        self._solution = progress
        return Valuation(line.method, {0: line.goal}, 0.0, 0.0)

    def _decision(self) -> Decision:
        moves, goal, method, is_replayed = self._progress.line
        error = 0.0 if self._progress.is_settled and is_replayed else UNBOUNDED
        return Decision(method, {moves[0]: 1.0}, goal, {moves[0]: goal}, error, error_bounds={moves[0]: error})

    def _move_to(self, position: Position) -> None:
        known = self._solution if len(position.history) < self._progress.step else self._progress
        self._progress = known.at(position.states, len(position.history))

    def _search(self, budget: Budget) -> None:
        self._replay(budget.share(self.settings.replay_shares[0]))
        progress, searching = self._progress, budget.share(1 - self.settings.replay_shares[1])
        if not progress.is_settled:
            with contextlib.suppress(OutOfBudgetError):
                self._share(searching.while_(lambda: not progress.is_settled))
        self._replay(budget)

    def _accounts(self, threads: int, budget: Budget) -> list[_Account]:
        """The first is for the beams that have room for a proof. Each further thread brings smaller ones."""
        progress, settings, root = self._progress, self.settings, self._progress.root
        is_placement = root.has_circuit and moves_commute(root, budget)
        ways = rankings(root, self.champion.evaluator, budget, is_placement=is_placement)
        rooms = [settings.side_beam_memory / (threads - 1) for _ in range(1, threads)]
        rooms.insert(0, 1 - sum(rooms) - settings.solver_memory * root.has_circuit)
        found = [
            _Account(beams(progress, ways, 3 * number, settings.bytes_for(room), budget), 1.0)
            for number, room in enumerate(rooms)
        ]
        copies = -(-threads // THREADS_FOR_A_COPY) * root.has_circuit
        for seed in range(copies):
            room = settings.bytes_for(settings.solver_memory / copies / min(threads, 1 + 2 * is_placement))
            found.append(_Account(Planning(progress, room, budget, seed).by_steps(), settings.steps_weight))
            if is_placement:
                found.append(_Account(Planning(progress, room, budget, seed).by_sets(), settings.sets_weight))
                found.append(_Account(Planning(progress, room, budget, seed).by_tight_sets(), settings.sets_weight))
            if len(progress.open_goals()) > 1:
                found.append(_Account(nested_rollouts(progress, budget), settings.rollouts_weight))
        return found

    def _share(self, budget: Budget) -> None:
        """The searcher that is furthest behind its share goes next. One that makes progress gets more."""
        progress, settings, choosing = self._progress, self.settings, threading.Lock()
        threads = settings.threads if progress.root.has_circuit and not budget.counted else 1
        idle = self._accounts(threads, budget)
        first = idle[0]

        def work(own: Budget) -> None:
            while not own.is_spent:
                with choosing:
                    if not idle:
                        return
                    idle.remove(account := min(idle, key=lambda each: (each.spent + each.asked) / each.weight))
                began, known = budget.spent, (progress.line.goal, progress.bound)
                with contextlib.suppress(StopIteration, OutOfBudgetError, TooLargeError):
                    account.asked, seconds = next(account.searcher), budget.spent - began
                    if account is first and self._head_start > 0:
                        self._head_start, seconds = self._head_start - seconds, seconds * settings.head_start_cost
                    account.spent += seconds
                    account.spent *= 1 if known == (progress.line.goal, progress.bound) else settings.progress_cost
                    idle.append(account)

        run_together([work] * threads, budget)

    def _replay(self, budget: Budget) -> None:
        """The interpreter shares no code with the circuit, so a line that it confirms can be trusted."""
        root, line = self._progress.root, self._progress.line
        if line.moves and not line.is_replayed:
            plain = root.on_interpreter()
            try:
                made, goal = played(plain, (plain.move_number(0, root.move_text(move)) for move in line.moves), budget)
            except (OutOfBudgetError, RulesError):  # the rules may pass a limit of the interpreter
                return
            if (len(made), goal) == (len(line.moves), line.goal):
                self._progress.line = line._replace(is_replayed=True)
            else:
                log.warning("the interpreter does not confirm a line that %s found; it is dropped", line.method)
                self._progress = Progress(root, self._progress.step)
