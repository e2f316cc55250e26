"""The KIF grammar: words and bracketed groups, each with its offset in the text."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeAlias

import pyparsing as pp

from ggp.errors import MoveError
from ggp.gdl.findings import InvalidRulesError, Source
from ggp.gdl.terms import Term, allow_deep_recursion, fold
from ggp.system.text import excerpt

MAX_DEPTH = 200
SHALLOW_DEPTH = 5
WORD = re.compile(r"[^\s()]+")
BRACKET = re.compile(r"[()]")
_TOKEN = re.compile(r"[()]|[^\s()]+")
_RULE_START = re.compile(r"\(\s*<=[\s(]")


@dataclass(slots=True)
class Word:
    text: str
    offset: int


@dataclass(slots=True)
class Group:
    items: list["Node"]
    offset: int


Node: TypeAlias = Word | Group


def _shallow_group(_text: str, offset: int, tokens: pp.ParseResults) -> Node:
    levels: list[list[Node]] = [[]]
    for token in _TOKEN.finditer(tokens[0]):
        if token[0] == "(":
            levels[-1].append(group := Group([], offset + token.start()))
            levels.append(group.items)
        elif token[0] == ")":
            levels.pop()
        else:
            levels[-1].append(Word(token[0], offset + token.start()))
    return levels[0][0]


def _grammar() -> pp.ParserElement:
    word = pp.Regex(WORD).set_parse_action(lambda _text, offset, tokens: Word(tokens[0], offset))
    # Most groups are shallow, and one match for each makes parsing several times as fast.
    pattern = r"\([^()]*+\)"
    for _ in range(SHALLOW_DEPTH - 1):
        pattern = rf"\((?:[^()]++|{pattern})*+\)"
    shallow = pp.Regex(pattern).set_parse_action(_shallow_group)
    node = pp.Forward()
    nested = pp.Literal("(") + pp.ZeroOrMore(node) + pp.Suppress(")")
    nested.set_parse_action(lambda _text, offset, tokens: Group(list(tokens)[1:], offset))
    node <<= shallow | word | nested
    document = pp.ZeroOrMore(node).parse_with_tabs()
    document.parse_string(
        "(" * 9 + "a" + ")" * 9 + "a"
    )  # pyparsing probes each action on first use, which is not thread-safe
    return document


_DOCUMENT = _grammar()


def without_comments(text: str) -> str:
    """Blanks comments and exotic spaces, keeping every offset."""
    return re.sub(r";[^\n]*|[^\S \n]|[\ufeff\u200b]", lambda match: " " * len(match[0]), text)


def check_brackets(source: Source, text: str, max_depth: int = MAX_DEPTH) -> None:
    """Runs before the grammar, which would overflow the stack and could only blame the end of the file."""
    opened: list[int] = []
    unclosed_rule = None
    for bracket in BRACKET.finditer(text):
        if bracket[0] == "(":
            if opened and unclosed_rule is None and _RULE_START.match(text, bracket.start()):
                unclosed_rule = opened[0]
            opened.append(bracket.start())
            if len(opened) > max_depth:
                raise source.error(bracket.start(), f"brackets nest deeper than the limit of {max_depth}")
        elif opened:
            opened.pop()
        else:
            raise source.error(bracket.start(), "unbalanced brackets: this ')' closes nothing")
    if opened:
        offset = opened[0] if unclosed_rule is None else unclosed_rule
        raise source.error(offset, "unbalanced brackets: this '(' is never closed")


def parse(source: Source, text: str, max_depth: int = MAX_DEPTH) -> list[Node]:
    """Parses `text`, which is the source with everything but KIF blanked."""
    check_brackets(source, text, max_depth)
    allow_deep_recursion()
    return list(_DOCUMENT.parse_string(text, parse_all=True))


def _plain_term(node: Node) -> Term:
    if isinstance(node, Word):
        return fold(node.text)
    if not node.items or not isinstance(node.items[0], Word):
        raise MoveError("a bracket must open with a name")
    parts = tuple([_plain_term(item) for item in node.items])
    return parts if len(parts) > 1 else parts[0]


@lru_cache(maxsize=1 << 15)
def parse_term(text: str) -> Term:
    """One term, such as a move or a percept. Raises MoveError for anything else."""
    try:
        nodes = parse(Source("term", text), without_comments(text), max_depth=5 * MAX_DEPTH)
        if len(nodes) != 1:
            raise MoveError(f"it holds {len(nodes)} terms")
        return _plain_term(nodes[0])
    except InvalidRulesError as error:
        reason = error.findings[0].message
    except MoveError as error:
        reason = str(error)
    raise MoveError(f"'{excerpt(text)}' is not a KIF term: {reason}")
