"""Batches of states on the lanes. A row holds the phase, and then a bit for each fact."""

from functools import cached_property

import numpy as np

from ggp.budget import Budget
from ggp.gdl.sheet import Sheet
from ggp.gdl.terms import Term
from ggp.kernels.arrays import Array
from ggp.reasoner.batches import GROUP, MAX_ROLLOUT_STEPS, BatchEngine, Feature, GoalAnalysis, RowLayout, Traces, View
from ggp.reasoner.circuit.features import CAN_END
from ggp.reasoner.circuit.layout import LANES, MAX_PHASES, PHASE_BITS, WORDS
from ggp.reasoner.engine import MAX_MATCH_STEPS, Facts
from ggp.reasoner.interpreter.batches import InterpreterBatches
from ggp.reasoner.interpreter.engine import Interpreter
from ggp.reasoner.lanes import kernels
from ggp.reasoner.lanes.machine import Machine
from ggp.reasoner.lanes.playouts import MAX_QUOTA, play_out, try_wins
from ggp.reasoner.lanes.streaming import stream
from ggp.reasoner.planning.logic import StepLogic, step_logic

GATES_BETWEEN_CHECKS = 10_000_000  # gate evaluations: a few hundredths of a second on the tape
TYPICAL_LENGTH = 30
RATED_WORDS_PER_SECOND = 1.2e8
_UNTRACED = np.zeros(0, np.int64)


def draw_seed(rng: np.random.Generator) -> int:
    return int(rng.bit_generator.random_raw()) >> 1


class LaneBatches(BatchEngine):
    """Its rows leave out the facts that cannot affect play, so that states which differ only in those are equal."""

    width = LANES

    def __init__(self, sheet: Sheet, machine: Machine, interpreter: Interpreter) -> None:
        circuit = machine.circuit
        self._machine, self._interpreter, self._roles = machine, interpreter, len(sheet.roles)
        self._initial = interpreter.initial
        self._bits = self._row_bits()
        self.words = -(-self._bits // 64)
        self._featured_words = self.words + -(-len(circuit.features) // 64)
        super().__init__(sheet, RATED_WORDS_PER_SECOND / max(4, self.words))
        self.goal_analysis = self._goal_analysis()
        choosers = np.diff(machine.arrays.role_starts) > 1
        is_turn = (choosers.sum(axis=1) == 1) & circuit.has_decisive
        self._movers = np.where(is_turn, choosers.argmax(axis=1), -1)  # [phase]: the one role with a choice
        self._move_words = -(-machine.arrays.move_ids.shape[1] // 64)
        self._passes = max(1, GATES_BETWEEN_CHECKS // (circuit.gates_per_step() + 3_000))  # in one call of a kernel

    def _goal_analysis(self) -> GoalAnalysis:
        circuit, goals = self._machine.circuit, self._machine.arrays.goal_values
        credit = np.concatenate([np.zeros(PHASE_BITS), circuit.hints, np.zeros(64)])[: 64 * self.words]
        is_counter = [False] * PHASE_BITS + [fact in circuit.counters for fact in circuit.fluents] + [False] * 64
        timeless = ~np.packbits(is_counter[: 64 * self.words], bitorder="little").view("<i8")
        floors = np.maximum(floor := float(goals.min(initial=0)), circuit.rival_floors)
        return GoalAnalysis(floor, circuit.ceilings, floors, tuple(np.unique(goals).tolist()), credit, timeless)

    def _row_bits(self) -> int:
        return self._machine.circuit.layout.state_bits

    def pack(self, facts: Facts) -> Array:
        return self._machine.pack(facts, self._bits)[None]

    def unpack(self, row: Array) -> Facts:
        bits = np.unpackbits(row.astype("<i8").view(np.uint8), bitorder="little")[PHASE_BITS:]
        return self._machine.permanent.union(map(self._machine.circuit.fluents.__getitem__, bits.nonzero()[0].tolist()))

    def is_initial(self, row: Array) -> bool:
        return np.array_equal(row, self.pack(self._initial)[0])

    def interpreted(self, row: Array) -> tuple[BatchEngine, Array]:
        engine = InterpreterBatches(self.sheet, self._interpreter)
        return engine, engine.pack(self.unpack(row))

    @cached_property
    def logic(self) -> StepLogic:
        return step_logic(self._machine.circuit)

    def row_layout(self) -> RowLayout:
        return self._row_layout

    @cached_property
    def _row_layout(self) -> RowLayout:
        circuit = self._machine.circuit
        facts = (Feature("", (fact,)) for fact in circuit.fluents[: self._bits - PHASE_BITS])
        features = dict([*enumerate(facts, PHASE_BITS), *enumerate(circuit.features, 64 * self.words)])
        # A circuit that is too large for features does not tell.
        only_places = bool(circuit.features) and not any(f.kind.endswith(CAN_END) for f in circuit.features)
        return RowLayout(len(circuit.phases), PHASE_BITS, self._featured_words, features, only_places)

    def with_features(self, rows: Array, budget: Budget) -> Array:
        places, out = np.arange(len(rows)), np.empty((len(rows), self._featured_words), np.int64)
        sizes = len(self._machine.circuit.features), self._machine.circuit.rough_features
        for part in budget.slices(len(rows), LANES * self._passes):
            kernels.notice(*self._machine.workspace()[:2], *sizes, rows, places[part], out)
        return out

    @property
    def move_count(self) -> int:
        return len(self._machine.circuit.moves)

    def move_id(self, role: int, move: Term) -> int:
        return self._machine.move_ids.get((role, move), -1)

    def move(self, number: int) -> Term:
        return self._machine.circuit.moves[number][1]

    def mover(self, number: int) -> int:
        return self._machine.circuit.moves[number][0]

    def view(self, rows: Array, budget: Budget, moves: bool, all_goals: bool = False) -> View:
        count = len(rows)
        places, ended, goals = np.arange(count), np.zeros(count, np.bool_), np.zeros((count, self._roles))
        legal = np.zeros((count if moves else 0, self._move_words), np.int64)
        for part in budget.slices(count, LANES * self._passes):
            answers = ended[part], goals[part], legal[part]
            kernels.view(*self._machine.workspace(), rows, places[part], *answers, all_goals)
        starts = np.zeros(count * self._roles + 1 if moves else 0, np.int64)
        listed = np.empty(int(np.bitwise_count(legal.view(np.uint64)).sum()) if moves else 0, np.int32)
        if moves:
            kernels.list_moves(self._machine.arrays, rows, ended, legal, starts, listed)
            listed = listed[: starts[-1]]
        return View(ended, goals, starts, listed)

    @property
    def percepts(self) -> list[tuple[int, Term]]:
        return self._machine.circuit.percepts

    def step(self, rows: Array, parents: Array, joint: Array, budget: Budget, percepts: bool) -> tuple[Array, Array]:
        return self.step_seen(rows, parents, joint, budget, keyed=percepts, listed=False)[:2]

    def step_seen(
        self, rows: Array, parents: Array, joint: Array, budget: Budget, *, keyed: bool = True, listed: bool = True
    ) -> tuple[Array, Array, Array]:
        out = np.empty((len(parents), -(-self._machine.circuit.layout.state_bits // 64)), np.int64)
        keys = np.zeros((len(parents) * keyed, self._roles), np.int64)
        seen = np.empty((len(parents) * listed, -(-len(self.percepts) // 64)), np.int64)
        for part in budget.slices(len(parents), LANES * self._passes):
            answers = out[part], keys[part], seen[part]
            kernels.step(*self._machine.workspace(), rows, parents[part], joint[part], *answers)
        return out, keys, seen

    def playouts(self, rows: Array, count: int, rng: np.random.Generator) -> Array:
        arrays, memory, _ = self._machine.workspace()
        totals = np.zeros((len(rows), self._roles))
        first, quota = 0, 1  # matches for a lane in one call; it follows their length, so that Ctrl-C is noticed
        while first < len(rows):
            size = min(LANES, 1 << (len(rows) - first).bit_length() - 1)  # a power of two fills the lanes evenly
            part, left = slice(first, first + size), count
            copy, owner = np.divmod(np.arange(LANES), size)
            while left:
                matches = min(left, quota * (LANES // size))
                quotas = (matches + copy) // (LANES // size)
                passes = play_out(
                    arrays,
                    memory,
                    rows[part],
                    owner,
                    quotas,
                    draw_seed(rng),
                    False,
                    MAX_MATCH_STEPS,
                    totals[part],
                    _UNTRACED,
                )
                if passes < 0:
                    raise self._endless()
                left, quota = left - matches, min(max(8 * self._passes * int(quotas[-1]) // passes, 1), MAX_QUOTA)
            first += size
        return totals / count

    def rollouts(
        self, rows: Array, count: int, rng: np.random.Generator, budget: Budget, decisive: bool
    ) -> tuple[Array, int]:
        arrays, memory, _ = self._machine.workspace()
        totals = np.zeros((len(rows), self._roles))
        made, at_once = 0, LANES * max(1, self._passes // TYPICAL_LENGTH)
        blocks = -(-len(rows) // min(LANES, max(1, at_once // count)))
        for part in budget.slices(len(rows), -(-len(rows) // blocks) if blocks else 1):
            own = totals[part]
            copy, owner = np.divmod(np.arange(LANES), len(own))
            quotas = np.full(LANES, max(1, round(count * len(own) / LANES)))
            if budget.counted:
                quotas = (count + copy) // np.bincount(owner)[owner]
            quotas = np.minimum(quotas, MAX_QUOTA)
            play_out(
                arrays, memory, rows[part], owner, quotas, draw_seed(rng), decisive, MAX_ROLLOUT_STEPS, own, _UNTRACED
            )
            own /= np.bincount(owner, quotas)[:, None]
            made += int(quotas.sum())
        return totals, made

    def traced_rollouts(
        self, rows: Array, rng: np.random.Generator, budget: Budget, decisive: bool
    ) -> tuple[Array, Traces]:
        arrays, memory, _ = self._machine.workspace()
        blocks, moves = -(-len(rows) * GROUP // LANES), len(self._machine.circuit.moves)
        owners = np.arange(blocks * LANES // GROUP) % max(1, len(rows))  # of the groups
        made, goals = np.zeros((blocks, moves * WORDS), np.int64), np.zeros((len(owners), GROUP, self._roles))
        lanes, once = np.arange(LANES), np.ones(LANES, np.int64)
        for block, part in enumerate(budget.slices(len(owners), LANES // GROUP)):
            starts, totals = rows[owners[part]].repeat(GROUP, axis=0), goals[part].reshape(LANES, self._roles)
            play_out(
                arrays, memory, starts, lanes, once, draw_seed(rng), decisive, MAX_ROLLOUT_STEPS, totals, made[block]
            )
        if budget.counted:  # the spare lanes do not count
            owners, goals = owners[: len(rows)], goals[: len(rows)]
        means = np.zeros((len(rows), self._roles))
        np.add.at(means, owners, goals.mean(axis=1))
        means /= np.bincount(owners)[:, None]
        return means, Traces(made.view(np.uint16).reshape(blocks, moves, LANES // GROUP), goals - means[owners, None])

    def try_wins(self, rows: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        goals = np.zeros((len(rows), self._roles))
        try_wins(*self._machine.workspace(), rows, np.arange(len(rows)), self._movers, draw_seed(rng), goals)
        return self._movers[rows[:, 0] & MAX_PHASES - 1], goals

    def win_precision(self) -> float:
        if not self._machine.circuit.has_decisive:
            return 0.0
        return stream(self._machine, self._initial, 0.0, 1, 0, decisive=True).decisive_precision
