"""A solved game's whole strategy as a file: each choice that a player can face while it follows the strategy."""

import itertools
import json
import os
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import msgspec
from msgspec import Struct

from agent.api.solving import Solution
from agent.hidden.cfr.whole_game import NAME as CFR
from ggp.errors import MoveError, RecordError, TooLargeError
from ggp.game import Game, loads
from ggp.guarantee import Guarantee
from ggp.history import Step
from ggp.match.histories import History, after, checked_history, player_number
from ggp.records.lines import json_lines, read_stored
from ggp.state import State

FORMAT, VERSION = "ggp-strategy", 1
MAX_CHOICES = 2_000_000


class StoredStep(Struct, frozen=True):
    move: str
    percepts: tuple[str, ...]


class Choice(Struct, omit_defaults=True):
    """It has a `state` where the rules show every move, and else a `history`."""

    role: str
    state: tuple[str, ...] | None = None
    history: tuple[StoredStep, ...] | None = None
    policy: dict[str, float] | None = None
    same_as: tuple[StoredStep, ...] | None = None  # from here on, the role plays as after that history


class StoredStrategy(Struct):
    format: str
    version: int
    game: str
    rules: str
    values: dict[str, float]
    guarantee: Guarantee
    error_bound: float | None
    exploitability: float | None
    choices: list[Choice]


def _stored(history: Sequence[Step]) -> tuple[StoredStep, ...]:
    return tuple(StoredStep(step.move or "", step.percepts or ()) for step in history)


def _choices(solution: Solution, role: int) -> Iterator[Choice]:
    """Walks the role's histories, each with the odds of the states that fit it, against every move of the others.

    A mixed strategy from CFR depends on the whole history, and covers even moves that it never makes. Any other
    depends on those odds alone, so each set of them is listed once, which keeps the list finite.
    """
    game, name, is_cfr = solution.game, solution.game.roles[role], solution.method.startswith(CFR)
    is_hidden = game.sheet.is_gdl2
    waiting: deque[tuple[History, dict[State, float]]] = deque([((), {game.initial_state: 1.0})])
    first_seen: dict[object, History] = {}
    while waiting:
        history, odds = waiting.popleft()
        if not (odds := {state: share for state, share in odds.items() if not game.is_terminal(state)}):
            continue
        total, state = sum(odds.values()), next(iter(odds))
        key = history if is_cfr else frozenset((state, round(share / total, 12)) for state, share in odds.items())
        if (earlier := first_seen.setdefault(key, history)) is not history:
            yield from [Choice(name, history=_stored(history), same_as=_stored(earlier))] * is_hidden
            continue
        own: Sequence[str] = game.legal(state, name)
        if len(own) > 1 or is_hidden:
            policy = solution.policy_in_time(role, history, state)
            place = {"history": _stored(history)} if is_hidden else {"state": game.facts(state)}
            yield msgspec.structs.replace(Choice(name, policy=policy), **place)
            own = own if is_cfr else list(policy)
        following: defaultdict[History, defaultdict[State, float]] = defaultdict(lambda: defaultdict(float))
        for state, share in odds.items():
            options = [own if mover == name else game.legal(state, mover) for mover in game.roles]
            joint = list(itertools.product(*options))
            for moves in joint:
                reached, told = after(game, (state, {role: history}), moves)
                following[told[role]][reached] += share / total / len(joint)
        waiting += following.items()


def all_choices(solution: Solution, seconds: float) -> Iterator[Choice]:
    """Raises TooLargeError."""
    deadline = time.monotonic() + seconds
    choices = (choice for role in solution.game.sheet.players for choice in _choices(solution, role))
    for number, choice in enumerate(choices):
        if number == MAX_CHOICES:
            raise TooLargeError(f"the strategy has more than the limit of {MAX_CHOICES:,} choices")
        if time.monotonic() > deadline:
            raise TooLargeError(f"the strategy was not listed in {seconds:g} s, so nothing is written; raise --seconds")
        yield choice


def strategy_json(solution: Solution, seconds: float) -> bytes:
    """Raises TooLargeError."""
    game, choices = solution.game, list(all_choices(solution, seconds))
    claims = solution.values, solution.guarantee, solution.error_bound, solution.exploitability
    stored = StoredStrategy(FORMAT, VERSION, game.name, game.rules, *claims, choices)
    return json.dumps(msgspec.to_builtins(stored)).encode() + b"\n"


def load_strategy(path: str | os.PathLike[str]) -> Callable[[str, Sequence[Step]], dict[str, float]]:
    """The policy in a file from `ggp solve --output`, as a function of a role and a history."""
    lines = json_lines(Path(path), read_stored(Path(path)))
    if len(lines) != 1:
        raise RecordError(f"{path} is not a {FORMAT} file, which holds one whole JSON object")
    lines[0].check(FORMAT, VERSION)
    stored = lines[0].typed(StoredStrategy)
    game: Game = loads(stored.rules, "interpreter")
    choices = {(choice.role, choice.state, choice.history): choice for choice in stored.choices}

    def policy(role: str, history: Sequence[Step] = ()) -> dict[str, float]:
        number = player_number(game, role)
        name, (steps, state) = game.roles[number], checked_history(game, number, history, game.initial_state)
        if state is not None and not game.sheet.is_gdl2:
            if len(legal := game.legal(state, name)) == 1:
                return {legal[0]: 1.0}
            found = choices.get((name, game.facts(state), None))
        else:
            place: tuple[StoredStep, ...] = ()
            for step in _stored(steps):
                found = choices.get((name, None, place := (*place, step)))
                place = place if found is None or found.same_as is None else found.same_as
            found = choices.get((name, None, place))
        if found is None or found.policy is None:
            raise MoveError("the strategy never leads to this history")
        return dict(found.policy)

    return policy
