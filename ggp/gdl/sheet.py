"""A checked rule sheet: the rules that affect play, and every finding on the text."""

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields
from functools import cached_property, lru_cache, partial

from ggp.errors import MoveError
from ggp.gdl import rules as gdl
from ggp.gdl.findings import Finding, Source
from ggp.gdl.places import ANY_SYMBOL, Vocabulary
from ggp.gdl.rules import Computed, Rule
from ggp.gdl.sentences import Sentence
from ggp.gdl.strict import strict_kif
from ggp.gdl.syntax.kif import parse_term
from ggp.gdl.terms import Signature, Term, can_match, to_kif
from ggp.system.text import excerpt, printable


@dataclass(frozen=True, eq=False)
class Sheet:
    source: Source
    roles: tuple[Term, ...]
    rules: list[Rule]
    spelling: dict[str, str]
    findings: list[Finding]
    sentences: list[Sentence]  # the sound ones, also those that do not affect play
    # Set when argument patterns cannot rule out recursion through negation; the ground rules then decide.
    suspect_negation: Finding | None
    chance: int | None  # the number of the role that moves at random
    title: str | None = None  # the game's name, if it is not its file's
    is_translated: bool = False  # from Stanford's language, so that the rules are not as the author wrote them
    computed: dict[str, Computed] = field(default_factory=dict)  # by a relation's name

    @cached_property
    def has_percepts(self) -> bool:
        return any(rule.relation == gdl.SEES for rule in self.rules)

    @property
    def is_gdl2(self) -> bool:
        return self.has_percepts or self.chance is not None

    @property
    def is_chance_guessed(self) -> bool:
        """Whether a role of another name is taken for `random`, since a manager has scrambled the rules."""
        return self.chance is not None and self.roles[self.chance] != "random"

    @property
    def players(self) -> list[int]:
        """The numbers of the roles other than chance."""
        return [role for role in range(len(self.roles)) if role != self.chance]

    def text(self, term: Term) -> str:
        return self._text(term)

    @cached_property
    def _text(self) -> Callable[[Term], str]:
        return lru_cache(1 << 16)(partial(to_kif, spelling=self.spelling))

    def __getstate__(self) -> dict[str, object]:
        """Without what was cached."""
        return {own.name: getattr(self, own.name) for own in fields(self)}

    def texts(self, terms: Iterable[Term]) -> tuple[str, ...]:
        return tuple(sorted(map(self._text, terms)))

    def role_name(self, role: int) -> str:
        return self.text(self.roles[role])

    def role_number(self, role: object) -> int:
        """Takes the role's KIF text in any letter case. Raises MoveError."""
        term = parse_term(str(role))
        if term not in self.roles:
            known = printable(", ".join(map(self.text, self.roles)))
            raise MoveError(f"'{excerpt(str(role))}' is not a role; the roles are {known}")
        return self.roles.index(term)

    @cached_property
    def digest(self) -> str:
        """The same for the same rules, whatever their layout, comments and letter case."""
        plain = [(rule.head, [literal[:2] for literal in rule.body]) for rule in self.rules]
        return hashlib.sha256(ascii((plain, self.chance)).encode()).hexdigest()

    @cached_property
    def vocabulary(self) -> Vocabulary:
        rows = [Rule((name, *[ANY_SYMBOL] * (own.arity + 1))) for name, own in self.computed.items()]
        return Vocabulary(self.rules + rows)

    def place(self, relation: Signature, role: Term) -> int:
        """The offset of the first rule of a keyword that can apply to the role, or else of the role itself."""
        for rule in self.rules:
            if rule.relation == relation and (relation == gdl.TERMINAL or can_match(rule.head[1], role)):
                return rule.offset
        return next(rule.offset for rule in self.rules if rule.head == ("role", role))

    def kif(self) -> str:
        """The rules as a manager sends them: strict KIF on one line. Computed relations must be tabulated first."""
        return " ".join(strict_kif(self.rules, self.sentences, self.spelling))
