"""Lists the joint moves of many states."""

from ggp.kernels.arrays import I32_1D, I32_2D, I64_1D
from ggp.kernels.jit import kernel


@kernel
def fill_joint(starts: I64_1D, moves: I32_1D, sizes: I64_1D, parents: I64_1D, joint: I32_2D) -> None:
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
