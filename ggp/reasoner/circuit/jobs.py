"""The work that cannot be interrupted, grounding and code generation, as run in a child process."""

import gc
import queue
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ggp.children import Parent
from ggp.errors import GGPError
from ggp.gdl.rules import Rule
from ggp.gdl.terms import Term, allow_deep_recursion
from ggp.reasoner.engine import Facts

MAY_NEVER_END = "may never end"
GROUNDED = "grounded"


def compile_rules(
    folder: Path, rules: list[Rule], roles: tuple[Term, ...], initial: Facts, on_demand: bool
) -> Iterator[Any]:
    from ggp.reasoner.circuit.compiler import Compiler
    from ggp.reasoner.grounding.demand import with_large_relations_on_demand
    from ggp.reasoner.grounding.domains import Domains
    from ggp.reasoner.grounding.grounder import ground
    from ggp.reasoner.grounding.narrowing import with_permanent_facts_static, with_unasked_instances_cut

    rules = with_unasked_instances_cut(with_permanent_facts_static(rules))
    domains = Domains(rules)
    if domains.keeps_growing:
        yield MAY_NEVER_END
    if on_demand:
        rules = with_large_relations_on_demand(rules, domains)
        domains = Domains(rules)
    program = ground(rules, domains, folder)
    yield GROUNDED
    yield Compiler(program, roles, initial).circuit()


def generate_code(_folder: Path, *arguments: Any) -> Iterator[Any]:
    from ggp.reasoner.lanes.native import straight_line_code

    yield straight_line_code(*arguments)


def main() -> None:
    allow_deep_recursion()
    gc.disable()  # millions of small tuples and no cycles: collection would take a third of the time
    inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
    folders: list[Path] = []

    def tidy() -> None:
        for folder in folders:
            shutil.rmtree(folder, ignore_errors=True)

    parent = Parent(inbox.put, tidy)
    job, folder, *arguments = inbox.get()
    folders.append(folder)
    try:
        for result in globals()[job](folder, *arguments):
            parent.send(result)
    except GGPError as error:
        parent.send(error)
    except (MemoryError, RuntimeError, OSError) as error:
        parent.send(GGPError(f"{type(error).__name__}: {error}"))
    parent.exit()


if __name__ == "__main__":
    main()
