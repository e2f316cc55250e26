"""Slips that show in how the rules are written: names that are nearly others, repeats, and tables with a flaw."""

import difflib
import re
from collections import Counter
from collections.abc import Iterator

from ggp.checker.slips.slip import Rank, Slip, shown
from ggp.gdl import rules as gdl
from ggp.gdl.rules import Literal, Rule
from ggp.gdl.sentences import Sentence, literals
from ggp.gdl.sheet import Sheet
from ggp.gdl.strict import HINTS
from ggp.gdl.terms import Signature, Term, arguments, is_variable, signature, symbol_paths

MAX_COMPARED = 200  # rare words; each is set beside all the others


def writing_slips(sheet: Sheet) -> Iterator[Slip]:
    played = {rule.offset for rule in sheet.rules}
    sentences = [sentence for sentence in sheet.sentences if sentence.offset in played]
    yield from (slip for sentence in sentences for slip in _lone_twins(sheet, sentence))
    yield from _rare_words(sheet)
    yield from _stray_sentences(sheet, played)
    yield from _repeats(sheet, sentences)
    yield from _unread_state(sheet)
    yield from _tables(sheet)


def _is_typo_of(word: str, other: str) -> bool:
    """Names that are numbered, or that differ in one letter of a few, are usually meant to."""
    if re.sub(r"\d", "", word) == re.sub(r"\d", "", other):
        return False
    is_doubled = len(other) > 1 and re.sub(r"(.)\1", r"\1", word) == other
    close = min(len(word), len(other)) > 4 and difflib.SequenceMatcher(None, word, other).ratio() >= 0.8
    return is_doubled or (close and abs(len(word) - len(other)) <= 1)


def _is_near(word: str, other: str) -> bool:
    """For a word that is suspect already, so that a short one counts too if a letter is added, lost or out of order."""
    short, long = sorted((word, other), key=len)
    is_cut = len(short) > 1 and any(long[:place] + long[place + 1 :] == short for place in range(len(long)))
    is_jumbled = len(short) > 2 and word != other and sorted(word) == sorted(other)
    return _is_typo_of(word, other) or ((is_cut or is_jumbled) and not re.search(r"\d", word + other))


def _are_siblings(name: str, other: str, counts: Counter[str]) -> bool:
    """Authors name unused variables alike, as ?anyX and ?anyY, and tell others apart by a letter in front."""
    if counts[other] == 1:
        return len(name) == len(other) and {*name} ^ {*other} <= {*"qxyz"}
    return name[1:] == other[2:] or name[2:] == other[1:]


def _lone_twins(sheet: Sheet, sentence: Sentence) -> Iterator[Slip]:
    atoms = [sentence.head or "head", *(literal.atom for literal in literals(sentence.body))]
    counts = Counter(word for atom in atoms for _, word in symbol_paths(atom) if is_variable(word))
    for name in (name for name, count in counts.items() if count == 1 and len(counts) < 100):
        twins = (other for other in counts if _is_typo_of(name, other) and not _are_siblings(name, other, counts))
        if twin := next(twins, None):
            message = f"{sheet.text(name)} is used only once in this rule; did you mean {sheet.text(twin)}?"
            yield Slip(sentence.variable_offsets.get(name, sentence.offset), message, Rank.LIKELY)


def _rare_words(sheet: Sheet) -> Iterator[Slip]:
    places: dict[str, set[int]] = {}
    variables_at = {}
    for sentence in sheet.sentences:
        for literal in (Literal(sentence.head or "head", True, sentence.offset), *literals(sentence.body)):
            variables_at[literal.offset] = sentence.variable_offsets
            for path, word in symbol_paths(literal.atom):
                if path and path[-1] and not is_variable(word):
                    places.setdefault(word, set()).add(literal.offset)
    common = [word for word, offsets in places.items() if len(offsets) > 1][: 10 * MAX_COMPARED]
    for word in [word for word, offsets in places.items() if len(offsets) == 1 and len(word) < 40][:MAX_COMPARED]:
        if f"?{word}" in variables_at.get(min(places[word]), ()):
            yield Slip(
                min(places[word]),
                f"'{sheet.text(word)}' is written only here; did you mean '?{sheet.text(word)}'?",
                Rank.LIKELY,
            )
        elif twin := next((other for other in common if word[0] == other[0] and _is_typo_of(word, other)), None):
            message = f"'{sheet.text(word)}' is written only here; did you mean '{sheet.text(twin)}'?"
            yield Slip(min(places[word]), message, Rank.POSSIBLE)


def _stray_sentences(sheet: Sheet, played: set[int]) -> Iterator[Slip]:
    """One sentence that nothing uses, whose name is nearly that of a relation which is used."""
    used = {rule.relation for rule in sheet.rules}
    others = [sentence for sentence in sheet.sentences if sentence.offset not in played and sentence.head is not None]
    counts = Counter(signature(sentence.head or "") for sentence in others)
    read = {literal.relation for sentence in others for literal in literals(sentence.body)}
    for sentence in others[:MAX_COMPARED]:
        name, arity = relation = signature(sentence.head or "")
        twins = (other for other, own in sorted(used) if own == arity and _is_near(name, other))
        if counts[relation] == 1 and relation not in read | used | set(HINTS) and (twin := next(twins, None)):
            message = f"nothing uses '{sheet.text(name)}'; did you mean '{sheet.text(twin)}'?"
            yield Slip(sentence.offset, message, Rank.LIKELY)


def _repeats(sheet: Sheet, sentences: list[Sentence]) -> Iterator[Slip]:
    """A repeat does no harm, but often stands where something else was meant."""
    seen: dict[object, int] = {}
    for sentence in sentences:
        assert sentence.head is not None
        plain = [(own.atom, own.positive) for own in sentence.body if isinstance(own, Literal)]
        if (
            len(plain) == len(sentence.body)
            and seen.setdefault((sentence.head, *plain), sentence.offset) != sentence.offset
        ):
            line = sheet.source.line_of(seen[sentence.head, *plain])
            yield Slip(
                sentence.offset, f"this repeats what line {line} says of {shown(sheet, sentence.head)}", Rank.POSSIBLE
            )
        for (atom, _), count in Counter(plain).items():
            if count > 1:
                yield Slip(sentence.offset, f"this rule has the condition {shown(sheet, atom)} twice", Rank.POSSIBLE)
        if (sentence.head, True) in plain:
            yield Slip(sentence.offset, "this rule needs its own head, so it adds nothing")


def _unread_state(sheet: Sheet) -> Iterator[Slip]:
    """Facts that only describe a position, such as marks for a display, are common. So only some makers count."""
    read = [literal.atom[1] for rule in sheet.rules for literal in rule.body if literal.relation == gdl.TRUE]
    shapes = set(map(signature, read))
    for rule in () if any(map(is_variable, read)) else sheet.rules:
        if (
            rule.relation in (gdl.INIT, gdl.NEXT)
            and not is_variable(fact := rule.head[1])
            and signature(fact) not in shapes
        ):
            shapes.add(signature(fact))
            yield Slip(rule.offset, f"no rule reads {shown(sheet, fact)}, so it has no effect on play", Rank.POSSIBLE)


def _numbers(row: tuple[Term, ...]) -> tuple[int, int] | None:
    found = re.fullmatch(r"(-?[0-9]{1,9}) (-?[0-9]{1,9})", f"{row[0]} {row[1]}")
    return (int(found[1]), int(found[2])) if found else None


def successor_pairs(rules: list[Rule]) -> list[tuple[int, int]] | None:
    """The rows of a table of two numbers, if most count up or down by one."""
    rows = [arguments(rule.head) for rule in rules if not rule.body]
    if len(rows) < max(2, len(rules)) or any(len(row) != 2 for row in rows):
        return None
    pairs = [pair for row in rows if (pair := _numbers(row))]
    steps = Counter(b - a for a, b in pairs)
    return pairs if len(pairs) >= len(rows) - 1 and max(steps[1], steps[-1]) >= max(2, len(rows) - 1) else None


def successor_tables(relations: dict[Signature, list[Rule]]) -> dict[Signature, list[tuple[int, int]]]:
    return {relation: pairs for relation, rules in relations.items() if (pairs := successor_pairs(rules))}


def _tables(sheet: Sheet) -> Iterator[Slip]:
    relations = gdl.by_relation(sheet.rules)
    for relation, pairs in successor_tables(relations).items():
        [(step, _)], ends = (
            Counter(b - a for a, b in pairs).most_common(1),
            (min(map(min, pairs)), max(map(max, pairs))),
        )
        for rule in relations[relation]:
            pair = _numbers(arguments(rule.head))
            # A table may wrap around, or stay at its end.
            fits = pair is not None and (pair[1] - pair[0] in (step, 0) or set(pair) == set(ends))
            if len(relations[relation]) > 3 and not fits:
                yield Slip(
                    rule.offset, f"{shown(sheet, rule.head)} breaks a table that otherwise counts by one", Rank.POSSIBLE
                )
