"""From rule text to a sheet, or to every error in it."""

from dataclasses import replace

from ggp.gdl import rules as gdl
from ggp.gdl.findings import Finding, InvalidRulesError, Source
from ggp.gdl.flatten import MAX_RULES_PER_SENTENCE, TooManyRulesError, always_bound, flatten, unbound_tests
from ggp.gdl.lint import Suggester, causes, lint
from ggp.gdl.rules import Literal, Rule
from ggp.gdl.sentences import MAX_CONDITIONS, Sentence, literals
from ggp.gdl.sheet import Sheet
from ggp.gdl.syntax.dialects import read_document
from ggp.gdl.syntax.reading import make_source
from ggp.gdl.terms import Signature, Term, arguments, is_variable, signature, to_kif, variables
from ggp.system.collecting import young_garbage_only
from ggp.system.graphs import reachable
from ggp.system.text import excerpt

MAX_ROLES = 100


def read_sheet(text: str, name: str = "<rules>") -> Sheet:
    """Raises InvalidRulesError, with all findings, if there is any error."""
    with young_garbage_only():
        return _Checker(make_source(text, name)).sheet()


class _Checker:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.document = read_document(source)
        self.names = Suggester(self.document.spelling)
        self.findings: list[Finding] = []

    def error(self, offset: int, message: str) -> None:
        self.findings.append(self.source.finding(offset, "error", message))

    def warn(self, offset: int, message: str, *, lint: bool) -> None:
        self.findings.append(self.source.finding(offset, "warning", message, lint=lint))

    def sheet(self) -> Sheet:
        sentences = self.document.sentences
        if prose := self.document.prose:
            lines = _line_ranges(set(map(self.source.line_of, prose)))
            self.warn(min(prose), f"skipped prose that is not GDL, on {lines}", lint=False)
        used = _used_relations(sentences)
        rules = []
        for sentence in sentences:
            matters = sentence.head is None or signature(sentence.head) in used
            self.check_sentence(sentence, matters)
            for offset, message in sentence.faults:
                if matters:
                    self.error(offset, message)
                else:
                    self.warn(offset, f"{message} (this rule does not affect play)", lint=True)
            if matters and not sentence.faults:
                rules += self.plain_rules(sentence)
        roles = self.roles(sentences)
        self.check_dependencies(rules)
        self.check_language(rules)
        for message, offset in self.document.warnings.items():
            self.warn(offset, message, lint=False)
        for message, offset in self.document.oddities.items():
            self.warn(offset, message, lint=True)
        likely = dict(causes(sentences, self.names))
        for offset, message in likely.items():
            self.findings.append(replace(self.source.finding(offset, "warning", message, lint=True), is_cause=True))
        for offset, message in lint(sentences, self.names) if sentences else ():
            if offset not in likely:
                self.warn(offset, message, lint=True)
        suspect = self.suspect_negation(rules)
        findings = sorted(set(self.findings), key=lambda own: (not own.is_cause, own.line, own.column, own.message))
        if any(finding.severity == "error" for finding in findings):
            raise InvalidRulesError(findings)
        chance = roles.index(gdl.CHANCE_ROLE) if gdl.CHANCE_ROLE in roles else None
        sound = [sentence for sentence in sentences if not sentence.faults]
        return Sheet(
            self.source,
            roles,
            rules,
            self.document.spelling,
            findings,
            sound,
            suspect,
            chance,
            None,
            self.document.is_translated,
            {name: own for name, own in self.document.computed.items() if (name, own.arity + 1) in used},
        )

    def check_sentence(self, sentence: Sentence, matters: bool) -> None:
        head = sentence.head
        if head is None or sentence.faults:
            return
        if signature(head) in (gdl.TRUE, gdl.DOES):
            message = f"'{head[0]}' cannot be a fact or the head of a rule; check the brackets before it"
            sentence.faults.append((sentence.offset, message))
            return
        if sum(1 for _ in literals(sentence.body)) > MAX_CONDITIONS:
            sentence.faults.append((sentence.offset, f"more conditions than the limit of {MAX_CONDITIONS}"))
            return
        if not sentence.variable_offsets:
            return
        bound = always_bound(sentence.body)
        if signature(head) in (gdl.LEGAL, gdl.GOAL, gdl.SEES) and is_variable(head[1]) and head[1] not in bound:
            message = f"{self.names.spell(head[1])} is unbound, so it is taken to range over the roles"
            self.warn(sentence.variable_offsets[head[1]], message, lint=not matters)
            sentence.body.append(Literal(("role", head[1]), True, sentence.offset))
            bound.add(head[1])
        unbound = [name for name in variables(head) if name not in bound] + unbound_tests(sentence.body, bound)
        for name in dict.fromkeys(unbound):
            message = (
                f"variable {self.names.spell(name)} is unbound in the rule for {self.show(head)}: "
                f"it must appear in a positive condition{self.names.hint(name, bound)}"
            )
            sentence.faults.append((sentence.variable_offsets[name], message))

    def show(self, term: Term) -> str:
        return excerpt(to_kif(term, self.document.spelling))

    def plain_rules(self, sentence: Sentence) -> list[Rule]:
        assert sentence.head is not None
        try:
            return flatten(sentence.head, sentence.body, sentence.offset)
        except TooManyRulesError:
            self.error(sentence.offset, f"this rule's 'or's expand past the limit of {MAX_RULES_PER_SENTENCE}")
            return []

    def roles(self, sentences: list[Sentence]) -> tuple[Term, ...]:
        roles: dict[Term, None] = {}
        for sentence in sentences:
            if sentence.head is not None and signature(sentence.head) == gdl.ROLE:
                role = arguments(sentence.head)[0]
                if sentence.body:
                    self.error(sentence.offset, "a role must be a plain fact, such as (role white)")
                elif role in roles:
                    self.warn(sentence.offset, f"role {self.show(role)} is declared twice", lint=True)
                elif len(roles) == MAX_ROLES:
                    self.error(sentence.offset, f"more roles than the limit of {MAX_ROLES}")
                roles[role] = None
        if not roles:
            first = sentences[0].offset if sentences else 0
            self.error(first, "the rules declare no role; add a fact such as (role player)")
        return tuple(roles)

    def check_dependencies(self, rules: list[Rule]) -> None:
        on_moves = gdl.dependents(rules, gdl.DOES)
        on_state = on_moves | gdl.dependents(rules, gdl.TRUE)
        forbidden = {gdl.INIT: on_state, gdl.LEGAL: on_moves, gdl.GOAL: on_moves, gdl.TERMINAL: on_moves}
        for rule in rules:
            for literal in rule.body:
                if literal.relation in forbidden.get(rule.relation, ()):
                    what = "the state or on moves" if rule.relation == gdl.INIT else "moves ('does')"
                    self.error(literal.offset, f"'{rule.relation[0]}' must not depend on {what}")

    def check_language(self, rules: list[Rule]) -> None:
        """A relation that is never defined is false. These would then play another game than their author's."""
        defined = {rule.relation[0] for rule in rules}
        for literal in (literal for rule in rules for literal in rule.body if literal.relation[0] not in defined):
            name, arity = literal.relation
            if name == "knows" and arity in (1, 2):
                self.error(literal.offset, "'knows' makes these rules GDL-III, which is not supported")
            elif name in self.document.built_ins and arity:
                self.error(literal.offset, f"the built-in '{name}' is not part of GDL; define it by rules or facts")

    def suspect_negation(self, rules: list[Rule]) -> Finding | None:
        cyclic = [(lit, rule) for rule, lit in gdl.recursive_literals(rules) if not lit.positive]
        if not cyclic:
            return None
        literal, _ = min(cyclic, key=lambda pair: pair[0].offset)
        message = f"recursion through negation: (not {self.show(literal.atom)}) depends on this rule's own head"
        finding = self.source.finding(literal.offset, "error", message)
        if not any(variables(rule.head, *(lit.atom for lit in rule.body)) for _, rule in cyclic):
            self.findings.append(finding)
        return finding


def _used_relations(sentences: list[Sentence]) -> set[Signature]:
    uses = gdl.dependencies(
        Rule(sentence.head, tuple(literals(sentence.body))) for sentence in sentences if sentence.head
    )
    return reachable([*gdl.QUERIES, gdl.TRUE, gdl.DOES], uses.__getitem__)


def _line_ranges(lines: set[int]) -> str:
    starts = sorted(line for line in lines if line - 1 not in lines)
    ends = sorted(line for line in lines if line + 1 not in lines)
    ranges = [str(a) if a == b else f"{a}-{b}" for a, b in zip(starts, ends, strict=True)]
    return f"line{'s' * (len(lines) > 1)} {', '.join(ranges[:20])}{', ...' * (len(ranges) > 20)}"
