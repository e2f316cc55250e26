"""Rapid action value estimation (Gelly and Silver, 2011).

A move that did well anywhere in the playouts below a node is guessed to be good at that node too.
"""

from agent.search.mcts.tree import SIMULTANEOUS, Tree
from ggp.batch import Traces
from ggp.kernels.bits import lowest_bit
from ggp.kernels.jit import helper

FIRST_GUESS_SAMPLES = 16.0  # an edge's first guess counts as so many playouts


@helper
def credit_moves(tree: Tree, traces: Traces, node: int, leaf: int, leaves: int) -> None:
    """Moves the priors of a node's edges towards how they fared in one leaf's playouts."""
    record, per_block = tree.nodes[node], traces.made.shape[2]
    if record.mover == SIMULTANEOUS or record.solved:
        return
    for group in range(leaf, len(traces.surprises), leaves):
        block, place = group // per_block, group % per_block
        for number in range(record.first, record.first + record.count):
            edge = tree.edges[number]
            playouts, count, surprise = int(traces.made[block, edge.move, place]), 0, 0.0
            while playouts:
                count, surprise = count + 1, surprise + traces.surprises[group, lowest_bit(playouts), record.mover]
                playouts &= playouts - 1
            edge.samples += count
            error = surprise / 100 + count * (tree.values[node, record.mover] - edge.prior)
            edge.prior += error / (edge.samples + FIRST_GUESS_SAMPLES)
