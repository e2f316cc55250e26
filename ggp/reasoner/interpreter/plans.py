"""Specialises the rules for each way in which they are called.

A call is an atom whose variables are renamed `?<0, ?<1, ...` where the caller knows the value and
`?>0, ?>1, ...` where it wants one. Its plan is the rules that match it, each with its body in order.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from ggp.gdl import rules as gdl
from ggp.gdl.places import growing_rules
from ggp.gdl.rules import Computed, Literal, Rule, RuleIndex
from ggp.gdl.terms import Term, arguments, is_variable, signature, substitute, unify, variables
from ggp.reasoner.join_order import JoinOrder

# A call spells out its arguments only this deep. Otherwise a rule that wraps one could ask for new plans without end.
MAX_PATTERN_DEPTH = 5


class Subgoal(NamedTuple):
    literal: Literal
    callee: "Plan | None"  # None for `distinct`
    inputs: list[Term]
    outputs: list[Term]  # patterns that the callee's answers must match


class Clause(NamedTuple):
    inputs: list[Term]
    steps: list[Subgoal]
    outputs: list[Term]
    offset: int
    may_grow: bool  # its outputs may get ever larger


@dataclass(eq=False, slots=True)
class Plan:
    number: int
    call: Term
    inputs: list[str]
    outputs: list[str]
    facts: list[Term] = field(default_factory=list)  # each once, however often it is written
    clauses: list[Clause] = field(default_factory=list)
    function: Computed | None = None  # gives the answers in place of the facts

    def callees(self) -> list["Plan"]:
        return [step.callee for clause in self.clauses for step in clause.steps if step.callee]


class CallPlanner:
    def __init__(self, rules: list[Rule], computed: Mapping[str, Computed]) -> None:
        self._computed = computed
        self._rules = {relation: RuleIndex(own) for relation, own in gdl.by_relation(rules).items()}
        self.growing = growing_rules(rules)
        self._order = JoinOrder(rules, computed)
        self._recursive = gdl.recursive_literals(rules)
        # Where every head has a variable, a known argument selects no rules and needs no plan of its own.
        self._selective = {
            (rule.relation, place)
            for rule in rules
            if rule.body
            for place, argument in enumerate(arguments(rule.head))
            if not is_variable(argument)
        }
        self.plans: dict[Term, Plan] = {}
        self._unplanned: list[Plan] = []

    def plan(self, call: Term) -> Plan:
        """The plan of a call, with all that it needs in turn."""
        plan = self._plan_later(call)
        while self._unplanned:
            self._fill(self._unplanned.pop())
        return plan

    def _plan_later(self, call: Term) -> Plan:
        if call not in self.plans:
            names = variables(call)
            inputs, outputs = ([name for name in names if name[1] == mark] for mark in "<>")
            self.plans[call] = Plan(len(self.plans), call, inputs, outputs)
            self._unplanned.append(self.plans[call])
        return self.plans[call]

    def _fill(self, plan: Plan) -> None:
        computed = self._computed.get(signature(plan.call)[0])
        if computed and list(plan.call[1:-1]) == plan.inputs[: computed.arity] and is_variable(plan.call[-1]):
            plan.function = computed
            return
        index = self._rules.get(signature(plan.call))
        for rule in index.candidates(plan.call) if index else ():
            if not rule.body:
                plan.facts.append(rule.head)
                continue
            own = {name: "?." + name for name in variables(rule.head, *(lit.atom for lit in rule.body))}
            renamed = rule.bound(dict(own))
            bindings = unify(plan.call, renamed.head)
            if bindings is None:
                continue
            body = renamed.bound(bindings).body
            recursive = {
                literal: written.atom
                for literal, written in zip(body, rule.body, strict=True)
                if self._recursive and (rule, written) in self._recursive
            }
            inputs = [substitute(name, bindings) for name in plan.inputs]
            known = set(variables(*inputs))
            steps = []
            for literal in self._order.order(body, known, recursive)[0]:
                steps.append(self._step(literal, known, recursive.get(literal)))
                known.update(variables(literal.atom))
            plan.clauses.append(
                Clause(
                    inputs,
                    steps,
                    [substitute(name, bindings) for name in plan.outputs],
                    rule.offset,
                    rule in self.growing,
                )
            )
        plan.facts = list(dict.fromkeys(plan.facts))

    def _step(self, literal: Literal, known: set[str], recursive_as: Term | None) -> Subgoal:
        relation = literal.relation
        if relation == gdl.DISTINCT:
            return Subgoal(literal, None, list(arguments(literal.atom)), [])
        inputs: list[Term] = []
        outputs: list[Term] = []

        def given(term: Term) -> str:
            inputs.append(term)
            return f"?<{len(inputs) - 1}"

        def wanted(term: Term) -> str:
            if term not in outputs:
                outputs.append(term)
            return f"?>{outputs.index(term)}"

        def pattern(term: Term, keep_constants: bool, level: int = 0) -> Term:
            if is_variable(term):
                return given(term) if term in known else wanted(term)
            is_too_deep = level == MAX_PATTERN_DEPTH and relation not in (gdl.TRUE, gdl.DOES)
            if (is_too_deep or not keep_constants) and known.issuperset(variables(term)):
                return given(term)
            if is_too_deep:
                return wanted(term)
            if isinstance(term, str):
                return term
            return (term[0], *[pattern(part, keep_constants, level + 1) for part in term[1:]])

        if relation in (gdl.TRUE, gdl.DOES):
            parts = [pattern(argument, False) for argument in arguments(literal.atom)]
        else:
            parts = []
            for place, argument in enumerate(arguments(literal.atom)):
                written = arguments(recursive_as)[place] if recursive_as else ""
                if isinstance(written, str) or not variables(written):
                    parts.append(pattern(argument, (relation, place) in self._selective))
                else:
                    # Passing such a compound down could nest it ever deeper, so it is matched afterwards.
                    parts.append(wanted(argument) if literal.positive else given(argument))
        callee = self._plan_later((relation[0], *parts) if parts else relation[0])
        return Subgoal(literal, callee, inputs, outputs)
