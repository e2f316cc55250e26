"""Lists, counts and draws the joint moves of a batch."""

import numpy as np

from ggp.kernels.arrays import Array
from ggp.kernels.jit import kernel
from ggp.reasoner.batches import View


@kernel
def _fill_joint(starts: Array, moves: Array, sizes: Array, parents: Array, joint: Array) -> None:
    roles = joint.shape[1]
    item = 0
    for state in range(len(sizes)):
        for number in range(sizes[state]):
            parents[item] = state
            for role in range(roles - 1, -1, -1):
                first = starts[state * roles + role]
                count = starts[state * roles + role + 1] - first
                if count == 1:
                    joint[item, role] = moves[first]
                else:
                    joint[item, role] = moves[first + number % count]
                    number //= count
            item += 1


def joint_counts(view: View) -> Array:
    """[state]: the number of joint moves, as a float, since it can be astronomic."""
    counts = view.counts()
    sizes: Array = counts[:, 0].astype(np.float64)
    for role in range(1, counts.shape[1]):
        sizes *= counts[:, role]
    return sizes


def joint_moves(view: View, sizes: Array) -> tuple[Array, Array]:
    """The first `sizes[state]` joint moves of each state, with the last role's move changing fastest."""
    sizes = sizes.astype(np.int64)
    parents = np.empty(int(sizes.sum()), np.int64)
    joint = np.empty((len(parents), view.goals.shape[1]), np.int32)
    _fill_joint(view.starts, view.moves, sizes, parents, joint)
    return parents, joint


def random_joint_moves(view: View, parents: Array, rng: np.random.Generator) -> Array:
    """One for each parent, all of whose roles must have a move."""
    firsts = view.starts[:-1].reshape(view.goals.shape)[parents]
    joint: Array = view.moves[firsts + (rng.random(firsts.shape) * view.counts()[parents]).astype(np.int64)]
    return joint


def owners(view: View) -> Array:
    """For each listed move, `state * roles + role`."""
    return np.repeat(np.arange(len(view.starts) - 1), np.diff(view.starts))


def restricted(view: View, allowed: dict[int, Array], where: Array | None = None) -> View:
    """The view in which some roles keep only the given moves; in all states, or in those of a mask."""
    owner = owners(view)
    moves = view.moves
    kept = np.ones(len(owner), np.bool_)
    for role, numbers in allowed.items():
        kept &= (owner % view.goals.shape[1] != role) | np.isin(moves, numbers)
    if where is not None:
        kept |= ~where[owner // view.goals.shape[1]]
    starts = np.concatenate([[0], np.cumsum(kept)])[view.starts]
    return View(view.ended, view.goals, starts, moves[kept])


def dead_ends(view: View) -> Array:
    """[state]: the match goes on, but some role has no legal move. GDL forbids that, but rules have slips."""
    stuck: Array = ~view.ended & (joint_counts(view) == 0)
    return stuck
