"""Spreads self-play and trials over a cluster.

Each thread of a worker takes the candidate, trains its copy for a short round, and hands it back. The candidate then
moves by its share of the change. Only this process stores anything, so a lost worker costs one round.
"""

import contextlib
import threading
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

from agent.learning.arena import Trial
from agent.learning.crew import Crew
from agent.learning.learnt import Contender, Learnt
from agent.learning.stored_networks import network_arrays, read_network
from agent.readiness import warm_up
from agent.settings import Settings
from agent.worlds.strategy import Strategy
from ggp.batch import Batch
from ggp.budget import Budget, OutOfBudgetError
from ggp.game import Game
from ggp.gdl.checks import read_sheet
from ggp.kernels.arrays import Array
from ggp.system.clusters import Connection, result_of

ROUND_SECONDS = 1.0
Weights: TypeAlias = dict[str, Array]  # as in a file, since another machine may number the inputs otherwise
Entry: TypeAlias = tuple[Contender, Weights | None]
_per_thread = threading.local()
_loading = threading.Lock()


@dataclass(frozen=True)
class Order:
    """What every task is told."""

    rules: str
    settings: Settings
    seed: int
    seconds: float


class Round(NamedTuple):
    weights: Weights
    positions: int
    seconds: float
    loss: float | None


@lru_cache(maxsize=1)
def _game(rules: str) -> Game:
    (game := Game(read_sheet(rules))).need_circuit()
    warm_up(game)
    return game


def _start(order: Order) -> Batch:
    with _loading:
        return _game(order.rules).start(order.seed)


def _load(order: Order) -> None:
    _start(order)


def _practise(order: Order, course: str, weights: Weights, age: int, share_left: float) -> Round:
    """A thread keeps its matches and its examples from round to round."""
    start, budget = _start(order), Budget.of(order.seconds)
    network = read_network(weights, "", start)
    if getattr(_per_thread, "course", None) != course:
        _per_thread.course, _per_thread.crew = course, Crew(start, order.settings)
        _per_thread.learnt = Learnt(network, age)
        _per_thread.crew.begin(_per_thread.learnt, Budget.of(order.settings.most_symmetry))
    learnt: Learnt = _per_thread.learnt
    learnt.candidate.take(network.inputs, network.outputs)
    before, started = learnt.positions, time.thread_time()
    with contextlib.suppress(OutOfBudgetError):
        _per_thread.crew.practise(learnt, budget, lambda: share_left, lambda: None)
    work = learnt.positions - before, time.thread_time() - started
    return Round(network_arrays(learnt.candidate, "", start), *work, learnt.loss)


def _play(order: Order, challenger: Entry, champion: Entry) -> list[float]:
    start, trial = _start(order), Trial()
    first, second = (
        replace(each, network=None if weights is None else read_network(weights, "", start))
        for each, weights in (challenger, champion)
    )
    Crew(start, order.settings).play("", first, second, trial, Budget.of(order.seconds))
    return trial.gains


class Cluster(Crew):
    """It waits for a first worker, and until those that are there have made the game's circuit."""

    def __init__(self, start: Batch, settings: Settings, connection: Connection, rules: str) -> None:
        super().__init__(start, replace(settings, threads=1))
        self._connection, self._rules, self._course = connection, rules, ""
        self._sent: dict[Any, tuple[Array, Array]] = {}  # by the future of a round, the weights that it began with
        self._gather(_load, 0.0, Budget.of())

    def threads(self) -> int:
        return max(1, self._connection.threads())

    def _submit(self, task: Callable[..., Any], seconds: float, *arguments: Any) -> Any:
        order = Order(self._rules, self._settings, int(self._start.rng.integers(1 << 62)), seconds)
        return self._connection.submit(task, order, *arguments)

    def _gather(self, task: Callable[..., Any], seconds: float, budget: Budget, *arguments: Any) -> list[Any]:
        """Runs it once for each thread. Results keep the order of their tasks, so that quick ones are not favoured."""
        results: list[Any] = []
        for future in [self._submit(task, seconds, *arguments) for _ in range(self.threads())]:
            while not future.done():
                if budget.seconds_left() <= 0:
                    return results
                self._connection.next_finished(budget.seconds_left())
            results.append(result_of(future, "a training"))
        return results

    def begin(self, learnt: Learnt, budget: Budget) -> None:
        self._course = uuid.uuid4().hex

    def end(self) -> None:
        self._sent = {}

    def practise(
        self, learnt: Learnt, budget: Budget, share_left: Callable[[], float], report: Callable[[], None]
    ) -> None:
        network, start = learnt.candidate, self._start
        while not budget.is_spent:
            threads, seconds = self.threads(), min(ROUND_SECONDS, 0.8 * budget.seconds_left())
            while len(self._sent) < threads:
                given = self._course, network_arrays(network, "", start), learnt.positions, share_left()
                self._sent[self._submit(_practise, seconds, *given)] = network.inputs.copy(), network.outputs.copy()
            if (future := self._connection.next_finished(budget.seconds_left())) in self._sent:
                (inputs, outputs), done = self._sent.pop(future), result_of(future, "a training")
                new = read_network(done.weights, "", start)
                network.take(
                    network.inputs + (new.inputs - inputs) / threads,
                    network.outputs + (new.outputs - outputs) / threads,
                )
                learnt.positions, learnt.seconds = learnt.positions + done.positions, learnt.seconds + done.seconds
                learnt.loss = done.loss
                budget.charge(done.positions)
                report()

    def play(
        self, name: str, challenger: Contender, champion: Contender | Strategy, trial: Trial, budget: Budget
    ) -> None:
        """A wave for each thread. A strategy for a hidden game stays on this machine."""
        if isinstance(champion, Strategy):
            super().play(name, challenger, champion, trial, budget)
            return
        sides = (
            (
                replace(each, network=None),
                None if each.network is None else network_arrays(each.network, "", self._start),
            )
            for each in (challenger, champion)
        )
        for gains in self._gather(_play, min(budget.seconds_left(), self._settings.most_trial), budget, *sides):
            trial.gains = trial.gains + gains
