"""Whole worlds on the lanes, read and stepped through arrays of bools and of move numbers."""

import numpy as np

from ggp.arrays import Array
from ggp.budget import UNLIMITED
from ggp.gdl.sheet import Sheet
from ggp.reasoner.circuit.layout import MAX_PHASES, PHASE_BITS
from ggp.reasoner.engine import Facts
from ggp.reasoner.lanes import mask_kernels
from ggp.reasoner.lanes.batches import LaneBatches, draw_seed
from ggp.reasoner.lanes.machine import Machine


def _spread(rows: Array, first: int, count: int, *, unless_ended: bool = False) -> Array:
    flags = np.empty(len(rows) * count + 16, np.bool_)
    mask_kernels.spread(rows, int(first), int(count), int(unless_ended), flags)
    return flags[:-16].reshape(len(rows), count)


class MaskBatches(LaneBatches):
    """Its rows hold every fact. Moves and percepts are numbered for each role apart."""

    def __init__(self, sheet: Sheet, machine: Machine, initial: Facts) -> None:
        super().__init__(sheet, machine, initial)
        circuit, roles = machine.circuit, range(len(sheet.roles))
        self.all_facts = tuple(map(sheet.text, circuit.fluents))
        self.all_moves, self.all_percepts = (
            [tuple(sheet.text(term) for owner, term in pairs if owner == role) for role in roles]
            for pairs in (circuit.moves, circuit.percepts)
        )
        self._first_moves = np.cumsum([0, *map(len, self.all_moves)])
        self._first_percepts = np.cumsum([0, *map(len, self.all_percepts)]).tolist()
        self._option_slots = np.zeros((len(circuit.phases), (len(circuit.moves) // 64 + 1) * 64), np.int64)
        self._option_slots[:, 0] = circuit.layout.terminal
        for phase, ids in enumerate(circuit.phase_moves):
            self._option_slots[phase, 1:][ids] = circuit.layout.legal + np.arange(len(ids))

    def _row_bits(self) -> int:
        return PHASE_BITS + len(self._machine.circuit.fluents)

    def _survey(self, rows: Array, *, goals: bool) -> Array:
        options = np.empty((0 if goals else len(rows), self._option_slots.shape[1] // 64), np.int64)
        totals = np.zeros((len(rows) if goals else 0, self._roles))
        arrays, memory, _ = self._machine.workspace()
        mask_kernels.survey(
            arrays, memory, rows, np.empty(len(rows) + 1, np.int64), self._option_slots, options, totals
        )
        return totals if goals else options

    def options(self, rows: Array) -> Array:
        """For each world a row of bits, which tell whether it has ended and which moves are legal."""
        return self._survey(rows, goals=False)

    def goals(self, rows: Array) -> Array:
        return self._survey(rows, goals=True)

    def nothing_seen(self, count: int) -> Array:
        return np.zeros((count, -(-self._first_percepts[-1] // 64)), np.int64)

    def facts(self, rows: Array) -> Array:
        return _spread(rows, PHASE_BITS, len(self.all_facts))

    def ended(self, options: Array) -> Array:
        return (options[:, 0] & 1).astype(np.bool_)

    def legal(self, options: Array, role: int) -> Array:
        return _spread(options, 1 + self._first_moves[role], len(self.all_moves[role]), unless_ended=True)

    def percepts(self, seen: Array, role: int) -> Array:
        return _spread(seen, self._first_percepts[role], len(self.all_percepts[role]))

    def advance(self, rows: Array, options: Array, moves: Array, rng: np.random.Generator) -> Array | tuple[int, int]:
        """Changes `rows` and `options`, and returns what was seen. Or else returns the world and role of a bad move."""
        joint = np.empty(moves.shape, np.int32)
        bad = mask_kernels.settle_moves(options, self._first_moves, moves, np.array([draw_seed(rng)]), joint)
        if bad >= 0:
            return divmod(bad, self._roles)
        arrays, memory, _ = self._machine.workspace()
        worlds, seen = np.empty(len(rows) + 1 + MAX_PHASES, np.int64), self.nothing_seen(len(rows))
        mask_kernels.advance(arrays, memory, rows, self._bits, worlds, self._option_slots, options, joint, seen)
        return seen

    def rehearse(self) -> None:
        """Runs every kernel once, so that none is compiled while a clock runs."""
        rows, rng = self.pack(self._initial), np.random.default_rng(0)
        self.rollouts(rows, 1, rng, UNLIMITED, decisive=False)
        self.facts(rows)
        self.advance(rows[:0], self.options(rows)[:0], np.zeros((0, self._roles), np.int64), rng)
