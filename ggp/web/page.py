"""Puts the page together as one document, which can make no outside request."""

import base64
import hashlib
import json
import re
from collections.abc import Iterable
from pathlib import Path
from string import Template
from typing import Any

from ggp.system.graphs import components
from ggp.web.timeline import Timeline

STATIC = Path(__file__).with_name("static")
_IMPORT = re.compile(r'^import [^;]* from "(.+)";\n', re.MULTILINE)


def _allowance(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def _script(entry: str) -> str:
    """A module and all that it imports, as one. Names at the top level must therefore differ between modules."""

    def imports(path: Path) -> list[Path]:
        return [(path.parent / name).resolve() for name in _IMPORT.findall(path.read_text(encoding="utf-8"))]

    paths = (path for group in components([(STATIC / entry).resolve()], imports) for path in group)
    texts = (_IMPORT.sub("", path.read_text(encoding="utf-8")) for path in paths)
    return re.sub("^export ", "", "\n".join(texts), flags=re.MULTILINE)


def document(name: str, matches: list[dict[str, Any]] | None = None) -> str:
    """The page `match` or `lobby`. Without matches, it asks its server for what it shows."""
    style = "".join((STATIC / sheet).read_text(encoding="utf-8") for sheet in ("style.css", "board.css"))
    script = _script(f"{name}.js")
    policy = f"default-src 'none'; script-src {_allowance(script)}; style-src {_allowance(style)}; img-src data:"
    return Template((STATIC / "page.html").read_text(encoding="utf-8")).substitute(
        policy=policy + "; base-uri 'none'; form-action 'none'" + ("; connect-src 'self'" if matches is None else ""),
        style=style,
        body=(STATIC / f"{name}.html").read_text(encoding="utf-8"),
        script=script,
        data=json.dumps(matches).replace("<", "\\u003c"),
    )


def export(timelines: Iterable[Timeline]) -> str:
    """One file that needs no server, with the whole of each match and every role's view."""
    matches = []
    for timeline in timelines:
        viewers = timeline.players if timeline.is_hidden else []
        for role in viewers:
            timeline.learn(role)
        matches.append(timeline.told_to(None, viewers) | {"rules": timeline.start.rules})
    return document("match", matches)
