"""Whole worlds on the lanes, read and stepped through arrays of bools and of move numbers."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ggp.gdl.sheet import Sheet
from ggp.kernels.arrays import Array
from ggp.reasoner.circuit.layout import LANES, PHASE_BITS, WORDS
from ggp.reasoner.engine import Facts
from ggp.reasoner.interpreter.engine import Interpreter
from ggp.reasoner.lanes import planes as kernels
from ggp.reasoner.lanes.batches import LaneBatches, draw_seed
from ggp.reasoner.lanes.episodes import ASKED, OFFENDERS, Conduct, play
from ggp.reasoner.lanes.machine import Machine

_LANE_NUMBERS = np.arange(LANES)
# A packed bit for each world, by a fact's text and by a percept's role and text. Facts have the role -1.
Columns = dict[tuple[int, str], bytes]


class WorldBatches(LaneBatches):
    """Its rows hold every fact. Moves and percepts are numbered for each role apart."""

    def __init__(self, sheet: Sheet, machine: Machine, interpreter: Interpreter) -> None:
        super().__init__(sheet, machine, interpreter)
        self.machine, circuit, roles = machine, machine.circuit, range(len(sheet.roles))
        self.all_facts = tuple(map(sheet.text, circuit.fluents))
        self.all_moves, self.all_percepts = (
            [tuple(sheet.text(term) for owner, term in pairs if owner == role) for role in roles]
            for pairs in (circuit.moves, circuit.percepts)
        )
        self.first_moves = np.cumsum([0, *map(len, self.all_moves)])
        self.first_percepts = np.cumsum([0, *map(len, self.all_percepts)])
        sizes = [self._bits, 1, len(roles), len(circuit.moves), len(circuit.percepts)]
        self.sections = kernels.Sections(*np.cumsum(sizes).tolist())

    def _row_bits(self) -> int:
        return PHASE_BITS + len(self._machine.circuit.fluents)

    def worlds(self, facts: Facts, count: int) -> "Worlds":
        start = np.zeros((1, self.sections.size * WORDS), np.int64)
        bits = np.unpackbits(self.pack(facts).astype("<i8").view(np.uint8), count=self._bits, bitorder="little")
        start[0, : self._bits * WORDS] = np.repeat(-bits.astype(np.int64), WORDS)
        kernels.survey(*self.machine.workspace()[:2], self.sections, start)
        return Worlds(self, count, np.repeat(start, -(-count // LANES), axis=0), start[0], facts)

    def worlds_of(self, rows: Array) -> "Worlds":
        """From the rows of a search. Of the facts that those leave out, only the permanent ones hold."""
        planes = np.zeros((-(-len(rows) // LANES), self.sections.size * WORDS), np.int64)
        workspace = self.machine.workspace()[:2]
        planes.reshape(len(planes), self.sections.size, WORDS)[:, self._permanent] = -1
        kernels.from_rows(*workspace, rows, _LANE_NUMBERS, planes)
        kernels.survey(*workspace, self.sections, planes)
        return replace(self._at_start, count=len(rows), planes=planes)

    @cached_property
    def _permanent(self) -> list[int]:
        return [self.machine.wires[fact] for fact in self.machine.permanent]

    @cached_property
    def _at_start(self) -> "Worlds":
        return self.worlds(self._initial, 0)

    def search_rows(self, rows: Array) -> Array:
        """Without the facts that cannot affect play."""
        bits = self.machine.circuit.layout.state_bits
        kept = np.packbits(np.arange(-(-bits // 64) * 64) < bits, bitorder="little").view("<i8")
        return np.asarray(rows[:, : len(kept)] & kept)


@dataclass
class Worlds:
    engine: WorldBatches
    count: int
    planes: Array  # [block, plane * WORDS + word]
    start: Array  # the block that `reset` returns to
    start_facts: Facts

    def _named_planes(self) -> dict[tuple[int, str], int]:
        engine = self.engine
        percepts = ((role, text) for role, texts in enumerate(engine.all_percepts) for text in texts)
        named = {(-1, text): plane for plane, text in enumerate(engine.all_facts, PHASE_BITS)}
        return named | {name: plane for plane, name in enumerate(percepts, engine.sections.seen)}

    def _bytes(self) -> Array:
        """A view by block, plane and byte."""
        return self.planes.view(np.uint8).reshape(len(self.planes), self.engine.sections.size, LANES // 8)

    def columns(self) -> Columns:
        planes = self._bytes()
        return {name: planes[:, plane].tobytes()[: -(-self.count // 8)] for name, plane in self._named_planes().items()}

    def fill(self, columns: Columns) -> None:
        """Undoes `columns`."""
        planes, named, circuit = self._bytes(), self._named_planes(), self.engine.machine.circuit
        planes[:] = 0
        for name, column in columns.items():
            if any(column):
                padded = column.ljust(len(planes) * LANES // 8, b"\0")
                planes[:, named[name]] = np.frombuffer(padded, np.uint8).reshape(len(planes), -1)
        wires = self.engine.machine.wires
        for number, phase in enumerate(circuit.phases):
            holds = [planes[:, wires[fact]] if fact in phase else ~planes[:, wires[fact]] for fact in circuit.periodic]
            for bit in (bit for bit in range(PHASE_BITS) if number >> bit & 1):
                planes[:, bit] |= np.bitwise_and.reduce(holds)
        kernels.survey(*self.engine.machine.workspace()[:2], self.engine.sections, self.planes)

    def _picked(self, picked: Array, planes: Array | None = None) -> Array:
        """bool [plane, world]; of the worlds' own planes by default."""
        flags = np.empty(len(picked) * self.count + 64, np.bool_)
        kernels.spread(self.planes if planes is None else planes, picked, self.count, flags)
        return flags[:-64].reshape(len(picked), self.count)

    def _spread(self, first: int, size: int) -> Array:
        """bool [world, plane]. Its worlds lie side by side in memory, as they do in the planes."""
        return self._picked(np.arange(first, first + size)).T

    def laid_out(self, facts: Array) -> Array:
        """bool [world, ...], for an array of the numbers of facts. A negative one stands for none."""
        flags = self._picked(facts.ravel() + PHASE_BITS * (facts.ravel() >= 0))
        return flags.T.reshape(self.count, *facts.shape)

    def choosing(self) -> Array:
        return self._picked(np.arange(self.engine.sections.choosing, self.engine.sections.legal))

    def play(
        self, marks: Array, conduct: Conduct, moves: Array, rng: np.random.Generator
    ) -> tuple[Array, Array] | None:
        """The marks from ASKED on as bools, and the goals where a match has ended. None at a dead end."""
        engine, goals = self.engine, np.zeros((self.count, len(moves)))
        wish = np.empty((engine.sections.seen - engine.sections.legal + 2 * len(moves)) * WORDS, np.int64)
        worlds = *engine.machine.workspace()[:2], engine.sections, self.planes, self.start, engine.first_moves
        if not play(*worlds, marks, conduct, moves, draw_seed(rng), wish, _LANE_NUMBERS, goals):
            return None
        return self._picked(np.arange(ASKED, OFFENDERS + len(moves)), marks), goals

    def facts(self) -> Array:
        return self._spread(PHASE_BITS, len(self.engine.all_facts))

    def ended(self) -> Array:
        return self._spread(self.engine.sections.ended, 1)[:, 0]

    def legal(self, role: int) -> Array:
        engine = self.engine
        return self._spread(engine.sections.legal + engine.first_moves.item(role), len(engine.all_moves[role]))

    def percepts(self, role: int) -> Array:
        engine = self.engine
        return self._spread(engine.sections.seen + engine.first_percepts.item(role), len(engine.all_percepts[role]))

    def goals(self) -> Array:
        goals = np.zeros((self.count, len(self.engine.all_moves)))
        kernels.tally_goals(*self.engine.machine.workspace()[:2], self.planes, _LANE_NUMBERS, goals)
        return goals

    def step(self, moves: Array, rng: np.random.Generator) -> tuple[int, int] | None:
        """Or else changes nothing, and returns the world and the role of a bad move."""
        sections, first_moves, roles = self.engine.sections, self.engine.first_moves, moves.shape[1]
        wishes = np.zeros((len(self.planes), (sections.seen - sections.legal + 2 * roles) * WORDS), np.int64)
        if (bad := kernels.take_moves(sections, self.planes, first_moves, moves, wishes)) >= 0:
            return divmod(bad, int(roles))
        arrays, memory, _ = self.engine.machine.workspace()
        kernels.advance(arrays, memory, sections, self.planes, first_moves, wishes, self.count, draw_seed(rng))
        kernels.survey(arrays, memory, sections, self.planes)
        return None

    def reset(self, mask: Array) -> None:
        masks = np.zeros(len(self.planes) * WORDS, np.int64)
        masks.view(np.uint8)[: -(-self.count // 8)] = np.packbits(mask, bitorder="little")
        kernels.restore(self.planes, self.start, masks)

    def picked(self, places: Array) -> "Worlds":
        planes = np.zeros((-(-len(places) // LANES), len(self.start)), np.int64)
        kernels.pick(self.planes, places, planes)
        return replace(self, count=len(places), planes=planes)

    def rows(self, places: Array) -> Array:
        rows = np.zeros((len(places), self.engine.words), np.int64)
        kernels.as_rows(self.planes, self.engine.sections.ended, places, rows)
        return rows
