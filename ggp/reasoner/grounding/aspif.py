"""Reads clingo's output. See "How to build your own ASP-based system?!" by Kaminski and others for the format."""

import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from ggp.errors import CircuitError
from ggp.gdl import rules as gdl
from ggp.gdl.terms import Signature, Term
from ggp.kernels.arrays import Array, stable_order
from ggp.reasoner.grounding.program import ALWAYS, GroundProgram

_SHOWN = re.compile(rb"\n4 \d+ (\w+)(\S*) [01] ?(\d*)")  # the name, the arguments, and the atom unless it is a fact
_LINE_END = np.iinfo(np.int32).max
# A rule is "1", 1 for a choice and else 0, "1", its head, "0", the length of its body, and the body.
_IS_CHOICE, _HEAD, _LENGTH, _BODY = 1, 3, 5, 6


def read_aspif(path: Path, symbols: list[str], shown: Iterable[Signature]) -> GroundProgram:
    """Symbol n is called `sn` there. Guards, which are the chosen atoms that are not shown, are left out."""
    text = path.read_bytes()
    if not text[-8:].rstrip().endswith(b"\n0"):  # else a full disk would give a circuit for a part of the rules
        raise CircuitError("the ground program is cut short: it lacks its closing line")
    atoms = _shown_atoms(_SHOWN.findall(text), symbols, shown)
    text = _SHOWN.sub(b"", memoryview(text)[text.index(b"\n") :]).replace(b"\n", b" %d " % _LINE_END)
    numbers = np.fromstring(text, np.int32, sep=" ")
    lines = np.flatnonzero(numbers[:-1] == _LINE_END) + 1
    lines = lines[numbers[lines] == 1]
    heads, lengths, is_choice = (
        numbers[lines + _HEAD] + ALWAYS,
        numbers[lines + _LENGTH],
        numbers[lines + _IS_CHOICE] > 0,
    )
    kept = np.flatnonzero(~is_choice)
    kept = kept[stable_order(heads[kept])]
    literals = numbers[_ranges(lines[kept] + _BODY, lengths[kept])]
    literals += ALWAYS * np.sign(literals)
    named = [atom for own in atoms.values() for atom in own.values()]
    size = int(max(ALWAYS, heads.max(initial=0), np.abs(literals).max(initial=0), *named)) + 1
    is_guard, is_fact = np.zeros((2, size), np.bool_)
    is_guard[heads[is_choice]] = True
    is_guard[[*atoms[gdl.TRUE].values(), *atoms[gdl.DOES].values()]] = False
    owners, is_read = np.arange(len(kept)).repeat(lengths[kept]), ~is_guard[np.abs(literals)]
    heads, lengths = heads[kept], np.bincount(owners[is_read], minlength=len(kept))
    is_fact[heads[lengths == 0]] = True
    is_kept = ~is_fact[heads] | (lengths == 0)
    heads, lengths = (np.insert(array[is_kept], 0, first) for array, first in ((heads, ALWAYS), (lengths, 0)))
    return GroundProgram(size, heads, lengths, literals[is_read & is_kept[owners]], atoms)


def _ranges(starts: Array, lengths: Array) -> Array:
    return np.asarray(np.arange(lengths.sum()) + (starts + lengths - np.cumsum(lengths)).repeat(lengths))


def _shown_atoms(
    found: list[tuple[bytes, bytes, bytes]], symbols: list[str], shown: Iterable[Signature]
) -> dict[Signature, dict[tuple[Term, ...], int]]:
    names = {b"s%d" % number: symbol for number, symbol in enumerate(symbols)}
    decoded = {text: _decode(text, names) for text in dict.fromkeys([text for _, text, _ in found])}
    atoms: dict[Signature, dict[tuple[Term, ...], int]] = {relation: {} for relation in shown}
    for name, text, atom in found:
        parts = decoded[text]
        atoms[names[name], len(parts)][parts] = int(atom or 0) + ALWAYS
    return atoms


def _decode(text: bytes, names: dict[bytes, str]) -> tuple[Term, ...]:
    """The terms in a pair of brackets, if there is one."""
    stack: list[list[Term]] = []
    parts: list[Term] = []
    for token in text[1:-1].replace(b"(", b",(,").replace(b")", b",)").split(b",") if text else ():
        if token == b"(":
            stack.append(parts)
            parts = [parts.pop()]
        elif token == b")":
            finished, parts = tuple(parts), stack.pop()
            parts.append(finished)
        else:
            parts.append(names[token])
    return tuple(parts)
