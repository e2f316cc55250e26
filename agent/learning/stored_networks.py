"""A network as plain arrays. Weights go by name, so that they outlast a change in the order of bits and moves."""

from collections.abc import Iterable, Mapping

import numpy as np

from agent.learning.network import Network, move_parts, new_network
from agent.settings import MAX_UNITS
from ggp.batch import Batch
from ggp.gdl.terms import to_kif
from ggp.kernels.arrays import Array
from ggp.kernels.units import UNITS


def _bit_names(start: Batch) -> dict[int, str]:
    names, features = {bit: f"phase bit {bit}" for bit in range(start.layout.phase_bits)}, start.layout.features
    return names | {bit: " ".join([kind, *map(to_kif, facts)]).strip() for bit, (kind, facts) in features.items()}


def as_lines(names: Iterable[str]) -> Array:
    return np.frombuffer("\n".join(names).encode(errors="surrogatepass"), np.uint8)


def by_name(lines: Array, rows: Array) -> dict[str, Array]:
    return dict(
        zip(lines.tobytes().decode(errors="surrogatepass").split("\n") if lines.size else [], rows, strict=True)
    )


def network_arrays(network: Network, prefix: str, start: Batch) -> dict[str, Array]:
    """The names have no prefix, since they are the same for all networks of a game."""
    names, parts = _bit_names(start), move_parts(start)[0]
    inputs, outputs = np.hstack(list(network.inputs)), np.hstack(list(network.outputs))
    own = {
        "inputs": inputs[list(names)],
        "bias": inputs[-1],
        "outputs": outputs[: len(outputs) - len(parts)],
        "policy": outputs[len(outputs) - len(parts) :],
        "goal_range": np.array([network.floor, network.ceiling]),
    }
    shared = {"names": as_lines(names.values()), "policy_names": as_lines(parts)}
    return shared | {prefix + name: array for name, array in own.items()}


def read_network(stored: Mapping[str, Array], prefix: str, start: Batch) -> Network:
    """Raises ValueError or KeyError if the arrays are damaged."""
    fresh, (floor, ceiling) = new_network(start[:]), stored[prefix + "goal_range"].tolist()
    weights, bias = by_name(stored["names"], stored[prefix + "inputs"]), stored[prefix + "bias"]
    if not 0 < len(bias) <= MAX_UNITS:
        raise ValueError(f"it has no units, or more than {MAX_UNITS}")
    inputs, outputs = (np.zeros((own.shape[1], len(bias)), np.float32) for own in (fresh.inputs, fresh.outputs))
    for bit, name in _bit_names(start).items():
        inputs[bit] = weights.get(name, 0)
    first_part = start.layout.phases * len(start.sheet.roles)
    inputs[-1], outputs[:first_part] = bias, stored[prefix + "outputs"].reshape(first_part, len(bias))
    if stored.get("version", 3) < 3:  # there was no policy, and the first unit was held at one
        inputs[:-1, 0], inputs[-1, 0] = 0, 1
    else:
        weights = by_name(stored["policy_names"], stored[prefix + "policy"])
        for head, name in enumerate(move_parts(start)[0], first_part):
            outputs[head] = weights.get(name, 0)
    if not (np.isfinite(inputs).all() and np.isfinite(outputs).all() and floor < ceiling):
        raise ValueError("some of its numbers are not finite")
    blocks = (own.reshape(len(own), -1, UNITS).swapaxes(0, 1) for own in (inputs, outputs))
    return fresh._replace(floor=float(floor), ceiling=float(ceiling)).with_weights(*blocks)
