from typing import Any

import click

from agent.cli import options
from ggp.errors import MoveError
from ggp.gdl import rules as gdl
from ggp.gdl.lint import Suggester
from ggp.gdl.syntax.kif import parse_term
from ggp.gdl.terms import Term, arguments, signature
from ggp.match.lines import follow_line
from ggp.state import facts_of
from ggp.system.text import excerpt, printable
from ggp.why.explaining import Explainer, Reason


def _as_json(reason: Reason) -> dict[str, Any]:
    return {"text": reason.text, "line": reason.line, "parts": list(map(_as_json, reason.parts))}


@click.command()
@click.argument("game")
@click.argument("sentence")
@click.argument("moves", nargs=-1, metavar="[MOVE]...")
@options.as_json
@options.syntax
def why(game: str, sentence: str, moves: tuple[str, ...], as_json: bool) -> None:
    """Show why a sentence in KIF holds after these moves, or why not. Forced moves are left out.

    A fact of the state, and a sentence that depends on moves, are explained by the last step.
    """
    loaded = options.load_game(game)
    sheet, atom = (
        loaded.sheet,
        parse_term(sentence if "(" in sentence or " " not in sentence.strip() else f"({sentence})"),
    )
    is_negated = signature(atom) == ("not", 1)
    atom = atom[1] if is_negated else atom
    known = {rule.relation for rule in sheet.rules} | {gdl.TRUE, gdl.DOES, gdl.DISTINCT, *gdl.QUERIES}
    name, arity = signature(atom)
    if (name, arity) not in known and (f"{name} view", arity) in known:  # a keyword of Stanford's language
        atom = (f"{name} view", *arguments(atom))
    if signature(atom) not in known:
        if signature(atom) not in sheet.vocabulary.at((gdl.TRUE, 0)):
            hint = Suggester(sheet.spelling).hint(name, [own for own, _ in known if " " not in own])
            raise MoveError(printable(f"{excerpt(sentence)} is of no relation that bears on play, and no fact{hint}"))
        atom = ("true", atom)
    steps, state, _ = follow_line(loaded, moves, may_be_stuck=True)
    before = loaded.initial_state
    for step in steps[:-1]:
        before = loaded.next(before, step.moves or ())
    last: list[Term] | None = list(map(parse_term, steps[-1].moves or ())) if steps else None
    now, earlier = Explainer(sheet, facts_of(state)), Explainer(sheet, facts_of(before), last)
    if signature(atom) == gdl.TRUE:
        holds, cause = earlier.explain(("next" if steps else "init", atom[1]))
        reason = Reason(f"{sheet.text(atom)} {'holds' if holds else 'does not hold'}, since", None, (cause,))
    else:
        holds, reason = (earlier if signature(atom) in gdl.dependents(sheet.rules, gdl.DOES) else now).explain(atom)
    if as_json:
        options.emit({"holds": holds != is_negated, "reason": _as_json(reason)})
    else:
        click.echo("\n".join(map(printable, reason.lines())))
