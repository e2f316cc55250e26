"""The infix grammar. It gives the same words and groups as KIF does, with each operator in front."""

import re
from collections.abc import Callable
from typing import cast

import pyparsing as pp

from ggp.gdl.findings import Source
from ggp.gdl.syntax.kif import MAX_DEPTH, Group, Node, Word, check_brackets
from ggp.gdl.syntax.prefix import name_of
from ggp.gdl.terms import allow_deep_recursion
from ggp.system.text import excerpt

# A space keeps these apart from every name that an author can write.
OPERATION, TRANSITION, DEFINITION = ":: ", "==> ", ":= "
NAME = r"(?:[\w*+/-]|\.(?=[\w*+/-]))++"  # a full stop at its end closes the sentence instead
QUOTED = r"""'[^'\s();?][^'\s();]*+'|"[^"\s();?][^"\s();]*+\""""
_WORD = rf"\??{NAME}|{QUOTED}"
_PROLOG_DIRECTIVE = r"^:- *(?:dynamic|discontiguous|multifile|module|use_module|style_check)\b[^.]{0,2000}+\."
_COMMENT = r"%.*|(?<!\S)//(?!\S*[,)]).*|^```.*|(?<![^\s.,)])/\*(?s:.*?)(?:\*/|\Z)"
_SKIPPED = re.compile(rf"({QUOTED})|{_COMMENT}|{_PROLOG_DIRECTIVE}|[^\S \n]|[\ufeff\u200b]", re.MULTILINE)
NO_ARITHMETIC = "the built-in arithmetic of Prolog is not supported; give the numbers as facts"
_FOREIGN = [
    (r"[{}]|#\w+|\.\.|:~|:(?![-:=])", "this is the syntax of an answer-set program, which is not GDL"),
    (r":-", "a rule with no head is a constraint of an answer-set program or a directive of Prolog, and not GDL"),
    (r"=:=|=\\=|=<|>=|[<>]", NO_ARITHMETIC),
    (r"!|->", "Prolog's cut and if-then-else are not supported, and nor is '!' for lists"),
    (r"[\"']", "a quoted symbol must close, and can hold no space, bracket or semicolon"),
]


def _word(text: str, offset: int) -> Word:
    """A name that starts with a capital or an underscore is a variable, and a lone underscore is a new one."""
    if text[0] in "'\"":
        return Word(text[1:-1], offset)
    if text == "_":
        return Word(f"?_{offset}", offset)
    return Word(f"?{text}" if text[0].isupper() or text[0] == "_" else text, offset)


def _group(operator: str, offset: int, *items: Node) -> Group:
    return Group([Word(operator, offset), *items], offset)


def _flat_atom(_text: str, offset: int, tokens: pp.ParseResults) -> Node:
    words: list[Node] = [_word(word[0], offset + word.start()) for word in re.finditer(_WORD, tokens[0])]
    return Group(words, offset)


def _joined(operator: str) -> Callable[[pp.ParseResults], Node]:
    return lambda parts: parts[0] if len(parts) == 1 else _group(operator, parts[0].offset, *parts)


def _list(text: str, offset: int, tokens: pp.ParseResults) -> Node:
    if len(tokens) > MAX_DEPTH:
        raise pp.ParseFatalException(text, offset, f"this list is longer than the limit of {MAX_DEPTH}")
    items, rest = list(tokens), cast(Node, Word("nil", offset))
    if items and name_of(items[-1]) == "or" and len(items[-1].items) == 3:  # [first | rest]
        _, items[-1], rest = items[-1].items
    for item in reversed(items):
        rest = _group("cons", item.offset, item, rest)
    return rest


def _comparison(tokens: pp.ParseResults) -> Node:
    if len(tokens) == 1:
        node: Node = tokens[0]
        return node
    left, sign, right = tokens
    different = _group("distinct", left.offset, left, right)
    return _group("same", left.offset, left, right) if sign in ("=", "==") else different


def _negation(_text: str, offset: int, tokens: pp.ParseResults) -> Node:
    *signs, node = tokens
    for _ in range(min(len(signs), 2 + len(signs) % 2)):
        node = _group("not", offset, node)
    negated: Node = node
    return negated


def _grammar() -> pp.ParserElement:
    opening, closing, comma = map(pp.Suppress, "(),")
    word = pp.Regex(_WORD).set_parse_action(lambda _text, offset, tokens: _word(tokens[0], offset))
    # Most atoms are flat, and one match for each makes parsing several times as fast.
    flat = pp.Regex(rf"(?:{_WORD}) *+\(\s*+(?:{_WORD})(?:\s*+,\s*+(?:{_WORD}))*+\s*+\)").set_parse_action(_flat_atom)
    argument, formula = pp.Forward(), pp.Forward()
    argument.set_name("a term")
    formula.set_name("a condition")
    arguments = pp.Opt(argument + pp.ZeroOrMore(comma - argument))
    compound = (word + pp.Suppress(pp.Regex(r" *\(").leave_whitespace())) - arguments - closing
    compound.set_parse_action(lambda parts: Group(list(parts), parts[0].offset))
    listed = (pp.Suppress("[") - arguments - pp.Suppress("]")).set_parse_action(_list)
    primary = (flat | compound | word | listed | opening - formula - closing).set_name("a name or a bracket")
    compared = (primary + pp.Opt(pp.Regex(r"\\==?|!=|==?(?![=>:<\\])") - primary)).set_parse_action(_comparison)
    sign = pp.Regex(r"~|\\\+|not\s+(?=[\w~\\])")
    unary = (pp.ZeroOrMore(sign) + compared).set_parse_action(_negation).set_name("a name or a bracket")

    def chain(operand: pp.ParserElement, signs: str, operator: str) -> pp.ParserElement:
        return (operand + pp.ZeroOrMore(pp.Suppress(pp.Regex(signs)) - operand)).set_parse_action(_joined(operator))

    argument <<= chain(chain(unary, "&", "and"), r"[|;]", "or")
    formula <<= chain(chain(chain(unary, "[&,]", "and"), r"[|;]", "or"), "==>", TRANSITION)
    rule = chain(chain(chain(formula, ":=", DEFINITION), r":-|<=", "<="), "::", OPERATION)
    document = pp.ZeroOrMore(rule + pp.Opt(pp.Suppress(pp.Regex(r"\.(?!\.)")))).parse_with_tabs()
    # pyparsing probes each action on first use, which is not thread-safe.
    document.parse_string("a(b(c), [d]) :- ~e(f) & (g = h | i)")
    return document


_DOCUMENT = _grammar()


def has_full_stops(text: str) -> bool:
    """Whether it is spelt as Prolog is."""
    return re.search(r"^[^%;\n]*\)\.[ \t]*(?:%|$)", text, re.MULTILINE) is not None


def without_comments(text: str) -> str:
    """Blanks comments and exotic spaces, keeping every offset.

    A line that starts with a semicolon is a comment too, unless it goes on with a sentence: one that a full stop will
    end, or one whose next condition follows the indented semicolon.
    """

    def blank(found: re.Match[str]) -> str:
        return found[1] or re.sub(r".", " ", found[0])

    has_stops = has_full_stops(text)
    lines, is_open = text.split("\n"), False
    for number, line in enumerate(lines):
        if line.lstrip().startswith(";") and not (is_open or re.match(r"\s+; *~?[a-z]\w*\(", line)):
            lines[number] = " " * len(line)
        elif has_stops and (code := line.partition("%")[0].strip()):
            is_open = not code.endswith(".")
    return _SKIPPED.sub(blank, "\n".join(lines))


def parse_infix(source: Source, text: str) -> list[Node]:
    """Parses `text`, which is the source with all but the sentences blanked."""
    check_brackets(source, text.translate(str.maketrans("[]", "()")).replace("<=", "  "))
    allow_deep_recursion()
    try:
        nodes: list[Node] = list(_DOCUMENT.parse_string(text, parse_all=True))
    except pp.ParseBaseException as error:
        offset = len(text) - len(text[error.loc :].lstrip())
        causes = (cause for pattern, cause in _FOREIGN if re.compile(pattern).match(text, offset))
        found = f"'{excerpt(text[offset : offset + 20].split()[0])}'" if offset < len(text) else "the end of the rules"
        expected = "a sentence" if error.msg.endswith("end of text") else error.msg.removeprefix("Expected ")
        message = error.msg if "limit" in error.msg else f"expected {expected}, but found {found}"
        raise source.error(min(offset, len(text.rstrip())), next(causes, message)) from None
    _check_depth(source, nodes)
    return nodes


def _check_depth(source: Source, nodes: list[Node]) -> None:
    """Lists and operators nest without brackets."""
    waiting = [(node, 1) for node in nodes]
    while waiting:
        node, depth = waiting.pop()
        if isinstance(node, Group):
            if depth > 2 * MAX_DEPTH:
                raise source.error(node.offset, f"lists and brackets nest deeper than the limit of {MAX_DEPTH}")
            waiting += ((item, depth + 1) for item in node.items)
