"""The player page for Stanford's Gamemaster. Its file keeps the secret, so that an uploaded copy goes on working."""

import contextlib
import json
import re
import secrets
from pathlib import Path
from string import Template

from ggp.system.outputs import OutputFile
from ggp.web.page import STATIC

MAX_BYTES = 1 << 20


def bridge_document(**setup: str) -> str:
    """With no secret, it is the relay's."""
    page, script = ((STATIC / f"bridge.{kind}").read_text(encoding="utf-8") for kind in ("html", "js"))
    return Template(page).substitute(script=script, data=json.dumps(setup).replace("<", "\\u003c"))


class BridgePage:
    """Raises RecordError rather than write over any other file."""

    def __init__(self, path: Path, name: str) -> None:
        self._path, self._name, self._before = path, name, b""
        with contextlib.suppress(OSError):
            self._before = path.read_bytes() if path.is_file() and path.stat().st_size < MAX_BYTES else b""
        found = re.search(rb'"secret": "([0-9a-f]{48})"', self._before)
        self.secret = found[1].decode() if found else secrets.token_hex(24)

    def write(self, host: str, port: int) -> None:
        server = f"http://{'[::1]' if ':' in host else '127.0.0.1'}:{port}"
        if (data := bridge_document(server=server, secret=self.secret, name=self._name).encode()) != self._before:
            OutputFile(self._path, "bridge").write(data, is_private=True)
