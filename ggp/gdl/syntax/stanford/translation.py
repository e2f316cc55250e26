"""Makes the keywords of GDL from Stanford's: one role in control, the first goal found, and operations on the state."""

from collections.abc import Iterator

from ggp.gdl.findings import Source
from ggp.gdl.flatten import TooManyRulesError, flatten
from ggp.gdl.places import Vocabulary
from ggp.gdl.rules import CHANCE_ROLE, IDLE, INIT, LEGAL, MOVER, NEXT, ROLE, Computed, Literal
from ggp.gdl.sentences import Condition, Document
from ggp.gdl.syntax.infix_grammar import TRANSITION
from ggp.gdl.syntax.kif import Node
from ggp.gdl.syntax.stanford.builtins import BUILT_INS, UNSUPPORTED, Tables, table_facts
from ggp.gdl.syntax.stanford.clauses import Clauses, Formula, WrittenRule
from ggp.gdl.syntax.stanford.evaluation import Evaluation, atom_of
from ggp.gdl.terms import Signature, Term, arguments, is_variable, signature, variables
from ggp.system.graphs import reachable


def translate(source: Source, nodes: list[Node], prose: list[int]) -> Document:
    try:
        return _Translation(source, Clauses(source, nodes)).document(prose)
    except TooManyRulesError:
        raise source.error(0, "a rule's '|'s expand past the limit") from None
    except RecursionError:
        raise source.error(0, "the rules call each other too deeply to follow their order") from None


def _general(shape: Signature) -> Term:
    return atom_of(shape[0], (f"?x{place}" for place in range(shape[1])))


def _named(kind: str, term: Term) -> Term:
    """An atom of the helper relation that there is for each name of a move or a fact."""
    name, arity = signature(term)
    return atom_of(f"{kind}_{name} {arity}", arguments(term))


class _Translation:
    def __init__(self, source: Source, clauses: Clauses) -> None:
        self._source, self._clauses = source, clauses
        self._rules = Evaluation(source, clauses)
        self._removed: set[Signature] = set()
        self._invoked: dict[Signature, int] = {}  # the operations that can happen, each with a place that calls it

    def document(self, prose: list[int]) -> Document:
        rules = self._rules
        for offset in self._clauses.strays:
            line = self._source.line_of(offset)
            rules.warnings[f"the conditions in line {line} belong to no rule; is an '&' missing before them?"] = offset
        self._add_roles()
        self._add_queries()
        self._add_goals()
        rules.finish()
        moves = rules.vocabulary()
        own_moves = moves.at((("legal view", 1), 0))
        for shape in sorted(moves.at((LEGAL, 1))):
            move, offset = _general(shape), self._first("legal", 1)
            if shape != (IDLE, 0) or shape in own_moves or shape in self._clauses.operations:
                made = [Literal((MOVER, "?role"), True, offset), Literal(("does", "?role", move), True, offset)]
                self._invoke(move, [*made], offset)
        self._add_operations()
        rules.finish()
        self._add_persistence()
        self._check_evaluated()
        computed = self._fill_tables() if rules.uses else {}
        sentences = [*rules.sentences, *(fact for use in rules.uses for fact in table_facts(use))]
        reader = self._clauses.reader
        return Document(
            sentences, reader.spelling, {}, prose, warnings=rules.warnings, is_translated=True, computed=computed
        )

    def _check_evaluated(self) -> None:
        """Stanford's player would work out a sum that a variable holds."""
        vocabulary = self._rules.vocabulary() if self._rules.evaluated else Vocabulary([])

        def inside(shape: Signature) -> set[Signature]:
            return {part for place in range(shape[1]) for part in vocabulary.at((shape, place))}

        for values, offset in self._rules.evaluated:
            for name, arity in sorted(reachable([(values, 1)], inside)):
                if arity and name in BUILT_INS | UNSUPPORTED | {"if", "choose"}:
                    message = f"'evaluate' of a variable that can hold '{name}' is not supported; write it out"
                    raise self._source.error(offset, message)

    def _fill_tables(self) -> dict[str, Computed]:
        rules, spelling = self._rules, self._clauses.reader.spelling
        tables = Tables(self._source, rules.vocabulary(), rules.uses)
        tables.fill(spelling)
        asking = {signature(own.head)[0]: own for own in rules.analysis if own.head}
        computed = {}
        for use in rules.uses:
            if use.operation and use.name in tables.open and (head := (own := asking[use.inputs]).head):
                computed[use.name] = Computed(use.operation, use.arity, flatten(head, own.body, use.offset), use.offset)
        return computed

    def _first(self, name: str, arity: int) -> int:
        return next((clause.offset for clause in self._clauses.views.get((name, arity), ())), 0)

    def _ask(self, atom: Term, before: list[Condition]) -> list[Condition]:
        return self._rules.conditions(Formula(atom, self._first(*signature(atom))), before)

    def _is_in_state(self, keyword: str) -> bool:
        """Like any other relation, a keyword that has no rule is looked up there."""
        return keyword in self._clauses.reader.spelling and keyword not in self._clauses.names

    def _add_roles(self) -> None:
        for head, body, offset in self._clauses.views.get(ROLE, ()):
            if body is not None or variables(head):
                raise self._source.error(offset, "a role must be a plain fact, such as role(white)")
            if head[1] == CHANCE_ROLE:
                raise self._source.error(
                    offset, "Stanford's language has no chance, but here this role would be it; rename it"
                )
        if ROLE in self._clauses.views:
            self._ask(("role", "?role"), [])

    def _add_queries(self) -> None:
        add, views = self._rules.add, self._clauses.views
        role, other = (Literal(("role", name), True, self._first(*ROLE)) for name in ("?role", "?other"))
        if INIT in views:
            add(("init", "?fact"), self._ask(("init", "?fact"), []), self._first(*INIT))
        if ("terminal", 0) in views:
            self._ask("terminal", [])
        elif self._is_in_state("terminal"):
            add("terminal", self._ask("terminal", []), 0)
        offset = self._first("legal", 1)
        if len(views.get(ROLE, ())) == 1 and "control" not in self._clauses.reader.spelling:
            add((MOVER, "?role"), [role], offset)
        else:
            # Of several roles in control, Stanford's player takes any. Here none can move, and that is reported.
            add(("control role", "?role"), self._ask(("control", "?role"), []), offset)
            has, rival = (Literal(("control role", name), True, offset) for name in ("?role", "?other"))
            add(("rivalled role", "?role"), [role, other, rival, Literal(("distinct", "?role", "?other"))], offset)
            add((MOVER, "?role"), [has, Literal(("rivalled role", "?role"), False, offset)], offset)
            if len(views.get(ROLE, ())) > 1:
                add(("legal", "?role", IDLE), [role, has._replace(positive=False)], offset)
        if ("legal", 1) in views or self._is_in_state("legal"):
            add(
                ("legal", "?role", "?move"),
                [Literal((MOVER, "?role"), True, offset), *self._ask(("legal", "?move"), [])],
                offset,
            )

    def _add_goals(self) -> None:
        """The first rule that gives a role a goal counts, and with none it is 0."""
        rules, role = self._rules, Literal(("role", "?role"), True, self._first(*ROLE))
        earlier: list[Condition] = []
        goal = "goal", "?role", "?value"
        sources = [
            (rules.one_clause(goal, own, [role]), own.offset) for own in self._clauses.views.get(("goal", 2), ())
        ]
        for gives, offset in [(self._ask(goal, [role]), 0)] if self._is_in_state("goal") else sources:
            rules.add(goal, [*gives, *earlier], offset)
            found = rules.helper("scored", offset), "?role"
            rules.add(found, gives, offset)
            for test in earlier:
                assert isinstance(test, Literal)
                rules.add(found, [test._replace(positive=True)], offset)
            earlier = [Literal(found, False, offset)]
        rules.add(("goal", "?role", "0"), [role, *earlier], self._first("goal", 2))

    def _invoke(self, term: Term, body: list[Condition], offset: int) -> None:
        """A move or an effect sets off the operations that match it. If none does, it is added to the state."""
        if signature(term) in self._clauses.operations:
            self._rules.add(_named("do", term), body, offset)
            self._invoked.setdefault(signature(term), offset)
        else:
            self._rules.add(("next", term), body, offset)

    def _add_operations(self) -> None:
        done: set[Signature] = set()
        while waiting := [shape for shape in self._invoked if shape not in done]:
            done.update(waiting)
            for shape in waiting:
                clauses = self._clauses.operations[shape]
                for head, body, offset in clauses:
                    assert body is not None
                    self._add_effects(body, [Literal(_named("do", head), True, offset)])
                if not any(map(_matches_all, clauses)):
                    self._add_unmatched(shape, clauses)

    def _add_unmatched(self, shape: Signature, clauses: list[WrittenRule]) -> None:
        for head, _, offset in clauses:
            self._rules.add(_named("matched", head), [Literal(_named("do", head), True, offset)], offset)
        term, offset = _general(shape), self._invoked[shape]
        body = [Literal(_named("do", term), True, offset), Literal(_named("matched", term), False, offset)]
        self._rules.add(("next", term), body, offset)

    def _add_effects(self, effect: Formula, before: list[Condition]) -> None:
        name, offset = effect.name, effect.offset
        if any(is_variable(atom.name) for atom in effect.atoms()) and name not in (TRANSITION, "and"):
            raise self._source.error(offset, "an effect that is a variable is not supported")
        if name == TRANSITION:
            for condition in effect.parts[:-1]:
                before = self._rules.conditions(condition, before)
            self._add_effects(effect.parts[-1], before)
        elif name == "and" and effect.parts:
            for part in effect.parts:
                self._add_effects(part, before)
        elif name == "not" and len(effect.parts) == 1 and not effect.parts[0].parts:
            self._removed.add(signature(effect.parts[0].term))
            self._rules.add(_named("remove", effect.parts[0].term), before, offset)
        elif effect.parts:
            raise self._source.error(offset, "an effect adds or removes facts; put conditions before '==>'")
        else:
            self._invoke(effect.term, before, offset)

    def _add_persistence(self) -> None:
        offset, facts = self._first(*INIT), self._rules.vocabulary()
        for shape in sorted(facts.at((INIT, 0)) | facts.at((NEXT, 0))):
            self._rules.add(("next", _general(shape)), self._kept(shape, offset), offset)

    def _kept(self, shape: Signature, offset: int) -> Iterator[Condition]:
        yield Literal(("true", _general(shape)), True, offset)
        if shape in self._removed:
            yield Literal(_named("remove", _general(shape)), False, offset)


def _matches_all(clause: WrittenRule) -> bool:
    parts = arguments(clause.head)
    return all(map(is_variable, parts)) and len(set(parts)) == len(parts)
