"""Has the sweeps compiled when an install is first used, so that no large game spends its start clock on that.

A first use takes some seconds anyway, to compile the other kernels. This work goes on beside it, in a child process.
"""

import contextlib
import logging
import tempfile
from pathlib import Path

from ggp.errors import GGPError
from ggp.gdl.checks import read_sheet
from ggp.kernels import sweeps
from ggp.reasoner.circuit.jobs import CircuitJob, compile_rules
from ggp.reasoner.circuit.layout import VIEW
from ggp.system.cache import CacheEntry
from ggp.system.children import Child, Parent

_RULES = """
(role player) (legal player stay) (legal player go) (goal player 100)
(<= (next gone) (does player go))
(<= terminal (true gone))
"""


def rehearse_once() -> None:
    """It is not tried again if it is cut short. A sweep that is left out is compiled when a game needs it."""
    tried: CacheEntry[bool] = CacheEntry(__name__, with_install=True)
    if not tried.read():
        tried.write(True)
        with contextlib.suppress(OSError):
            Child(_serve, lambda _reply: None)


def _serve(parent: Parent[None, None]) -> None:
    parent.setLevel(logging.WARNING)  # the parent says for itself that kernels are being compiled
    folder = tempfile.TemporaryDirectory(prefix="ggp-", ignore_cleanup_errors=True)
    parent.on_exit = folder.cleanup
    with contextlib.suppress(GGPError, MemoryError, RuntimeError, OSError):
        rehearse(Path(folder.name))


def rehearse(folder: Path) -> None:
    """Treats a tiny game as a large one, and leaves this process treating every game so."""
    from ggp.reasoner.circuit import translate
    from ggp.reasoner.native.code import encoded, instruction_set

    sweeps.LARGE = translate.MAX_SIMPLIFIED = 0
    sheet = read_sheet(_RULES)
    circuit = compile_rules(
        CircuitJob(sheet.rules, sheet.roles, frozenset(), False, folder / "ground.aspif"), lambda _milestone: None
    )
    if (target := instruction_set()) is not None:
        encoded(circuit, VIEW, target)
