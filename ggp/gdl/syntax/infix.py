"""Reads GDL in its infix syntax, both HRF and the spelling of Prolog, and Stanford's current language."""

import re
from collections.abc import Iterator

from ggp.gdl.findings import Source
from ggp.gdl.sentences import Document
from ggp.gdl.syntax.infix_grammar import (
    DEFINITION,
    NO_ARITHMETIC,
    OPERATION,
    TRANSITION,
    has_full_stops,
    parse_infix,
    without_comments,
)
from ggp.gdl.syntax.kif import Group, Node, Word
from ggp.gdl.syntax.prefix import CONNECTIVES, SentenceReader, name_of
from ggp.gdl.syntax.stanford.builtins import BUILT_INS
from ggp.gdl.syntax.stanford.translation import translate
from ggp.gdl.terms import fold
from ggp.system.text import excerpt

_SENTENCE_START = re.compile(r"\s*(?:[a-z][\w-]*(?: ?\(|\s*(?::[-:]|<=|\.\s|\.?\s*$))|:-|[#{]|\d+\s*\{)")


def read_infix(source: Source, is_stanford: bool | None) -> Document:
    """With None, operations or a `legal` that names no role show that it is Stanford's language."""
    text, prose = _without_title(source, without_comments(source.text))
    nodes = parse_infix(source, text)
    _refuse_arithmetic(source, nodes)
    _settle_case(source, nodes)
    heads = [node.items[1] if isinstance(node, Group) and name_of(node) == "<=" else node for node in nodes]
    arities = {len(head.items) - 1 for head in heads if isinstance(head, Group) and name_of(head) == "legal"}
    if is_stanford is None:
        is_stanford = arities == {1} or any(name_of(head) == OPERATION for head in heads)
    for node in nodes:
        if isinstance(node, Group) and name_of(node) in ("<=", OPERATION) and len(node.items) > 3:
            raise source.error(
                node.items[2].offset, "this is both a body and a head; is a sentence cut short before it?"
            )
    if is_stanford:
        _as_stanford_reads(source, nodes)
        return translate(source, nodes, prose)
    defined, reader = set(map(name_of, heads)), SentenceReader()
    helpers: list[Node] = []
    plain = [_as_gdl(source, node, defined, helpers) for node in nodes]
    sentences = list(map(reader.read, plain + helpers))
    return Document(sentences, reader.spelling, reader.oddities, prose, BUILT_INS | _PROLOG_BUILT_INS)


_PROLOG_BUILT_INS = frozenset(("findall", "bagof", "setof", "forall", "between", "assert", "retract", "call", "once"))


def _without_title(source: Source, text: str) -> tuple[str, list[int]]:
    """Lines above the first that starts like a sentence are prose."""
    lines, prose = text.split("\n"), []
    for number, line in enumerate(lines):
        if _SENTENCE_START.match(line) and not line.startswith("# "):
            break
        if line.strip():
            prose.append(source.line_starts[number])
            lines[number] = " " * len(line)
    return "\n".join(lines), prose


def _words(node: Node) -> Iterator[Word]:
    waiting = [node]
    while waiting:
        if isinstance(item := waiting.pop(), Word):
            yield item
        else:
            waiting += reversed(item.items)


def _refuse_arithmetic(source: Source, nodes: list[Node]) -> None:
    """Its signs can be part of a name, so the grammar takes `X + 1` for three sentences and `X+1` for one variable."""
    is_prolog = has_full_stops(source.text)
    for node in nodes:
        if isinstance(node, Word) and re.fullmatch(r"is|mod|[-+*/]+\w*", node.text):
            raise source.error(node.offset, NO_ARITHMETIC)
        words = list(_words(node)) if is_prolog else []
        names = {word.text for word in words}
        for word in words:
            if (sum_ := re.match(r"(\?\w+)[-+*/][0-9A-Z]", word.text)) and sum_[1] in names:
                raise source.error(word.offset, NO_ARITHMETIC)


def _settle_case(source: Source, nodes: list[Node]) -> None:
    """Letter case counts in infix, and the rules are kept without it. Variables are told apart, and symbols refused."""
    symbols: dict[str, str] = {}
    for node in nodes:
        variables: dict[str, dict[str, int]] = {}
        for word in _words(node):
            if word.text.startswith("?"):
                spellings = variables.setdefault(fold(word.text), {})
                word.text += "'" * spellings.setdefault(word.text, len(spellings))
            elif (first := symbols.setdefault(fold(word.text), word.text)) != word.text:
                raise source.error(word.offset, f"'{word.text}' and '{first}' differ only in letter case; rename one")


def _as_stanford_reads(source: Source, nodes: list[Node]) -> None:
    """There a string keeps its quotes, `go()` is not `go`, and a sign starts only a whole number."""
    waiting, has_brackets = list(nodes), dict[str, bool]()
    while waiting:
        node = waiting.pop()
        word = node.items[0] if isinstance(node, Group) else node
        waiting += node.items[1:] if isinstance(node, Group) else []
        if not isinstance(word, Word):
            continue
        if source.text[word.offset] == '"' and source.text.startswith(word.text, word.offset + 1):
            word.text = f'"{word.text}"'
        if word.text[0] in "+-*" and not re.fullmatch(r"-[1-9]\d*", word.text):
            cause = "Stanford's player reads a sign only before a whole number"
            raise source.error(word.offset, f"'{excerpt(word.text)}' is not supported, since {cause}")
        is_bare = isinstance(node, Word) or len(node.items) == 1
        if is_bare and has_brackets.setdefault(word.text, node is not word) != (node is not word):
            raise source.error(word.offset, f"'{word.text}' and '{word.text}()' are not supported together; use one")


def _as_gdl(source: Source, node: Node, defined: set[str | None], helpers: list[Node]) -> Node:
    """As in Prolog: `true` holds, `same` tests equality, `not(a, b)` denies both together, and `not p(_)` every p."""
    if isinstance(node, Word):
        is_true = node.text == "true" and "true" not in defined
        return Group([Word("and", node.offset)], node.offset) if is_true else node
    name, (first, *operands), offset = name_of(node), node.items, node.offset
    if name in (OPERATION, TRANSITION, DEFINITION):
        raise source.error(offset, f"'{name.strip()}' belongs to Stanford's language, and these rules are read as GDL")
    if name == "same" and len(operands) == 2 and name not in defined:
        return Group([Word("not", offset), Group([Word("distinct", offset), *operands], offset)], offset)
    if name == "not" and len(operands) > 1:
        operands = [Group([Word("and", offset), *operands], offset)]
    if name in ("<=", "not", "and", "or"):
        operands = [_as_gdl(source, operand, defined, helpers) for operand in operands]
        names = {word.text: word for word in _words(node) if word.text.startswith("?")} if name == "not" else {}
        named = [word for text, word in names.items() if text != f"?_{word.offset}"]
        if len(named) < len(names) and name_of(operands[0]) not in CONNECTIVES:
            some = Group([Word(f"some {offset}", offset), Word("of", offset), *named], offset)
            helpers.append(Group([Word("<=", offset), some, *operands], offset))
            operands = [some]
        return Group([first, *operands], offset)
    return node
