"""Keeps what was learnt of a game, as plain arrays in the user's data folder. See docs/records.md."""

import contextlib
import io
import logging
import os
import time
import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from agent.hidden.blueprint.table import ROWS, pruned
from agent.learning.arena import Trial
from agent.learning.hidden.stored import pupil_arrays, read_pupil
from agent.learning.learnt import Contender, Learnt
from agent.learning.network import Network
from agent.learning.stored_blueprints import blueprint_arrays, read_blueprint
from agent.learning.stored_networks import network_arrays, read_network
from ggp.batch import Batch
from ggp.errors import RecordError
from ggp.gdl.sheet import Sheet
from ggp.kernels.arrays import Array
from ggp.system.files import data_folder, replace_file, writing
from ggp.system.locks import locked
from ggp.system.text import excerpt, printable

log = logging.getLogger("ggp")
FORMAT, VERSION = "ggp-learnt", 5
MAX_BYTES = 256 << 20
MAX_ROWS = 4_000_000  # of a blueprint
# A manager that scrambles its rules makes a new game of every match.
MAX_FROM_MATCHES, MAX_BYTES_FROM_MATCHES = 500, 1 << 30
LOCK_SECONDS = 60.0
TRIALS = {"network": "gains", "rave": "rave_gains", "mix": "mix_gains"}  # by challenger, the name of its array


def stored_path(start: Batch, *, is_trained: bool) -> Path:
    """What matches learnt by the way is kept apart, since only that may be dropped."""
    return data_folder() / ("trained" if is_trained else "from-matches") / f"{start.sheet.digest[:40]}.npz"


def packed(learnt: Learnt, start: Batch) -> bytes:
    champion, file = learnt.champion, io.BytesIO()
    arrays: dict[str, Any] = {array: np.array(learnt.trials[name].gains, np.float64) for name, array in TRIALS.items()}
    for prefix, network in (("", learnt.candidate), ("champion_", champion.network)):
        if network is not None:
            arrays |= network_arrays(network, prefix, start)
    if learnt.pupil is not None:
        arrays |= pupil_arrays(learnt.pupil, start)
    np.savez(
        file,
        format=FORMAT,
        version=VERSION,
        rules=start.sheet.digest,
        positions=learnt.positions,
        seconds=learnt.seconds,
        champion=[champion.positions, champion.wins, champion.uses_rave, champion.mix],
        champion_gains=np.array(learnt.record.gains, np.float64),
        **arrays | (blueprint_arrays(learnt.blueprint, start) if learnt.blueprint.matches else {}),
    )
    return file.getvalue()


@contextlib.contextmanager
def opened(path: Path, sheet: Sheet, max_bytes: int = MAX_BYTES) -> Iterator[Mapping[str, Array]]:
    """Raises RecordError, also for what goes wrong in reading its arrays."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > max_bytes:
                raise ValueError(f"it is larger than the limit of {max_bytes >> 20} MB")
            if archive.testzip():  # numpy may stop short of an array's end, where its checksum is read
                raise zipfile.BadZipFile
        with np.load(path, allow_pickle=False) as stored:
            if stored["format"].item() != FORMAT or stored["version"].item() not in range(1, VERSION + 1):
                raise ValueError("its format or version is unknown here; upgrade ggp-agent")
            if stored["rules"].item() != sheet.digest:
                raise ValueError("it was learnt from other rules")
            yield stored
    except Exception as error:  # numpy and zipfile promise no list of errors for a damaged file
        cause = "it is no file of `ggp train`, or it is damaged" if isinstance(error, zipfile.BadZipFile) else None
        cause = cause or getattr(error, "strerror", None) or excerpt(str(error) or type(error).__name__, 120)
        raise RecordError(printable(f"cannot use {path}: {cause}")) from None


def read(path: Path, start: Batch, max_bytes: int = MAX_BYTES) -> Learnt:
    """Raises RecordError."""
    with opened(path, start.sheet, max_bytes) as stored:
        learnt = Learnt(read_network(stored, "", start), int(stored["positions"]), float(stored["seconds"]))
        learnt.trials.update({name: Trial(list(map(float, stored.get(key, ())))) for name, key in TRIALS.items()})
        if stored["version"] == 1:
            _crown_as_version_1(learnt, read_network(stored, "", start), float(stored.get("playout_share", 0)))
        else:
            positions, wins, uses_rave, mix = stored["champion"].tolist()
            network = read_network(stored, "champion_", start) if positions else None
            learnt.champion = Contender(int(positions), int(wins), bool(uses_rave), float(mix), network)
            learnt.record = Trial(list(map(float, stored["champion_gains"])))
        if not 0 <= learnt.champion.mix <= 1:
            raise ValueError("its share of playouts is not between 0 and 1")
        learnt.pupil = read_pupil(stored, start) if "pupil" in stored else None
        return replace(learnt, blueprint=read_blueprint(stored, start)) if "blueprint" in stored else learnt


def _crown_as_version_1(learnt: Learnt, network: Network, mix: float) -> None:
    """That version had one network, and played what had gained by 1.3 standard errors. It still plays."""
    trial, rave = learnt.trials["network"], learnt.trials["rave"]
    if len(trial.gains) > 1 and trial.gain > 1.3 * trial.standard_error:
        learnt.crown(Contender(max(learnt.positions, 1), 1, False, mix, network), trial)
    elif len(rave.gains) > 1 and rave.gain > 1.3 * rave.standard_error and rave.gain >= 20:
        learnt.champion, learnt.record = Contender(0, 1, uses_rave=True), rave


def recall(start: Batch, max_bytes: int = MAX_BYTES) -> Learnt | None:
    """The best of what is stored for the game. A damaged file costs a warning."""
    found = None
    for path in filter(os.path.exists, (stored_path(start, is_trained=True), stored_path(start, is_trained=False))):
        try:
            learnt = read(path, start, min(max_bytes, MAX_BYTES))
            found = found.merged(learnt) if found else learnt
        except RecordError as error:
            log.warning("%s; going on without it", error)
    return found


def keep(learnt: Learnt, start: Batch, *, is_trained: bool, max_rows: int = MAX_ROWS) -> Learnt:
    """Merges it with what the file holds by now, and returns the result. Raises RecordError."""
    path = stored_path(start, is_trained=is_trained)
    if learnt.blueprint.table.used[ROWS] > max_rows:
        learnt = replace(learnt, blueprint=replace(learnt.blueprint, table=pruned(learnt.blueprint.table, max_rows)))
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with locked(path, LOCK_SECONDS):
            try:
                learnt = read(path, start).merged(learnt) if path.exists() else learnt
            except RecordError as error:
                if is_trained:  # it may be hours of work in a later format, so it is not written over
                    aside = path.rename(path.with_suffix(f".{time.time_ns()}.unread"))
                    log.warning("%s; it is now %s", error, printable(aside.name))
            replace_file(path, packed(learnt, start))
    if not is_trained:
        _drop_oldest(path.parent)
    return learnt


def _drop_oldest(folder: Path) -> None:
    held = 0
    with contextlib.suppress(OSError):  # another match may be doing the same
        for number, path in enumerate(sorted(folder.glob("*.npz"), key=os.path.getmtime, reverse=True)):
            if (held := held + path.stat().st_size) > MAX_BYTES_FROM_MATCHES or number >= MAX_FROM_MATCHES:
                path.unlink()
