"""Puts the page together as one document, which can make no outside request."""

import base64
import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from string import Template
from typing import Any

from ggp.game import Game
from ggp.records.files import Record
from ggp.web.timeline import Timeline

STATIC = Path(__file__).with_name("static")
SCRIPTS = ("dom.js", "hints.js", "state.js", "charts.js", "moves.js", "app.js")
SIGNATURE = '<meta name="generator" content="ggp-agent">'


def _allowance(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def document(matches: list[dict[str, Any]] | None) -> str:
    """Without matches, the page asks its server for them."""
    style, *scripts = ((STATIC / name).read_text(encoding="utf-8") for name in ("style.css", *SCRIPTS))
    script = '"use strict";\n' + "\n".join(scripts)
    policy = f"default-src 'none'; script-src {_allowance(script)}; style-src {_allowance(style)}; img-src data:"
    return Template((STATIC / "page.html").read_text(encoding="utf-8")).substitute(
        policy=policy + ("; connect-src 'self'" if matches is None else ""),
        style=style,
        script=script,
        data=json.dumps(matches).replace("<", "\\u003c"),
    )


def export(matches: Sequence[tuple[Game, Record]]) -> str:
    timelines = []
    for game, record in matches:
        timeline = Timeline(game)
        for entry in record.entries():
            timeline.observe(entry)
        timelines.append(timeline.told_to(None))
    return document(timelines)
