"""Writes a Python function for each plan.

No text from the rules enters the source: symbols are passed in as numbered constants.
In the generated code, `S` is the table of one state and `M` that of one joint move in it. Besides
tabled answers, `S` holds the facts under FACTS and GROUPS, and `M` holds the moves under MOVES.
`L` holds the limits. A call without outputs answers a bool; otherwise a collection of values, or of tuples of them.
"""

import itertools
from collections.abc import Callable, Iterable
from typing import Any

from ggp.gdl import rules as gdl
from ggp.gdl.terms import Term, depth, is_variable, signature, substitute, variables
from ggp.reasoner.interpreter.limits import MAX_ANSWERS, MAX_CHAIN, Limits
from ggp.reasoner.interpreter.plans import Clause, Plan, Subgoal
from ggp.reasoner.interpreter.tabling import ComputedIndex, Fixpoint, StaticTable
from ggp.system.graphs import components

FACTS, GROUPS, MOVES = -1, -2, -3
MAX_LOOPS = 15  # Python allows twenty nested blocks; later joins go into a generator
MAX_INLINE_DEPTH = 20
# Python's compiler needs a hundred times the memory of the code that it makes, so it gets a little at a time.
LINES_AT_ONCE, CLAUSES_AT_ONCE = 2_000, 500

Line = tuple[str, str]  # ("for", "x in y") or ("if", "condition")


def _packed(items: Iterable[str]) -> str:
    names = list(items)
    return names[0] if len(names) == 1 else f"({', '.join(names)})"


class Module:
    """The compiled functions of all plans."""

    def __init__(self, plans: list[Plan], fact_shapes: set[tuple[str, int]] | None, limits: Limits) -> None:
        self.names: dict[str, Any] = {"Fixpoint": Fixpoint, "StaticTable": StaticTable, "fill": substitute, "L": limits}
        self._constants: dict[Any, str] = {}
        self._fact_shapes = fact_shapes
        self._lines: list[str] = []
        self.table_of: dict[Plan, str] = {}  # "S", "M", or "T" for the static table
        self.cycle_of: dict[Plan, int] = {}
        frames: dict[Plan, int] = {}  # that a call may need
        for number, members in enumerate(components(plans, Plan.callees)):
            needs = {self.table_of.get(callee, "T") for plan in members for callee in plan.callees()}
            needs.add({gdl.TRUE: "S", gdl.DOES: "M"}.get(signature(members[0].call), "T"))
            self.table_of.update(dict.fromkeys(members, min(needs)))
            below = max((frames.get(callee, 0) for plan in members for callee in plan.callees()), default=0)
            frames.update(dict.fromkeys(members, below + 1 + (min(needs) == "T")))
            if below > 2 * MAX_CHAIN + 500:
                limits.too_long(members[0].clauses[0].offset)
            if len(members) > 1 or members[0] in members[0].callees():
                self.cycle_of.update(dict.fromkeys(members, number))
        for plan in plans:
            self._define(plan)
        self._run()

    def function(self, plan: Plan) -> Callable[..., Any]:
        """Takes the two tables, then the plan's inputs."""
        inputs = [f"a{place}" for place in range(len(plan.inputs))]
        self._lines = [f"entry = lambda S, M, {', '.join(inputs)}: {self.call(plan, inputs)}"]
        self._run()
        entry: Callable[..., Any] = self.names["entry"]
        return entry

    def _run(self) -> None:
        exec(compile("\n".join(self._lines), "<compiled rules>", "exec"), self.names)
        self._lines = []

    def constant(self, value: Any) -> str:
        if value not in self._constants:
            self._constants[value] = f"k{len(self._constants)}"
            self.names[self._constants[value]] = value
        return self._constants[value]

    def share_a_cycle(self, caller: Plan, callee: Plan) -> bool:
        return caller in self.cycle_of and self.cycle_of[caller] == self.cycle_of.get(callee)

    def call(self, plan: Plan, inputs: list[str], caller: Plan | None = None) -> str:
        """An expression for the plan's answers."""
        n, key, table = plan.number, _packed(inputs), self.table_of[plan]
        if caller is not None and self.share_a_cycle(caller, plan):
            return f"X.ask(body{n}, ({n}, {', '.join(inputs)}), {'()' if plan.outputs else False})"
        if signature(plan.call) == gdl.TRUE and not plan.outputs:
            return f"({inputs[0]} in S[{FACTS}])"
        if not plan.clauses:
            index = f"index{n}" if table == "T" else f"({table}.get({n}) or index{n}({table}))"
            return f"{index}.get({key}, ())" if plan.outputs else f"({key} in {index})"
        if table == "T":
            return f"static{n}[{key}]"
        return f"call{n}(S, M, {', '.join(inputs)})"

    def _define(self, plan: Plan) -> None:
        n, table = plan.number, self.table_of[plan]
        if plan.function:
            self.names[f"index{n}"] = ComputedIndex(plan.function.function, plan.function.arity)
        elif plan.facts or not plan.clauses:
            self._define_index(plan)
        if not plan.clauses:
            return
        inputs = [f"a{place}" for place in range(len(plan.inputs))]
        listed = ", ".join(inputs)
        body = self._body(plan, inputs)
        lookup = [f"key = ({n}, {listed})", f"found = {table}.get(key)", "if found is not None: return found"]
        if plan in self.cycle_of:
            self._function(f"body{n}(X, S, M, {listed})", [line.replace("@", "") for line in body])
            if table == "T":
                self.names.setdefault("T", {})
            nothing = "()" if plan.outputs else False
            body = [*lookup, f"return Fixpoint({table}, S, M).solve(body{n}, key, {nothing})"]
        elif table == "T":
            body = [line.replace("@", "") for line in body]
        else:
            body = lookup + [line.replace("return @", f"{table}[key] = found = ") for line in body]
            body = [line + "; return found" if "[key] = found = " in line else line for line in body]
        if table == "T":
            self._function(f"call{n}(packed, S=None, M=None)", [f"{_packed(inputs)} = packed", *body])
            self._lines.append(f"static{n} = StaticTable(call{n})")
        else:
            self._function(f"call{n}(S, M, {listed})", body)

    def _function(self, header: str, body: list[str]) -> None:
        self._lines += [f"def {header}:", *(" " + line for line in body)]
        if len(self._lines) > LINES_AT_ONCE:
            self._run()

    def _body(self, plan: Plan, inputs: list[str]) -> list[str]:
        """Its lines end with `return @value`, so that the caller can table the value on the way out."""
        key = _packed(inputs)
        if plan.outputs:
            lines = [f"out = set(index{plan.number}.get({key}, ()))" if plan.facts else "out = set()"]
        else:
            lines = [f"if {key} in index{plan.number}:", " return @True"] if plan.facts else []
        for first in range(0, len(plan.clauses), CLAUSES_AT_ONCE):
            clauses = plan.clauses[first : first + CLAUSES_AT_ONCE]
            part = [line for clause in clauses for line in _Join(self).clause(plan, clause, inputs)]
            if first:
                passed = ["X"] * (plan in self.cycle_of) + ["out"] * bool(plan.outputs) + ["S", "M", *inputs]
                call = f"part{plan.number}_{first}({', '.join(passed)})"
                self._function(call, [line.replace("@", "") for line in part])
                part = [f"if {call}:", " return @True"] if not plan.outputs else [call]
            lines += part
        return [*lines, "return @out" if plan.outputs else "return @False"]

    def _define_index(self, plan: Plan) -> None:
        """Maps inputs to answers, over the facts of the rules, of a state or of a joint move."""
        relation, n, table = signature(plan.call), plan.number, self.table_of[plan]
        join = _Join(self)
        if relation == gdl.DOES:
            join.loop([plan.call[1], plan.call[2]], f"M[{MOVES}]")
        elif relation != gdl.TRUE:
            self.names[f"facts{n}"] = plan.facts
            join.loop([plan.call], f"facts{n}")
        elif isinstance(fluent := plan.call[1], str):
            join.loop([fluent], f"S[{FACTS}]")
        else:
            group = f"S[{GROUPS}].get({self.constant(fluent[0])}, ())"
            shapes = self._fact_shapes
            if shapes is not None and [s for s in shapes if s[0] == fluent[0]] == [signature(fluent)]:
                join.loop(["?_", *fluent[1:]], group)
            else:
                join.loop([fluent], group)
        key = _packed(join.value(name) for name in plan.inputs)
        answer = _packed(join.value(name) for name in plan.outputs)
        if plan.inputs:
            start, action = "index = {None: ()}", f"index.setdefault({key}, []).append({answer})"
        else:
            start = "index = {None: ()}; out = []"
            action = f"out.append({answer}); index[()] = out"
        lines = [start, *join.statements(action)]
        if relation in (gdl.TRUE, gdl.DOES):
            self._function(f"index{n}({table})", [*lines, f"{table}[{n}] = index", "return index"])
        else:
            self._function(f"make{n}()", [*lines, "return index"])
            self._lines.append(f"index{n} = make{n}()")


class _Join:
    """The loops and tests of one rule body."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self._lines: list[Line] = []
        self._local: dict[str, str] = {}
        self._fresh = (f"v{number}" for number in itertools.count())

    def clause(self, plan: Plan, clause: Clause, inputs: list[str]) -> list[str]:
        for pattern, name in zip(clause.inputs, inputs, strict=True):
            self._match(pattern, name)
        wanted = variables(*clause.outputs)
        settled = None  # from this line on, the body only has to succeed once
        for step in clause.steps:
            if settled is None and all(name in self._local for name in wanted):
                settled = len(self._lines)
            self._step(plan, step, clause.offset)
        if not plan.outputs:
            return self.statements("return @True")
        if settled is not None and sum(kind == "for" for kind, _ in self._lines[settled:]) > 1:
            rest = self._lines[settled:]
            self._lines[settled:] = [("if", f"any({_generator('True', rest)})")]
        recursion = "X" if plan in self._module.cycle_of else None
        outputs = [
            self._built(term, clause.offset, recursion) if clause.may_grow else self.value(term)
            for term in clause.outputs
        ]
        lines = self.statements(f"out.add({_packed(outputs)})")
        # One loop cannot multiply answers, so they are counted only after each run of the innermost one.
        loops = [line for line in lines if line.lstrip().startswith("for ")]
        if len(loops) > 1 or (loops and recursion):
            indent = loops[-1][: -len(loops[-1].lstrip())]
            lines.append(f"{indent}if len(out) > {MAX_ANSWERS}: L.too_many({clause.offset})")
        return lines

    def _step(self, plan: Plan, step: Subgoal, offset: int) -> None:
        # What a recursion asks for can grow without end, just as its answers can.
        is_recursive = step.callee is not None and self._module.share_a_cycle(plan, step.callee)
        inputs = [self._built(term, offset, "X") if is_recursive else self.value(term) for term in step.inputs]
        if step.callee and step.callee.function and plan in self._module.cycle_of:
            self._lines.append(("if", f"L.computed({offset}, X)"))
        if step.callee is None:
            self._lines.append(("if", f"{inputs[0]} != {inputs[1]}"))
        elif not step.literal.positive:
            # Asked from outside any running fixpoint, since a negation needs the final answer.
            self._lines.append(("if", f"not {self._module.call(step.callee, inputs)}"))
        elif step.outputs:
            self.loop(step.outputs, self._module.call(step.callee, inputs, plan))
        else:
            self._lines.append(("if", self._module.call(step.callee, inputs, plan)))

    def _built(self, term: Term, offset: int, recursion: str | None) -> str:
        """The value of a term, checked against the limits if it is made here."""
        if isinstance(term, str) or not variables(term):
            return self.value(term)
        return f"L.built({self.value(term)}, {offset}, {recursion})"

    def value(self, term: Term) -> str:
        names = variables(term)
        if not names:
            return self._module.constant(term)
        if isinstance(term, str):
            return self._local[term]
        if depth(term) > MAX_INLINE_DEPTH:
            pairs = ", ".join(f"{self._module.constant(name)}: {self._local[name]}" for name in names)
            return f"fill({self._module.constant(term)}, {{{pairs}}})"
        return _packed([self._module.constant(term[0]), *map(self.value, term[1:])])

    def loop(self, patterns: list[Term], source: str) -> None:
        targets = [next(self._fresh) for _ in patterns]
        self._lines.append(("for", f"{_packed(targets)} in {source}"))
        for pattern, target in zip(patterns, targets, strict=True):
            self._match(pattern, target)

    def _match(self, pattern: Term, subject: str) -> None:
        if all(name in self._local for name in variables(pattern)):
            self._lines.append(("if", f"{subject} == {self.value(pattern)}"))
        elif isinstance(pattern, str):
            assert is_variable(pattern)
            self._local[pattern] = subject
        else:
            name = self._module.constant(pattern[0])
            shape = f"type({subject}) is tuple and len({subject}) == {len(pattern)} and {subject}[0] == {name}"
            self._lines.append(("if", shape))
            self.loop(list(pattern[1:]), f"({subject}[{'1' if len(pattern) == 2 else '1:'}],)")

    def statements(self, action: str) -> list[str]:
        lines = self._lines
        loops = [place for place, (kind, _) in enumerate(lines) if kind == "for"]
        if len(loops) > MAX_LOOPS:
            inner = lines[loops[MAX_LOOPS] :]
            targets = _packed(text.partition(" in ")[0] for kind, text in inner if kind == "for")
            lines = [*lines[: loops[MAX_LOOPS]], ("for", f"{targets} in {_generator(targets, inner)}")]
        nested = [f"{' ' * level}{kind} {text}:" for level, (kind, text) in enumerate(_merged(lines))]
        return [*nested, " " * len(nested) + action]


def _merged(lines: list[Line]) -> list[Line]:
    merged: list[Line] = []
    for kind, run in itertools.groupby(lines, key=lambda line: line[0]):
        texts = [text for _, text in run]
        merged += [(kind, text) for text in (texts if kind == "for" else [" and ".join(texts)])]
    return merged


def _generator(value: str, lines: list[Line]) -> str:
    start = [] if lines[0][0] == "for" else [("for", "_ in (0,)")]
    return f"({value} {' '.join(f'{kind} {text}' for kind, text in start + _merged(lines))})"
