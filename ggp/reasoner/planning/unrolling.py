"""All lines of one shape from a state, as a formula whose inputs tell which moves are made.

Lines *by steps* have a choice among all moves at each step, as in planning. Lines *by sets* go through the moves in one
fixed order, and make or skip each. Where moves commute that misses nothing, and has each set of moves just once.
"""

from collections.abc import Generator, Iterator, Sequence

import numpy as np

from ggp.budget import Budget
from ggp.errors import TooLargeError
from ggp.kernels.arrays import Array
from ggp.reasoner.circuit.graph import FALSE, SELECT, TRUE, A, B, C
from ggp.reasoner.circuit.layout import ADVANCE, GOALS, VIEW
from ggp.reasoner.planning.exclusions import exclusions
from ggp.reasoner.planning.formula import BooleanFormula, Cone
from ggp.reasoner.planning.logic import StepLogic
from ggp.reasoner.planning.solver import loading_seconds, satisfy

MAX_NODES, BYTES_PER_NODE = 3_000_000, 250  # of the memory, most of which is left for the solver
GATES_PER_WORK, WORK_PER_PASS = 100, 50
BYTES_PER_PAIR = 400


class Unrolling:
    """It takes either steps or one set of moves. Any call may raise OutOfBudgetError or TooLargeError.

    The slow calls are generators, so that other work can go on between their parts.
    """

    def __init__(self, logic: StepLogic, row: Array, memory: int, budget: Budget) -> None:
        if len(logic.netlist) > (most := min(MAX_NODES, memory // BYTES_PER_NODE)):
            raise TooLargeError
        self._logic, self._memory, self._budget = logic, memory, budget
        self._formula = BooleanFormula(most)
        self._values, self._last = np.zeros(len(logic.netlist), np.int64), np.full((len(logic.netlist), 3), -1)
        self._root = np.unpackbits(row.astype("<i8").view(np.uint8), bitorder="little")[: len(logic.state)]
        self.moves: list[int] = []  # that the line may have, in its order
        self._made: list[int] = []  # for each of those, whether it does
        self._required = [np.array([TRUE])]
        self._ends: list[Array] = []  # [goal]: the match ends with it at some place
        self._is_on = TRUE
        self._values[logic.state] = self._root

    def _work_out(self, stage: int, only: list[int] | None = None) -> None:
        order = self._logic.stages[stage]
        self._budget.spend(WORK_PER_PASS + len(order) // GATES_PER_WORK)
        order = order if only is None else order[self._logic.needed_for(only)[order]]
        self._formula.wire(self._logic.netlist, order, self._values, self._last)

    def _following(self, moves: Array | int, made: Array | int) -> Array:
        self._values[self._logic.does] = FALSE
        self._values[self._logic.does[moves]] = made
        self._work_out(ADVANCE)
        return self._values[self._logic.following]

    def _note_end(self) -> None:
        self._work_out(VIEW)
        self._work_out(GOALS)
        terminal, goals = self._values[self._logic.terminal], self._values[self._logic.goals]
        self._ends.append(self._formula.gates(A & B & C, self._is_on, terminal, goals))

    def _choose(self) -> tuple[Array, Array]:
        """Makes one legal move unless the match has ended. Gives the moves, and whether each is the one."""
        logic, values, formula = self._logic, self._values, self._formula
        self._work_out(VIEW)
        self._is_on = formula.gates(A & ~B, self._is_on, values[logic.terminal])[0]
        may = formula.gates(A & B, values[logic.legal], self._is_on)
        made = formula.inputs(len(moves := np.flatnonzero(may != FALSE)))
        earlier = formula.running_or(made)
        self._required.append(formula.gates(~A | B & ~C, made, may[moves], earlier[:-1]))
        self._required.append(formula.gates(A | ~B, earlier[-1], self._is_on))
        values[logic.state] = self._following(moves, made)
        return moves, made

    def add_step(self) -> None:
        moves, made = self._choose()
        self.moves += moves.tolist()
        self._made += made.tolist()
        self._note_end()

    @property
    def has_ended(self) -> bool:
        """Every line by steps is plainly over by now."""
        return bool(self._is_on == FALSE or self._values[self._logic.terminal] == TRUE)

    def _offer(self, move: int, made: int, is_careful: bool) -> Array:
        """Makes the move if the literal holds. Gives whether that is within the rules."""
        logic, values, formula = self._logic, self._values, self._formula
        self._work_out(VIEW, [logic.legal[move], logic.terminal * is_careful])
        is_over = values[logic.terminal] if is_careful else FALSE
        is_right = formula.gates(~A | B & ~C, made, values[logic.legal[move]], is_over)
        if made != FALSE and is_right[0] != made ^ 1:
            state, following = values[logic.state], self._following(move, TRUE)
            changed = following != state
            state[changed] = formula.gates(SELECT, made, following[changed], state[changed])
            values[logic.state] = state
        return is_right

    def add_set(self, moves: Sequence[int], *, is_careful: bool) -> Iterator[float]:
        """Unless it is careful, a line may go on past the end of the match. That makes a far smaller formula."""
        for move in moves:
            made = int(self._formula.inputs(1)[0])
            if (is_right := self._offer(move, made, is_careful))[0] != made ^ 1:
                self.moves.append(move)
                self._made.append(made)
                self._required.append(is_right)
            yield 0.0
        self._note_end()

    def require_goal(self, least: float) -> None:
        """Of a goal above 0, which is also what a match without a goal gives."""
        reached = np.array(self._ends)[:, self._logic.goal_values >= least]
        self._required.append(np.array([self._formula.any(reached.ravel())]))

    def require_a_line_that_is_no_set(self, *, is_careful: bool) -> Iterator[float]:
        """After `add_set`: one more move does not end where the larger set does, or that set breaks the rules.

        If there is no such line, then by induction the sets reach every state that any line does.
        """
        formula, chosen = self._formula, np.zeros(len(self._logic.does), np.int64)
        moves, made = self._choose()
        chosen[moves], state = made, self._values[self._logic.state]
        faults = [np.delete(chosen, self.moves)]
        self._values[self._logic.state] = self._root
        larger = formula.gates(A | B, np.array(self._made, np.int64), chosen[self.moves]).tolist()
        for move, own in zip(self.moves, larger, strict=True):
            faults.append(self._offer(move, own, is_careful) ^ 1)
            yield 0.0
        faults.append(formula.gates(A ^ B, state, self._values[self._logic.state]))
        self._required.append(np.array([self._is_on, formula.any(np.concatenate(faults))]))

    def find_exclusions(self) -> Generator[float, None, Array]:
        """bool [place, place] of `moves`: no line has both. Call it after `require_goal`.

        They follow from the formula, but spelling them out spares the solver from finding each by a conflict.
        """
        made, formula = np.array(self._made, np.int64), self._formula
        if 8 * len(made) ** 2 > self._memory:
            raise TooLargeError
        found = np.zeros((len(made), len(made)), np.bool_)
        for required in (self._required[:-1], self._required):  # a move that is made leaves its rivals out of the goal
            cone = formula.cone(np.concatenate(required), made)
            found = yield from exclusions(cone, found, self._memory // 2, self._budget)
        is_open = ~found.diagonal()
        pairs = np.triu(found & is_open & is_open[:, None])
        if pairs.sum() * BYTES_PER_PAIR > self._memory:
            raise TooLargeError
        self._required += [made[~is_open] ^ 1, formula.gates(~A | ~B, *made[np.array(pairs.nonzero())])]
        return found

    def require_one_of(self, places: Sequence[int]) -> None:
        self._required.append(np.array([self._formula.any(np.array([self._made[place] for place in places]))]))

    def _cone(self) -> Cone:
        return self._formula.cone(np.concatenate(self._required), np.array(self._made, np.int64))

    def loading_seconds(self) -> float:
        """What `line` needs before it begins to search."""
        return loading_seconds(self._cone())

    def line(self, style: int, budget: Budget) -> list[int] | None:
        """One that meets all requirements, or None if there is none. Each style searches in another way."""
        found = satisfy(self._cone(), style, self._memory, budget)
        return found and [self.moves[place] for place in found]
