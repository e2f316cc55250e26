"""Gives conditions the meaning that they have when they are tried from left to right, from the top down.

In GDL a rule means the same whoever asks it. Here it may not: `~p(X)` with no value for X denies every p, and a caller
can supply that value. So a relation for which this matters gets a copy for each place that calls it, which knows what
the caller has bound (the magic sets of Bancilhon and others, 1986).
"""

import itertools
from collections.abc import Callable, Iterable, Sequence

from ggp.gdl.findings import Source
from ggp.gdl.flatten import always_bound, flatten, unbound_tests
from ggp.gdl.places import Vocabulary
from ggp.gdl.rules import Literal
from ggp.gdl.sentences import Condition, Disjunction, Sentence
from ggp.gdl.syntax.stanford.arithmetic import FOLDS, HOLDS, TESTS, UNARY, Operation
from ggp.gdl.syntax.stanford.builtins import BUILT_INS, COUNT, UNSUPPORTED, Use, counting_rules
from ggp.gdl.syntax.stanford.clauses import Clauses, Formula, WrittenRule, formula_of
from ggp.gdl.terms import Signature, Term, arguments, is_variable, signature, substitute, subterms, unify, variables
from ggp.system.graphs import reachable

MAX_HELPERS, MAX_NESTED_CALLS = 20_000, 100
KEYWORDS = ("true", "does", "next", "sees", "input", "base", "init", "legal", "goal", "knows")  # of GDL, but not here
NEVER = Literal(("distinct", "never", "never"))


def atom_of(name: str, parts: Iterable[Term]) -> Term:
    return (name, *own) if (own := tuple(parts)) else name


class Evaluation:
    """Collects the rules of GDL that the conditions which it is given rest on."""

    def __init__(self, source: Source, clauses: Clauses) -> None:
        self._source, self._clauses = source, clauses
        self.sentences: list[Sentence] = []
        self.analysis: list[Sentence] = []  # they only tell which values reach the built-ins
        self.uses: list[Use] = []
        self.evaluated: list[tuple[str, int]] = []  # for each variable under `evaluate`, a relation that has its values
        self.warnings: dict[str, int] = {}
        self._numbers = itertools.count(1)
        self._sensitive = _sensitive_relations(clauses)
        self._waiting: list[Signature] = []
        self._taken: set[Signature] = set()
        self._calls: dict[object, str] = {}  # the copies that are being made, by their call

    def add(self, head: Term, body: Iterable[Condition], offset: int) -> None:
        sentence = Sentence(head, offset, list(body))
        if not always_bound(sentence.body).issuperset(variables(head)):
            message = "this rule can end with a variable that has no value, which is not supported"
            raise self._source.error(offset, f"{message}; bind it in a positive condition")
        self.sentences.append(sentence)

    def helper(self, kind: str, offset: int) -> str:
        """A space keeps its name apart from the author's."""
        if (number := next(self._numbers)) > MAX_HELPERS:
            raise self._source.error(
                offset, f"following the order of conditions passes the limit of {MAX_HELPERS:,} rules"
            )
        return f"{kind} {number}"

    def vocabulary(self) -> Vocabulary:
        """Which symbols may stand where, by the rules so far."""
        sentences = self.sentences + self.analysis
        safe = (s for s in sentences if s.head is not None and always_bound(s.body).issuperset(variables(s.head)))
        return Vocabulary([rule for s in safe if s.head is not None for rule in flatten(s.head, s.body, s.offset)])

    def finish(self) -> None:
        """Translates the relations that were called and mean the same to every caller."""
        while self._waiting:
            for head, body, offset in self._clauses.views[self._waiting.pop()]:
                self.add(_renamed(head), self.conditions(body, []), offset)

    def conditions(self, formula: Formula | None, before: list[Condition]) -> list[Condition]:
        """`before` and then the formula. What `before` binds has a value when the formula is tried."""
        if formula is None:
            return before
        name, offset = formula.name, formula.offset
        if name == "and" and formula.parts:
            for part in formula.parts:
                before = self.conditions(part, before)
            return before
        if name == "or" and formula.parts:
            return [*before, Disjunction([self.conditions(part, before)[len(before) :] for part in formula.parts])]
        if name == "not" and len(formula.parts) == 1:
            return [*before, self._negation(formula.parts[0], before)]
        if is_variable(name):
            line = self._source.line_of(offset)
            self.warnings[f"a variable stands as a condition in line {line}, and is looked up in the state"] = offset
            return [*before, Literal(("true", name), True, offset)]
        if formula.parts:
            raise self._source.error(offset, f"'{name.strip()}' cannot stand in a condition like this")
        return [*before, *self._atom(formula.term, before, offset)]

    def _negation(self, formula: Formula, before: list[Condition]) -> Literal:
        inner, known = self.conditions(formula, before)[len(before) :], always_bound(before)
        names = variables(formula.term)
        if (
            len(inner) == 1
            and isinstance(only := inner[0], Literal)
            and only.binds
            and known.issuperset(variables(only.atom))
        ):
            return only._replace(positive=False)
        head = atom_of(self.helper("some", formula.offset), (name for name in names if name in known))
        stands_alone = always_bound(inner).issuperset(variables(head)) and not unbound_tests(inner, set())
        self.add(head, inner if stands_alone else [*before, *inner], formula.offset)
        return Literal(head, False, formula.offset)

    def _atom(self, atom: Term, before: list[Condition], offset: int) -> list[Condition]:
        (name, arity), parts, known = signature(atom), arguments(atom), always_bound(before)
        if atom in ("true", "false"):
            return [] if atom == "true" else [NEVER]
        if name == "same" and arity == 2:
            return self._same(parts[0], parts[1], before, offset)
        if name in ("same", "distinct") and arity != 2:
            raise self._source.error(offset, f"'{name}' takes two terms; for more that differ there is 'mutex'")
        if name in ("distinct", "mutex") and arity >= 2:
            if not known.issuperset(variables(atom)):
                if not all(is_variable(part) or known.issuperset(variables(part)) for part in parts):
                    raise self._source.error(offset, f"'{name}' is tried here before all its variables have values")
                return self._too_early(name, offset)
            return [Literal(("distinct", *pair), True, offset) for pair in itertools.combinations(parts, 2)]
        if arity and name in BUILT_INS | UNSUPPORTED:
            if name in self._clauses.names:
                self.warnings.setdefault(f"'{name}' is a built-in, so its own rules are passed over", offset)
            return self._built_in(name, parts, before, offset)
        if name not in self._clauses.names:
            return [Literal(("true", atom), True, offset)]
        if (name, arity) in self._sensitive:
            return [self._copy(atom, before, offset)]
        if (name, arity) not in self._taken:
            self._taken.add((name, arity))
            self._waiting.append((name, arity))
        return [Literal(_renamed(atom), True, offset)]

    def _too_early(self, name: str, offset: int) -> list[Condition]:
        line = self._source.line_of(offset)
        self.warnings.setdefault(
            f"'{name}' in line {line} is tried before its variables have values, so it fails", offset
        )
        return [NEVER]

    def _same(self, left: Term, right: Term, before: list[Condition], offset: int) -> list[Condition]:
        known = always_bound(before)
        if not known.issuperset(variables(left)):
            left, right = right, left
        if not known.issuperset(variables(left)):
            raise self._source.error(offset, "'same' is tried here before either side has a value")
        if known.issuperset(variables(right)):
            return [Literal(("distinct", left, right), False, offset)]
        name = self.helper("same", offset)
        self.add((name, *variables(left), left), before if variables(left) else [], offset)
        return [Literal((name, *variables(left), right), True, offset)]

    def _copy(self, atom: Term, before: list[Condition], offset: int, only: list[WrittenRule] | None = None) -> Literal:
        known, names = always_bound(before), variables(atom)
        given = [name for name in names if name in known]
        call = substitute(atom, {name: f"?{place}{name in known}" for place, name in enumerate(names)})
        is_new = only is not None or call not in self._calls
        name = self.helper(signature(atom)[0], offset) if is_new else self._calls[call]
        head, asked = atom_of(name, names), atom_of(f"{name} asked", given)
        if given:
            self.add(asked, before, offset)
        if is_new:
            if len(self._calls) > MAX_NESTED_CALLS:
                raise self._source.error(offset, f"calls nest deeper here than the limit of {MAX_NESTED_CALLS}")
            self._calls |= {call: name} if only is None else {}
            for clause in only or self._clauses.views[signature(atom)]:
                # The clause keeps the author's names for its variables, since messages show them.
                apart = {own: f"{own}'{name.split()[-1]}" for own in names}
                if (bindings := unify(substitute(atom, apart), clause.head)) is not None:
                    guard = [Literal(substitute(substitute(asked, apart), bindings), True, clause.offset)]
                    body = self.conditions(clause.body and clause.body.bound(bindings), [*guard] if given else [])
                    self.add(substitute(substitute(head, apart), bindings), body, clause.offset)
            self._calls.pop(call, None)
        return Literal(head, True, offset)

    def one_clause(self, atom: Term, clause: WrittenRule, before: list[Condition]) -> list[Condition]:
        """`before`, and then the atom as far as this clause gives it."""
        return [*before, self._copy(atom, before, clause.offset, [clause])]

    def _built_in(self, name: str, parts: tuple[Term, ...], before: list[Condition], offset: int) -> list[Condition]:
        if name in TESTS and len(parts) == 2:
            return self._table(name, parts, HOLDS, before, offset)
        if name == "member" and len(parts) == 2:
            items, rest = list[Term](), parts[1]
            while signature(rest) == ("cons", 2):
                items, rest = [*items, rest[1]], rest[2]
            if rest != "nil":
                raise self._source.error(offset, "'member' is supported only for a list that is written out")
            return [Disjunction([self._same(item, parts[0], before, offset) for item in items])]
        if name == "evaluate" and len(parts) == 2:
            for variable in always_bound(before).intersection(variables(parts[0])):
                self.evaluated.append((values := f"evaluated {len(self.evaluated)}", offset))
                self.analysis.append(Sentence((values, variable), offset, before))
            return self._evaluated(parts[0], parts[1], before, offset)
        if name not in (*FOLDS, *UNARY, COUNT):
            remedy = "; give your own relation another name" * (name in self._clauses.names)
            raise self._source.error(offset, f"the built-in '{name}' is not supported{remedy}")
        return self._evaluated((name, *parts[:-1]), parts[-1], before, offset, is_evaluated=False)

    def _evaluated(
        self, expression: Term, result: Term, before: list[Condition], offset: int, *, is_evaluated: bool = True
    ) -> list[Condition]:
        """Outside `evaluate`, the arguments of a function are taken as they stand."""
        (name, arity), parts = signature(expression), list(arguments(expression))
        if isinstance(expression, str):
            return self._same(expression, result, before, offset)
        if name == COUNT and arity == 2:
            return self._count(parts[0], formula_of(parts[1], offset), result, before, offset)
        if not (arity == 1 if name in UNARY else name in FOLDS and (arity == 2 or (arity > 2 and name != "pow"))):
            raise self._source.error(offset, f"the built-in '{name}' is not supported with these arguments")
        found: list[Condition] = []
        parts = [(name, *parts[:-1]), parts[-1]] if arity > 2 else parts
        for place, part in enumerate(parts):
            is_fold = arity > 2 and not place
            if is_fold or (is_evaluated and not isinstance(part, str)):
                parts[place] = "?" + self.helper("value", offset).replace(" ", "'")
                found += self._evaluated(part, parts[place], [*before, *found], offset, is_evaluated=is_evaluated)
        return [*found, *self._table(name, tuple(parts), result, [*before, *found], offset, is_evaluated=is_evaluated)]

    def _use(
        self, function: str, inputs: Sequence[Term], body: list[Condition], offset: int, *, is_evaluated: bool = False
    ) -> Use:
        operation = None if function == COUNT else Operation(function, is_evaluated, self._clauses.reader.spelling)
        self.uses.append(use := Use(function, self.helper(function, offset), len(inputs), offset, operation))
        self.analysis.append(Sentence(atom_of(use.inputs, inputs), offset, body))
        return use

    def _table(
        self,
        name: str,
        inputs: tuple[Term, ...],
        result: Term,
        before: list[Condition],
        offset: int,
        *,
        is_evaluated: bool = False,
    ) -> list[Condition]:
        if not always_bound(before).issuperset(variables(*inputs)):
            return self._too_early(name, offset)
        use, names = (
            self._use(name, inputs, before, offset, is_evaluated=is_evaluated),
            [f"?{place}" for place in range(len(inputs))],
        )
        # In the analysis, the table's own name stands for all its results.
        self.analysis.append(Sentence((use.name, *names, use.name), offset, [Literal((use.inputs, *names))]))
        return [Literal((use.name, *inputs, result), True, offset)]

    def _count(
        self, template: Term, query: Formula, result: Term, before: list[Condition], offset: int
    ) -> list[Condition]:
        known, body = always_bound(before), self.conditions(query, before)
        context: list[Term] = [name for name in variables(template, query.term) if name in known]
        counted: list[Term] = [name for name in variables(template) if name not in known]
        use = self._use(COUNT, counted, body, offset)
        self.add((f"{use.name} holds", "all", *context, *counted), body, offset)
        self.add((f"{use.name} asked", "all", *context), before if context else [], offset)
        self.sentences += counting_rules(use, context, counted)
        self.analysis.append(Sentence((f"{use.name} tally", *context, "0", use.name), offset, before))
        return [Literal((use.name, *context, result), True, offset)]


def _renamed(atom: Term) -> Term:
    name = signature(atom)[0]
    return atom_of(f"{name} view", arguments(atom)) if name in KEYWORDS else atom


def _sensitive_relations(clauses: Clauses) -> set[Signature]:
    """Those whose meaning depends on which arguments the caller has given values."""
    passes_on: dict[Signature, set[Signature]] = {}
    direct: set[Signature] = set()
    for relation, own in clauses.views.items():
        for head, body, _ in own:
            unknown = set(variables(head))

            def note(callee: Signature | None, relation: Signature = relation) -> None:
                (direct if callee is None else passes_on.setdefault(callee, set())).add(relation)

            if unknown and (body is None or _left_unknown(body, unknown, note)):
                direct.add(relation)
    return reachable(direct, lambda relation: passes_on.get(relation, ()))


def _left_unknown(formula: Formula, unknown: set[str], note: Callable[[Signature | None], None]) -> set[str]:
    """The head's variables that have no value after the formula. Notes each call made with one; None for a test."""
    if formula.name == "and" and formula.parts:
        for part in formula.parts:
            unknown = _left_unknown(part, unknown, note)
        return unknown
    if formula.name == "or" and formula.parts:
        return set().union(*(_left_unknown(part, unknown, note) for part in formula.parts))
    name, term = formula.name, formula.term
    is_test = name in ("not", "same", "distinct") or name in BUILT_INS
    has_result = is_test and name in (*FOLDS, *UNARY, COUNT, "evaluate")
    tested = arguments(term)[:-1] if has_result else (term,)
    if not unknown.isdisjoint(part for own in tested for part in subterms(own) if isinstance(part, str)):
        note(None if is_test else signature(term))
    return unknown if name in ("not", "distinct") else unknown - set(variables(term))
