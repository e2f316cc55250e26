"""A pupil as plain arrays, for the store."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from agent.learning.hidden.actor import new_actor, tokens
from agent.learning.hidden.practice import Pupil
from agent.learning.network import Network, move_parts
from agent.learning.stored_networks import as_lines, by_name, network_arrays, read_network
from agent.settings import MAX_UNITS
from ggp.batch import Batch
from ggp.gdl.terms import to_kif
from ggp.kernels.arrays import Array
from ggp.kernels.units import UNITS

ACTORS = "actor", "average", "champion"


def _token_names(start: Batch) -> list[str]:
    return [f"{kind} {to_kif(term)}" for kind, term in tokens(start)]


def pupil_arrays(pupil: Pupil, start: Batch) -> dict[str, Any]:
    arrays: dict[str, Any] = network_arrays(pupil.critic, "critic_", start)
    for name in ACTORS:
        if (network := getattr(pupil, name)) is not None:
            arrays[f"{name}_tokens"] = np.hstack(list(network.inputs))
            arrays[f"{name}_moves"] = np.hstack(list(network.outputs))
    figures = [pupil.choices, pupil.seconds, pupil.tried, pupil.crowned, pupil.temperature]
    return arrays | {"token_names": as_lines(_token_names(start)), "pupil": figures}


def _read_actor(stored: Mapping[str, Array], name: str, start: Batch) -> Network:
    if not 0 < (units := stored[f"{name}_tokens"].shape[1]) <= MAX_UNITS:
        raise ValueError(f"it has no units, or more than {MAX_UNITS}")
    layers = []
    for names, kind, own in (
        ("token_names", "tokens", _token_names(start)),
        ("policy_names", "moves", move_parts(start)[0]),
    ):
        weights = by_name(stored[names], stored[f"{name}_{kind}"])
        layer = np.array([weights.get(each, np.zeros(units)) for each in own], np.float32)
        if not np.isfinite(layer).all():
            raise ValueError("some of its numbers are not finite")
        layers.append(layer.reshape(len(own), units // UNITS, UNITS).swapaxes(0, 1))
    return new_actor(start[:], units).with_weights(*layers)


def read_pupil(stored: Mapping[str, Array], start: Batch) -> Pupil:
    """Raises ValueError or LookupError if the arrays are damaged."""
    choices, seconds, tried, crowned, temperature = figures = stored["pupil"].astype(float).tolist()
    if not np.isfinite(figures).all() or min(figures) < 0:
        raise ValueError("some of its counts are negative or not finite")
    actor, average = (_read_actor(stored, name, start) for name in ACTORS[:2])
    champion, critic = (
        _read_actor(stored, "champion", start) if crowned else None,
        read_network(stored, "critic_", start),
    )
    if actor.units != average.units:
        raise ValueError("its policy networks differ in size")
    return Pupil(actor, critic, average, champion, int(choices), seconds, int(tried), int(crowned), temperature)
