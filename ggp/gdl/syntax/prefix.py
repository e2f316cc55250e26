"""Reads GDL in its prefix syntax, KIF, and skips the prose around it."""

import re

from ggp.gdl.findings import Source
from ggp.gdl.rules import Literal
from ggp.gdl.sentences import Condition, Disjunction, Document, Sentence, literals
from ggp.gdl.syntax import kif
from ggp.gdl.syntax.kif import Group, Node, Word
from ggp.gdl.terms import Term, fold, is_variable

CONNECTIVES = ("<=", "not", "or", "and", "distinct")
_COMMENT = re.compile(r";.*|(?:^|(?<=\))())[ \t]*+(?://|%).*|(?<![^\s()])#\|(?s:.*?)(?:\|#|\Z)", re.MULTILINE)
_FACT_THEN_RULES = re.compile(r"\s*[^\s()]+\s+\(\s*(<=|role\s|init\s)", re.IGNORECASE)


def read_prefix(source: Source) -> Document:
    """A bare word is a fact if the rules ask for it, as for every word on its line; else it is prose."""
    reader = SentenceReader()
    nodes, prose = _read_nodes(source, reader.oddities)
    if len(nodes) == 1 and isinstance(whole := nodes[0], Group) and whole.items and name_of(whole) is None:
        reader.oddities["the brackets around all the rules, as in a START message, are left out"] = whole.offset
        nodes = whole.items
    words = [node for node in nodes if isinstance(node, Word)]
    read = {node.offset: reader.read(node) for node in nodes if not isinstance(node, Word)}
    asked = {lit.atom for sentence in read.values() for lit in literals(sentence.body)}
    if not any(sentence.head == "terminal" for sentence in read.values()):
        asked.add("terminal")
    prose += [word.offset for word in words if fold(word.text) not in asked]
    prose_lines = {source.line_of(offset) for offset in prose}
    for word in words:
        if source.line_of(word.offset) not in prose_lines:
            read[word.offset] = reader.read(word)
    return Document([read[offset] for offset in sorted(read)], reader.spelling, reader.oddities, prose)


def _read_nodes(source: Source, oddities: dict[str, int]) -> tuple[list[kif.Node], list[int]]:
    """The top-level nodes, and the offsets of the lines that were skipped as prose.

    A line that starts outside all brackets with a word is prose. Its own brackets need not balance.
    Lines of bare words are kept, since they may be facts: the caller knows which names the rules use.
    """

    def blank(comment: re.Match[str]) -> str:
        text, is_foreign = comment[0], not comment[0].startswith(";")
        # After a bracket it might be a symbol, but then brackets that it closes would follow it.
        if is_foreign and not (comment[1] is not None and text.count(")") > text.count("(")):
            sign = re.sub(r"^(#\||//|%).*", r"\1", text.strip(), flags=re.DOTALL)
            oddities.setdefault(
                f"'{sign}' is read as the start of a comment, but other tools know only ';'", comment.start()
            )
            return re.sub(".", " ", text)
        return text

    lines = kif.without_comments(_COMMENT.sub(blank, source.text)).split("\n")
    prose = []
    open_brackets = 0
    for number, line in enumerate(lines):
        start = line.lstrip()
        if (
            open_brackets <= 0
            and start[:1] not in ("", "(", ")")
            and kif.BRACKET.search(line)
            and not _FACT_THEN_RULES.match(line)
        ):
            prose.append(source.line_starts[number] + len(line) - len(start))
            lines[number] = " " * len(line)
        else:
            open_brackets += line.count("(") - line.count(")")
    return kif.parse(source, "\n".join(lines)), prose


class SentenceReader:
    """Reads sentences one by one, noting each symbol's first spelling and the oddities it forgave."""

    def __init__(self) -> None:
        self.spelling: dict[str, str] = {}
        self.oddities: dict[str, int] = {}  # message to first offset
        self._sentence = Sentence(None, 0)

    def read(self, node: Node) -> Sentence:
        sentence = self._sentence = Sentence(None, node.offset)
        body: list[Node] = []
        if isinstance(node, Group) and name_of(node) == "<=":
            if len(node.items) == 1:
                self._fault(node, "this rule has no head")
                return sentence
            if len(node.items) == 2:
                self.oddities.setdefault("a rule with no body is read as a fact", node.offset)
            _, node, *body = node.items
        name = name_of(node)
        if name in CONNECTIVES:
            self._fault(node, f"'{name}' cannot be a fact or the head of a rule; check the brackets before it")
        elif name is None or is_variable(name):
            self._fault(node, "a fact or a head must start with the name of a relation")
        else:
            sentence.head = self._term(node)
        sentence.body = [condition for item in body for condition in self._conditions(item, True)]
        return sentence

    def term(self, node: Node) -> tuple[Term, list[tuple[int, str]]]:
        """A term on its own, and its faults."""
        self._sentence = Sentence(None, node.offset)
        return self._term(node), self._sentence.faults

    def _fault(self, node: Node, message: str) -> None:
        self._sentence.faults.append((node.offset, message))

    def _conditions(self, node: Node, positive: bool) -> list[Condition]:
        """The node as a conjunction, with negation pushed down to the atoms."""
        name = name_of(node)
        operands = node.items[1:] if isinstance(node, Group) else []
        if name is None or is_variable(name):
            self._fault(node, "a condition must start with the name of a relation")
        elif name == "<=":
            self._fault(node, "a rule inside a rule; a ')' is missing before it")
        elif name in CONNECTIVES and isinstance(node, Word):
            self._fault(node, f"'{name}' needs brackets around it and its arguments: ({name} ...)")
        elif name == "not" and len(operands) != 1:
            self._fault(node, f"'not' takes one condition, but has {len(operands)}")
        elif name == "distinct" and len(operands) != 2:
            self._fault(node, f"'distinct' takes two terms, but has {len(operands)}")
        elif name == "not":
            return self._conditions(operands[0], not positive)
        elif name in ("and", "or"):
            parts = [self._conditions(operand, positive) for operand in operands]
            if (name == "and") == positive or len(parts) == 1:
                return [condition for part in parts for condition in part]
            return [Disjunction(parts)]
        else:
            if name == "distinct" and not positive:
                self.oddities.setdefault("(not (distinct ...)) is read as a test of equality", node.offset)
            return [Literal(self._term(node), positive, node.offset)]
        return []

    def _term(self, node: Node) -> Term:
        if isinstance(node, Word):
            symbol = fold(node.text)
            first = self.spelling.setdefault(symbol, node.text)
            if is_variable(symbol):
                self._sentence.variable_offsets.setdefault(symbol, node.offset)
            elif first != node.text:
                self.oddities.setdefault(f"'{node.text}' and '{first}' are read as one symbol", node.offset)
            return symbol
        name = name_of(node)
        if name is None or (is_variable(name) and len(node.items) > 1):
            self._fault(node, "a bracket must open with a name, not with a variable, a bracket or nothing")
            return "()"
        if name == "<=" and len(node.items) > 1:
            self._fault(node, "a rule inside a term; a ')' is missing before it")
        parts = tuple([self._term(item) for item in node.items])
        if len(parts) > 1:
            return parts
        written = self.spelling[name]
        self.oddities.setdefault(f"({written}) is read as {written}", node.offset)
        return name


def name_of(node: Node) -> str | None:
    first = node if isinstance(node, Word) else node.items[0] if node.items else None
    return fold(first.text) if isinstance(first, Word) else None
