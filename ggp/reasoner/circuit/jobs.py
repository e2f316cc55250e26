"""Makes a circuit from rules. Grounding cannot be interrupted, so this runs in a child process."""

import contextlib
import gc
import shutil
from collections.abc import Callable
from enum import Enum, auto
from pathlib import Path
from typing import TypeAlias

from msgspec import Struct

from ggp.errors import CircuitError, GGPError
from ggp.gdl.rules import Rule
from ggp.gdl.terms import Term, allow_deep_recursion
from ggp.kernels.sweeps import load_numba_soon
from ggp.reasoner.circuit.layout import Circuit
from ggp.reasoner.engine import Facts
from ggp.system.children import Parent

SMALL_GAME_SECONDS = 0.6


class CircuitJob(Struct):
    rules: list[Rule]
    roles: tuple[Term, ...]
    initial: Facts
    on_demand: bool  # large relations are grounded only where they are asked
    output: Path  # for clingo, in a folder of its own


class Milestone(Enum):
    MAY_NEVER_END = auto()  # terms nest ever deeper
    GROUNDED = auto()
    WIRED = auto()  # all gates are known


CircuitReply: TypeAlias = Milestone | Circuit | GGPError


def compile_rules(job: CircuitJob, report: Callable[[Milestone], None]) -> Circuit:
    # Imported here, so that the parent never loads clingo.
    from ggp.reasoner.circuit.compiler import Compiler
    from ggp.reasoner.grounding.automata import with_wide_tests_stepwise
    from ggp.reasoner.grounding.demand import with_large_relations_on_demand
    from ggp.reasoner.grounding.domains import Domains
    from ggp.reasoner.grounding.grounder import ground
    from ggp.reasoner.grounding.idle_arguments import without_idle_arguments
    from ggp.reasoner.grounding.narrowing import (
        with_alternatives_joined,
        with_permanent_facts_static,
        with_unasked_instances_cut,
    )

    rules = with_unasked_instances_cut(with_permanent_facts_static(job.rules))
    domains = Domains(rules)
    if domains.keeps_growing:
        report(Milestone.MAY_NEVER_END)
    if (narrower := with_wide_tests_stepwise(rules, domains)) is not rules:
        rules, domains = narrower, Domains(narrower)
    if (narrower := with_alternatives_joined(without_idle_arguments(rules, domains))) is not rules:
        rules, domains = narrower, Domains(narrower)
    if job.on_demand:
        rules = with_large_relations_on_demand(rules, domains)
        domains = Domains(rules)
    with contextlib.chdir(job.output.parent):  # clingo takes only ASCII in a path
        program = ground(rules, domains, Path(job.output.name))
    report(Milestone.GROUNDED)
    return Compiler(program, job.roles, job.initial).circuit(lambda: report(Milestone.WIRED))


def serve(parent: Parent[CircuitJob, CircuitReply]) -> None:
    allow_deep_recursion()
    gc.disable()  # millions of small tuples and no cycles: collection would take a third of the time
    job = parent.receive()
    parent.on_exit = lambda: shutil.rmtree(job.output.parent, ignore_errors=True)
    load_numba_soon(SMALL_GAME_SECONDS)  # while clingo grounds
    try:
        parent.send(compile_rules(job, parent.send))
    except GGPError as error:
        parent.send(error)
    except (MemoryError, RuntimeError, OSError) as error:
        parent.send(CircuitError(f"{type(error).__name__}: {error}"))
