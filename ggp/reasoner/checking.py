"""All findings on a rule sheet. The trial matches run in a child process, since one step can take for ever."""

import queue
from pathlib import Path
from typing import Any

from ggp.children import Child, Parent
from ggp.gdl.findings import Finding, InvalidRulesError
from ggp.gdl.sheet import Sheet
from ggp.gdl.terms import allow_deep_recursion
from ggp.reasoner.game import Reasoner, read_game
from ggp.reasoner.trials import Trials

GRACE_SECONDS = 10.0
MAX_BYTES = 2 << 30


def check(game: str | Path, seconds: float, seed: int) -> list[Finding]:
    """Raises RulesError only if the file cannot be read at all."""
    try:
        sheet = read_game(game)
        if sheet.suspect_negation is not None:
            Reasoner(sheet)
    except InvalidRulesError as error:
        return error.findings
    found = sheet.findings + (_trials(sheet, seconds, seed) if seconds else [])
    return sorted(found, key=lambda finding: (finding.line, finding.column))


def _trials(sheet: Sheet, seconds: float, seed: int) -> list[Finding]:
    results: queue.SimpleQueue[list[Finding] | None] = queue.SimpleQueue()
    child = Child("ggp.reasoner.checking", results.put)
    child.send((sheet, seconds, seed))
    try:
        for _ in range(int((seconds + GRACE_SECONDS) * 10)):
            try:
                found = results.get(timeout=0.1)
            except queue.Empty:
                if child.memory() < MAX_BYTES:
                    continue
                found = None
            if found is None:
                break
            return found
    finally:
        child.kill()
    message = "trial matches were given up, since one step takes too much time or memory; is a recursion unbounded?"
    return [sheet.source.finding(0, "warning", message)]


if __name__ == "__main__":
    allow_deep_recursion()
    inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
    parent = Parent(inbox.put)
    sheet, seconds, seed = inbox.get()
    parent.send(Trials(Reasoner(sheet), seed).run(seconds))
    parent.exit()
