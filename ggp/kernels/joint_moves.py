"""Lists the joint moves of many states."""

from ggp.kernels.arrays import Array
from ggp.kernels.jit import kernel


@kernel
def fill_joint(starts: Array, moves: Array, sizes: Array, parents: Array, joint: Array) -> None:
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
