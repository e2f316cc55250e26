"""Which kernels the agent needs for a game, so that they are ready before a clock runs. The slowest come first."""

from agent.settings import Settings
from ggp.budget import Budget
from ggp.game import Game
from ggp.gdl.sheet import Sheet
from ggp.kernels.compiling import are_compiled, load, order, wait_for

LANES = "ggp.reasoner.lanes.playouts", "ggp.reasoner.lanes.kernels", "ggp.kernels.keys", "ggp.kernels.joint_moves"
TREE = "agent.search.mcts.expand", "agent.search.mcts.select", *LANES, "agent.search.mcts", "agent.search.aids"
SELDOM = "copy_subtree", "notice", "abandon"  # of those; most brief searches never call them
GRAPH = ("agent.search.exhaustive",)
PUZZLES = "agent.search.puzzles", "ggp.reasoner.planning"
SECRETS = *LANES, "agent.hidden.ismcts", "agent.worlds.recall"
NETWORK = (
    *(f"agent.learning.{name}" for name in ("descent", "matches", "muon", "network", "policy")),
    "agent.worlds.symmetry",
)
STRATEGIES = "agent.learning.hidden", "agent.hidden.blueprint", "agent.hidden.cfr", "agent.worlds.strategy"


def _for_learning(sheet: Sheet) -> tuple[str, ...]:
    return *TREE, *GRAPH, *NETWORK, *(STRATEGIES if sheet.is_gdl2 else ())


def _needed(sheet: Sheet, *, learns: bool = False) -> tuple[str, ...]:
    """A lone player seldom learns."""
    if len(sheet.players) == 1 and sheet.is_gdl2 and not learns:
        return SECRETS
    return *(SECRETS if sheet.is_gdl2 else ()), *_for_learning(sheet), *(PUZZLES if len(sheet.roles) == 1 else ())


def order_kernels(game: Game) -> None:
    order(*_needed(game.sheet))


def can_learn(sheet: Sheet, patience: Budget | None) -> bool:
    """Whether the kernels for it are compiled. Given patience, it has that done, and waits."""
    return wait_for(*_for_learning(sheet), budget=patience) if patience else are_compiled(*_for_learning(sheet))


def warm_up(game: Game | None, *, learns: bool = False, is_brief: bool = False) -> None:
    """For that game, or for any. A brief call, whose clock can wait for a further kernel, starts with fewer."""
    if game is None:
        load(*TREE, *GRAPH, *NETWORK, *SECRETS, *STRATEGIES, *PUZZLES)
    elif is_brief and not game.sheet.is_gdl2:
        load(*TREE, but=SELDOM)
    else:
        load(*(needed := _needed(game.sheet, learns=learns)))
        if needed is SECRETS and not is_brief:
            from agent.worlds.transparency import hides

            load(*(() if hides(game.start(), Settings()) else _for_learning(game.sheet)))
