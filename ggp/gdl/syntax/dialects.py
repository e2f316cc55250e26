"""Tells which syntax rules are in, and reads them."""

import re

from ggp.errors import UsageError
from ggp.gdl.findings import Source
from ggp.gdl.sentences import Document
from ggp.gdl.syntax.prefix import read_prefix

SYNTAXES = ("kif", "infix", "stanford")
_DECLARED = re.compile(rf"^[;%]+ *syntax: *({'|'.join(SYNTAXES)}) *$", re.MULTILINE | re.IGNORECASE)
_KIF = re.compile(r"\(\s*+(?:role\s++[^\s,)]|<=\s)", re.IGNORECASE)
_INFIX = re.compile(r"\w\([\w\s'\"\[]|:-|::")


def with_syntax(text: str, syntax: str | None) -> str:
    """Declares the syntax in a last line, so that it stays with the rules in records and in other processes."""
    if syntax is None:
        return text
    if syntax not in SYNTAXES:
        raise UsageError(f"unknown syntax {syntax!r}; choose one of {', '.join(SYNTAXES)}")
    return f"{text}\n{';' if syntax == 'kif' else '%'} syntax: {syntax}\n"


def read_document(source: Source) -> Document:
    syntax = "".join(_DECLARED.findall(source.text)[-1:]).lower()
    code = "" if syntax else re.sub(r"[;%].*|(?<!\S)(?://.*|/\*(?s:.*?)(?:\*/|\Z))", "", source.text)
    if syntax == "kif" or (not syntax and (_KIF.search(code) or not _INFIX.search(code))):
        return read_prefix(source)
    from ggp.gdl.syntax.infix import read_infix  # most rules are KIF, and building its grammar takes a while

    return read_infix(source, syntax == "stanford" if syntax else None)
