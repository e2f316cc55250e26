"""Which moves a person's text stands for. It never stands for a move that it does not spell."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from ggp.gdl.rules import LEGAL
from ggp.gdl.sheet import Sheet
from ggp.gdl.terms import Signature, Term
from ggp.system.graphs import reachable

_TOKEN = re.compile(r"[()]|[^\s(),]+")


class MoveWords(NamedTuple):
    """The words of all moves of a game. Whoever types one of them means it, even if no legal move has it now."""

    names: Collection[str]
    arguments: Collection[str]

    @classmethod
    def of(cls, sheet: Sheet) -> "MoveWords":
        vocabulary = sheet.vocabulary

        def inside(shape: Signature) -> set[Signature]:
            return {part for place in range(shape[1]) for part in vocabulary.at((shape, place))}

        moves = vocabulary.at((LEGAL, 1))
        arguments = reachable([part for move in moves for part in inside(move)], inside)
        return cls({name for name, _ in moves}, {word for word, _ in arguments})


def _tokens(text: str) -> list[str]:
    return _TOKEN.findall(text.casefold())


def words_of(text: str) -> list[str]:
    return [token for token in _tokens(text) if token not in ("(", ")")]


def _spellings(move: str, with_brackets: bool, with_name: bool) -> Iterator[list[str]]:
    tokens = _tokens(move) if with_brackets else words_of(move)
    inner = tokens[1:-1] if tokens[0] == "(" else tokens
    yield inner[1 - with_name :]
    yield ["(", *inner[1 - with_name :], ")"]


def spelt_moves(typed: str, legal: Sequence[str], known: MoveWords) -> list[str]:
    """The moves that the text spells out, with their name or by their arguments alone."""
    wanted, words = _tokens(typed), words_of(typed)
    if not words:
        return []
    with_name = words[0] in known.names
    if found := [move for move in legal if wanted in _spellings(move, wanted != words, with_name)]:
        return found
    # Arguments may be run together, as in 1122, but only if each is one character: 112 could be 1 12 or 11 2.
    moves = {move: words_of(move) for move in legal}
    if len(words) != 1 + with_name or words[-1] in known.arguments:
        return []
    if any(len(argument) > 1 for own in moves.values() for argument in own[1:]):
        return []
    return [move for move, own in moves.items() if own[1 - with_name :] == [*words[:-1], *words[-1]]]


def meant_moves(typed: str, legal: Sequence[str], known: MoveWords) -> list[str]:
    """The moves that the text spells out, or else those for each of whose words it has a beginning.

    A word of some move is never taken for the beginning of another, and nor is a number: 1 is not 10.
    """
    wanted = words_of(typed)

    def begins(part: str, word: str) -> bool:
        is_whole = part in known.names or part in known.arguments or any(map(str.isdigit, word))
        return part == word or (word.startswith(part) and not is_whole)

    def is_shortened(words: list[str]) -> bool:
        return len(words) == len(wanted) > 0 and words != wanted and all(map(begins, wanted, words))

    may_lack_name = bool(wanted) and wanted[0] not in known.names
    return spelt_moves(typed, legal, known) or [
        move for move in legal if is_shortened(words := words_of(move)) or (may_lack_name and is_shortened(words[1:]))
    ]


def attempted_move(typed: str, legal: Sequence[str], known: MoveWords) -> Term | None:
    """The move that a text tries to be, to say why it is not legal. With no name, it takes that of legal moves."""
    words = words_of(typed)
    if words and words[0] not in known.names:
        names = {own[0] for own in map(words_of, legal) if len(own) == len(words) + 1}
        words = [*names, *words] if len(names) == 1 else []
    return (tuple(words) if words[1:] else words[0]) if words else None


def similar_moves(typed: str, legal: Sequence[str]) -> list[str]:
    """The moves that have words which begin so, in that order. They are for a list to pick from."""
    wanted = words_of(typed)

    def has_in_order(move: str) -> bool:
        words = iter(words_of(move))
        return all(any(word.startswith(part) for word in words) for part in wanted)

    return list(filter(has_in_order, legal))
