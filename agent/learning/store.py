"""Keeps what was learnt of a game, as plain arrays in the user's data folder. See docs/records.md."""

import io
import logging
import os
import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from agent.hidden.blueprint.training import Blueprint
from agent.learning.network import Network, aligned, new_network
from agent.learning.stored_blueprints import blueprint_arrays, read_blueprint
from agent.learning.trial import Trial
from ggp.batch import Batch
from ggp.errors import RecordError
from ggp.gdl.terms import to_kif
from ggp.system.files import data_folder, replace_file, writing
from ggp.system.text import excerpt, printable

log = logging.getLogger("ggp")
FORMAT, VERSION = "ggp-learnt", 1
MAX_BYTES = 256 << 20
MAX_ROWS = 4_000_000  # of a blueprint
# A manager that scrambles its rules makes a new game of every match.
MAX_FROM_MATCHES, MAX_BYTES_FROM_MATCHES = 500, 1 << 30
OFF = "off", "0", "no", "false"  # as the value of a switch in the environment


@dataclass
class Learnt:
    network: Network
    trial: Trial  # of these weights, against the better kind of playouts
    rave_trial: Trial  # against plain playouts
    positions: int = 0  # of self-play
    seconds: float = 0.0  # times the threads
    playout_share: float = 0.0  # in the value of a leaf
    blueprint: Blueprint | None = None  # only where information is hidden

    @property
    def all_seconds(self) -> float:
        return self.seconds + (self.blueprint.seconds if self.blueprint else 0)


def is_ignored() -> bool:
    return os.environ.get("GGP_LEARNING", "").lower() in OFF


def stored_path(start: Batch, *, is_trained: bool) -> Path:
    """What matches learnt by the way is kept apart, since only that may be dropped."""
    return data_folder() / ("trained" if is_trained else "from-matches") / f"{start.sheet.digest[:40]}.npz"


def _bit_names(start: Batch) -> dict[int, str]:
    """Weights are stored by these names, so that they outlast a change in the order of the bits."""
    layout = start.engine.row_layout()
    assert layout is not None
    names = {bit: f"phase bit {bit}" for bit in range(layout.phase_bits)}
    return names | {
        bit: " ".join([kind, *map(to_kif, facts)]).strip() for bit, (kind, facts) in layout.features.items()
    }


def packed(learnt: Learnt, start: Batch, max_rows: int = MAX_ROWS) -> bytes:
    network, names, file = learnt.network, _bit_names(start), io.BytesIO()
    np.savez(
        file,
        format=FORMAT,
        version=VERSION,
        rules=start.sheet.digest,
        names=np.frombuffer("\n".join(names.values()).encode(errors="surrogatepass"), np.uint8),
        inputs=network.inputs[list(names)],
        bias=network.inputs[-1],
        outputs=network.outputs,
        goal_range=[network.floor, network.ceiling],
        gains=np.array(learnt.trial.gains, np.float64),
        rave_gains=np.array(learnt.rave_trial.gains, np.float64),
        positions=learnt.positions,
        seconds=learnt.seconds,
        playout_share=learnt.playout_share,
        **(blueprint_arrays(learnt.blueprint, start, max_rows) if learnt.blueprint else {}),
    )
    return file.getvalue()


def read(path: Path, start: Batch, max_bytes: int = MAX_BYTES) -> Learnt:
    """Raises RecordError."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > max_bytes:
                raise ValueError(f"it is larger than the limit of {max_bytes >> 20} MB")
        with np.load(path, allow_pickle=False) as stored:
            if (stored["format"].item(), stored["version"].item()) != (FORMAT, VERSION):
                raise ValueError("its format or version is unknown here; upgrade ggp-agent")
            if stored["rules"].item() != start.sheet.digest:
                raise ValueError("it was learnt from other rules")
            fresh, (floor, ceiling) = new_network(start.engine, start.rng), stored["goal_range"].tolist()
            names = stored["names"].tobytes().decode(errors="surrogatepass").split("\n")
            weights = dict(zip(names, stored["inputs"], strict=True))
            for bit, name in _bit_names(start).items():
                fresh.inputs[bit] = weights.get(name, 0)
            fresh.inputs[-1], outputs = stored["bias"], aligned(stored["outputs"].reshape(fresh.outputs.shape))
            if not 0 <= (share := float(stored.get("playout_share", 0))) <= 1:
                raise ValueError("its share of playouts is not between 0 and 1")
            if not (np.isfinite(fresh.inputs).all() and np.isfinite(outputs).all() and floor < ceiling):
                raise ValueError("some of its numbers are not finite")
            network = fresh._replace(outputs=outputs, floor=float(floor), ceiling=float(ceiling))
            trial, rave_trial = (
                Trial(list(map(float, gains))) for gains in (stored["gains"], stored.get("rave_gains", ()))
            )
            work = int(stored["positions"]), float(stored["seconds"])
            blueprint = read_blueprint(stored, start) if "blueprint" in stored else None
            return Learnt(network, trial, rave_trial, *work, share, blueprint)
    except Exception as error:  # numpy and zipfile promise no list of errors for a damaged file
        raise RecordError(printable(f"cannot use {path}: {excerpt(str(error) or type(error).__name__, 120)}")) from None


def recall(start: Batch, max_bytes: int = MAX_BYTES) -> Learnt | None:
    """The longest training that is stored for the game. A damaged file costs a warning."""
    found = []
    for path in (stored_path(start, is_trained=True), stored_path(start, is_trained=False)):
        try:
            found += [read(path, start, min(max_bytes, MAX_BYTES))] if os.path.exists(path) else []
        except RecordError as error:
            log.warning("%s; going on without it", error)
    return max(found, key=lambda learnt: (learnt.all_seconds, len(learnt.trial.gains)), default=None)


def keep(learnt: Learnt, start: Batch, *, is_trained: bool, max_rows: int = MAX_ROWS) -> Path:
    """Raises RecordError."""
    path = stored_path(start, is_trained=is_trained)
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        replace_file(path, packed(learnt, start, max_rows))
        if not is_trained:
            held = 0
            for number, other in enumerate(sorted(path.parent.glob("*.npz"), key=os.path.getmtime, reverse=True)):
                held += other.stat().st_size
                if number >= MAX_FROM_MATCHES or held > MAX_BYTES_FROM_MATCHES:
                    other.unlink(missing_ok=True)
    return path
