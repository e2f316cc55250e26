"""From a ground program to a circuit, with one set of programs for each phase of the game."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ggp.gdl import rules as gdl
from ggp.gdl.goals import goal_value
from ggp.gdl.terms import Signature, Term, to_kif
from ggp.kernels.arrays import Array
from ggp.reasoner.batches import Feature
from ggp.reasoner.circuit import layout as stage
from ggp.reasoner.circuit.chooser import RandomMove, choose, random_bits_needed
from ggp.reasoner.circuit.decisive import decisive_moves, one_step_later
from ggp.reasoner.circuit.features import MAX_FEATURES, MAX_GRAPH_NODES, line_features, move_features, rough_features
from ggp.reasoner.circuit.graph import FALSE, TRUE, Graph
from ggp.reasoner.circuit.layout import PHASE_BITS, Circuit, Layout
from ggp.reasoner.circuit.outlook import ceilings_by_step, credit_for, rival_floors
from ggp.reasoner.circuit.phases import find_clock
from ggp.reasoner.circuit.programs import PhasePlan, write_programs
from ggp.reasoner.circuit.tape import Blocks
from ggp.reasoner.circuit.translate import Translator, Workshop
from ggp.reasoner.engine import Facts
from ggp.reasoner.grounding.program import GroundProgram

DECISIVE_MOVES = range(2, 1_000)  # with more, a second chooser would slow the build too much
FEATURED_MOVES = range(2, 10_000)  # likewise


def _padded(slots: int) -> int:
    """Blocks are moved in and out 64 slots at a time."""
    return -(-slots // 64) * 64


class _PhaseWires(NamedTuple):
    """The wires of one phase. Lists of lists are by role and move."""

    legal: list[list[int]]
    does: list[int]
    successor: dict[int, int]  # a fact's input to its next value
    wins: list[list[int] | None]  # the legal moves that look like a win
    first_group: int  # of the first role's moves


class Compiler:
    def __init__(self, program: GroundProgram, roles: Sequence[Term], initial: Facts) -> None:
        self.program, self.roles = program, roles
        self.clock = find_clock(program, initial)
        self.moves = self._by_role(gdl.LEGAL)
        self.legal_atoms, self.does_atoms = self._atoms(gdl.LEGAL, self.moves), self._atoms(gdl.DOES, self.moves)
        self.goals = sorted(self._by_role(gdl.GOAL), key=lambda goal: (goal[0], -goal_value(goal[1])))
        self.percepts = self._by_role(gdl.SEES)
        self.fluents, self.relevant = self._sorted_fluents()
        self.graph = Graph()
        self.fluent_inputs = {fluent: self.graph.input() for fluent in self.fluents}
        self.phases = self._translate_views()
        self.phase_moves = [
            [number for number, atom in enumerate(self.legal_atoms) if phase.wire(atom) != FALSE]
            for phase in self.phases
        ]

    def _by_role(self, relation: Signature) -> list[tuple[int, Term]]:
        numbers = {role: number for number, role in enumerate(self.roles)}
        pairs = [(numbers[role], term) for role, term in self.program.atoms[relation] if role in numbers]
        return sorted(pairs, key=lambda pair: (pair[0], to_kif(pair[1])))

    def _atoms(self, relation: Signature, pairs: list[tuple[int, Term]]) -> list[int]:
        return [self.program.atom(relation, self.roles[role], term) for role, term in pairs]

    def _wires(self, phase: Translator, relation: Signature, pairs: list[tuple[int, Term]]) -> list[int]:
        return list(map(phase.wire, self._atoms(relation, pairs)))

    def _view_atoms(self) -> list[int]:
        return [self.program.atom(gdl.TERMINAL), *self.legal_atoms, *self._atoms(gdl.GOAL, self.goals)]

    def _is_chance(self, role: int) -> bool:
        return self.roles[role] == gdl.CHANCE_ROLE

    def _sorted_fluents(self) -> tuple[list[Term], int]:
        """All fluents, with those that can affect play first, and the number of those."""
        program = self.program
        seen = self._atoms(gdl.SEES, [pair for pair in self.percepts if not self._is_chance(pair[0])])
        matter = program.influencing(self._view_atoms() + seen)
        ranked = [(not matter[atom], fluent) for (fluent,), atom in program.atoms[gdl.TRUE].items()]
        ranked.sort(key=lambda pair: (pair[0], to_kif(pair[1])))
        return [fluent for _, fluent in ranked], sum(not decorative for decorative, _ in ranked)

    def _translate_views(self) -> list[Translator]:
        wires = dict(self.fluent_inputs)
        for family in self.clock.exclusive_groups():
            wires.update(zip(family, self.graph.exclusive([wires[f] for f in family], False), strict=True))
        needed, workshop = self.program.read_by(self._view_atoms()), Workshop(self.graph, self.program)
        translators = []
        for facts, absent in zip(self.clock.phases, self.clock.absent, strict=True):
            translator = Translator(workshop)
            wires.update({fluent: TRUE if fluent in facts else FALSE for fluent in self.clock.periodic})
            for fluent, wire in wires.items():
                translator.assign(self.program.atom(gdl.TRUE, fluent), FALSE if fluent in absent else wire)
            translator.translate(needed)
            translators.append(translator)
        return translators

    def _layout(self, features: int) -> Layout:
        state = _padded(PHASE_BITS + len(self.fluents))
        moves = _padded(max(map(len, self.phase_moves)))
        random_bits = max(
            sum(random_bits_needed(len(own)) for own in self._own_moves(phase)) for phase in range(len(self.phases))
        )
        sizes = [
            1,
            1,
            1,
            len(self.roles),
            state,
            state,
            moves,
            moves,
            moves,
            len(self.goals),
            len(self.percepts),
            random_bits,
            features,
        ]
        return Layout._make([*itertools.accumulate(sizes, initial=1), PHASE_BITS + self.relevant, random_bits])

    def _own_moves(self, phase: int) -> list[list[int]]:
        """By role, the numbers of the moves that can be legal in a phase."""
        own: list[list[int]] = [[] for _ in self.roles]
        for number in self.phase_moves[phase]:
            own[self.moves[number][0]].append(number)
        return own

    def _ceilings(self) -> Array:
        roles, goals = len(self.roles), [(role, goal_value(value)) for role, value in self.goals]
        if roles > 2 or (roles == 2 and not self.percepts and gdl.CHANCE_ROLE not in self.roles):
            # Only a lone player's search prunes by the step, so other games are spared the analysis.
            ceilings = np.zeros((len(self.clock.ticks), roles))
            for role, value in goals:
                ceilings[:, role] = max(ceilings[0, role], value)
            return ceilings
        inputs, terminal = (
            {wire: fluent for fluent, wire in self.fluent_inputs.items()},
            self.program.atom(gdl.TERMINAL),
        )
        endings = [[phase.wire(terminal), *self._wires(phase, gdl.GOAL, self.goals)] for phase in self.phases]
        return ceilings_by_step(self.graph, self.clock, inputs, endings, goals, roles)

    def _rival_floors(self, highest: Array) -> Array:
        wires = [self._wires(phase, gdl.GOAL, self.goals) for phase in self.phases]
        return rival_floors(self.graph, wires, [(role, goal_value(value)) for role, value in self.goals], highest)

    def _hints(self) -> Array:
        best = self.goals[:1] if len(self.roles) == 1 else []
        wires = _joined([self._wires(phase, gdl.GOAL, best) for phase in self.phases])
        return credit_for(self.graph, wires, list(self.fluent_inputs.values()))

    def circuit(self, on_wired: Callable[[], None] = lambda: None) -> Circuit:
        """`on_wired` is called once all gates are known. What is left takes time in step with their number."""
        ceilings, hints = self._ceilings(), self._hints()
        successors = [self.program.atom(gdl.NEXT, fluent) for fluent in self.fluents]
        needed = self.program.read_by(successors + self._atoms(gdl.SEES, self.percepts))
        steps = [self._translate_step(phase, needed) for phase in range(len(self.phases))]
        features = self._features(steps) if len(self.graph.gates) <= MAX_GRAPH_NODES else {}
        named = [feature for _, feature in features.values()]
        is_vast = max(map(len, self.phase_moves)) > FEATURED_MOVES[-1]
        named += (rough := rough_features(self.fluents[: self.relevant], len(self.phases)) if is_vast else [])
        layout = self._layout(len(named))
        plans = [self._plan(phase, steps, layout) for phase in range(len(self.phases))]
        for slot, (wire, (phase, _)) in enumerate(features.items(), layout.features):
            plans[phase].stages[stage.NOTICE].append(([wire], slot))
        on_wired()
        programs, first_scratch = write_programs(self.graph, plans, layout.free)
        tape = np.vstack(programs)
        return Circuit(
            layout=layout,
            slots=max(first_scratch, int(tape[:, 1:].max()) + 1),
            tape=tape,
            bounds=np.cumsum([0, *map(len, programs)]),
            first_scratch=first_scratch,
            fluents=self.fluents,
            counters=self.clock.fluents - self.clock.periodic,
            periodic=self.clock.periodic,
            phases=self.clock.phases,
            absent=self.clock.absent,
            exclusive=list(map(frozenset, self.clock.exclusive_groups())),
            moves=self.moves,
            phase_moves=self.phase_moves,
            goals=self.goals,
            percepts=self.percepts,
            ceilings=ceilings,
            rival_floors=self._rival_floors(ceilings[0]),
            has_decisive=any(any(step.wins) for step in steps),
            features=named,
            rough_features=len(rough),
            hints=hints,
        )

    def _translate_step(self, number: int, needed: Array) -> _PhaseWires:
        graph, phase, own_moves = self.graph, self.phases[number], self._own_moves(number)
        first_group = len(graph.groups)
        does = []
        for own in own_moves:
            members = [graph.input() for _ in own]
            does += members
            for move, wire in zip(own, graph.exclusive(members, True), strict=True):
                phase.assign(self.does_atoms[move], wire)
        phase.translate(needed)
        successor = {wire: phase.wire(self.program.atom(gdl.NEXT, f)) for f, wire in self.fluent_inputs.items()}
        legal = [[phase.wire(self.legal_atoms[move]) for move in own] for own in own_moves]
        following = self.phases[(number + 1) % len(self.phases)]
        wins: list[list[int] | None] = []
        for role, own_legal in enumerate(legal):
            best = self._wires(following, gdl.GOAL, [goal for goal in self.goals if goal[0] == role][:1])
            is_worthwhile = (
                best and not self.percepts and not self._is_chance(role) and len(own_legal) in DECISIVE_MOVES
            )
            marks = decisive_moves(graph, best[0], successor, first_group + role) if is_worthwhile else None
            wins.append(marks and [graph.both(*pair) for pair in zip(own_legal, marks, strict=True)])
        return _PhaseWires(legal, does, successor, wins, first_group)

    def _features(self, steps: list[_PhaseWires]) -> dict[int, tuple[int, Feature]]:
        """For each wire, the phase that works it out, and its meaning."""
        facts = {self.fluent_inputs[f]: f for f in self.fluents[: self.relevant] if f not in self.clock.fluents}
        found: dict[int, tuple[int, Feature]] = {}

        def add(phase: int, features: Iterable[tuple[Feature, int]]) -> None:
            new = {wire: (phase, feature) for feature, wire in features if wire > TRUE and wire not in found}
            found.update(new if len(found) + len(new) <= MAX_FEATURES else {})

        best = [[goal for goal in self.goals if goal[0] == role][:1] for role in range(len(self.roles))]
        goals = [self.graph.any(_joined([self._wires(p, gdl.GOAL, own) for p in self.phases])) for own in best]
        add(0, line_features(self.graph, facts, goals))
        in_lines = {fact for _, feature in found.values() for fact in feature.facts}
        others = {wire: fact for wire, fact in facts.items() if fact not in in_lines}  # more would only slow learning
        for phase, step in enumerate(steps):
            for role, legal in enumerate(step.legal):
                if len(legal) in FEATURED_MOVES:
                    group, mover = step.first_group + role, f"in phase {phase} role {role}"
                    add(phase, move_features(self.graph, others, step.successor, group, legal, mover))
        return found

    def _plan(self, number: int, steps: list[_PhaseWires], layout: Layout) -> PhasePlan:
        graph, phase, step = self.graph, self.phases[number], steps[number]
        following = (number + 1) % len(self.phases)
        state = [*(following >> bit & 1 for bit in range(PHASE_BITS)), *step.successor.values()]
        percepts = [
            ([wire], slot) for slot, wire in enumerate(self._wires(phase, gdl.SEES, self.percepts), layout.percepts)
        ]
        by_chance = [self._is_chance(role) for role, _ in self.percepts]
        random = [graph.input() for _ in range(layout.random_bits)]
        choices = self._choices(step.legal, random)
        drawn = [wire for choice in choices for wire in (*choice.rows, *choice.columns) if wire > TRUE]
        unread = self.clock.periodic | self.clock.absent[following]
        facts = enumerate(self.fluents[: self.relevant], PHASE_BITS)
        stages: dict[int, Blocks] = {
            **{number: [] for number in range(stage.STAGES)},
            stage.VIEW: [
                # It goes first, so that a test for any legal move reads each while that is still in a register.
                ([phase.wire(self.program.atom(gdl.TERMINAL))], layout.terminal),
                (_joined(step.legal), layout.legal),
            ],
            stage.GOALS: [(self._wires(phase, gdl.GOAL, self.goals), layout.goals)],
            stage.DRAW: [self._stuck(choices, layout), (drawn, layout.open)],
            stage.MOVE: [([state[bit]], layout.state + bit) for bit, fact in facts if fact not in unread],
            stage.CHOOSE: [self._chosen(choices, layout)],
            stage.ADVANCE: [(state[: layout.state_bits], layout.next)],
            stage.SEES: [block for block, chance in zip(percepts, by_chance, strict=True) if not chance],
            stage.DECOR: [
                (state[layout.state_bits :], layout.next + layout.state_bits),
                *itertools.compress(percepts, by_chance),
            ],
        }
        inputs = [(list(step.successor), layout.state + PHASE_BITS), (step.does, layout.does), (random, layout.random)]
        dangers = [self._danger(role, step, steps[following:] + steps[:following]) for role in range(len(self.roles))]
        if any(step.wins) or any(dangers):
            still_open = [[graph.input() for _ in own] for own in step.legal]
            careful = self._choices(still_open, random)
            inputs.append((_joined(still_open), layout.open))
            stages[stage.PREFER] = self._preference(step, layout)
            stages[stage.CHOOSE_OPEN] = [self._stuck(careful, layout), self._chosen(careful, layout)]
            stages[stage.JUDGE] = [(dangers, layout.danger)]
        guards = [wire for fact, wire in self.fluent_inputs.items() if fact in self.clock.much_read]
        return PhasePlan(inputs, stages, dict(enumerate(choices, step.first_group)), guards)

    def _choices(self, legal: list[list[int]], random: list[int]) -> list[RandomMove]:
        coins = iter(random)
        return [choose(self.graph, own, list(itertools.islice(coins, random_bits_needed(len(own))))) for own in legal]

    def _stuck(self, choices: list[RandomMove], layout: Layout) -> tuple[list[int], int]:
        return [self.graph.all([choice.can_move for choice in choices]) ^ 1], layout.stuck

    def _chosen(self, choices: list[RandomMove], layout: Layout) -> tuple[list[int], int]:
        return _joined([choice.chosen for choice in choices]), layout.does

    def _preference(self, step: _PhaseWires, layout: Layout) -> Blocks:
        """A role's winning moves if it has some, else all its legal ones."""
        graph = self.graph
        found = [graph.any(wins or ()) for wins in step.wins]
        preferred = [
            graph.either(wins[move] if wins else FALSE, graph.both(wire, has_win ^ 1))
            for legal, wins, has_win in zip(step.legal, step.wins, found, strict=True)
            for move, wire in enumerate(legal)
        ]
        return [(preferred, layout.open), ([graph.any(found)], layout.decisive)]

    def _danger(self, role: int, step: _PhaseWires, later: list[_PhaseWires]) -> int:
        """Whether, after this step, another role has a winning move in the next phase that gives it a choice."""
        if len(step.legal[role]) not in DECISIVE_MOVES or self._is_chance(role):
            return FALSE
        for reply in later:
            if others := [other for other, legal in enumerate(reply.legal) if other != role and len(legal) > 1]:
                threat = self.graph.any([wire for other in others for wire in reply.wins[other] or ()])
                has_won = self.graph.any(step.wins[role] or ())
                return self.graph.both(one_step_later(self.graph, threat, step.successor), has_won ^ 1)
        return FALSE


def _joined(wires: list[list[int]]) -> list[int]:
    return list(itertools.chain.from_iterable(wires))
