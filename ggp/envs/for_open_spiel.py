"""A game in OpenSpiel's form. Roles that choose at once do so in turn, and see nothing of each other's choice."""

import zlib
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyspiel

from ggp.envs.observing import Sight, extended
from ggp.envs.survey import outline
from ggp.errors import DeadEndError, MoveError, UsageError
from ggp.game import Game, load, loads
from ggp.history import Step
from ggp.kernels.arrays import Array
from ggp.reasoner.engine import MAX_MATCH_STEPS
from ggp.state import State
from ggp.system.text import printable

PACKED = "packed-"  # before the rules as a parameter, which can hold no brackets
MAX_RECALLED_STEPS = 64  # in the tensor of an information state
PARAMETERS: dict[str, Any] = {"game": "tictactoe", "observation": "", "memory": 16, "max_steps": MAX_MATCH_STEPS}
_Kinds = pyspiel.GameType


@dataclass(frozen=True)
class _Moment:
    """A state with its past, and the moves of this step so far. Roles without a choice have made theirs."""

    state: State
    steps: tuple[tuple[tuple[str, ...], tuple[tuple[str, ...], ...]], ...] = ()  # the moves and percepts, by role
    chosen: tuple[str | None, ...] = ()  # empty once the match is over

    def __deepcopy__(self, _memo: object) -> "_Moment":
        return self


def _game_type(**traits: Any) -> Any:
    usual = {
        "dynamics": _Kinds.Dynamics.SEQUENTIAL,
        "chance_mode": _Kinds.ChanceMode.EXPLICIT_STOCHASTIC,
        "information": _Kinds.Information.IMPERFECT_INFORMATION,
        "utility": _Kinds.Utility.GENERAL_SUM,
        "reward_model": _Kinds.RewardModel.TERMINAL,
        "max_num_players": 100,
        "min_num_players": 1,
        "provides_information_state_string": True,
        "provides_information_state_tensor": False,
        "provides_observation_string": True,
        "provides_observation_tensor": True,
    }
    return _Kinds("ggp", "A game in GDL", **(usual | traits), parameter_specification=PARAMETERS)


class SpielGame(pyspiel.Game):  # type: ignore[misc]
    """Its parameters hold the rules, so that OpenSpiel can make it again from its text."""

    def __init__(self, given: dict[str, Any] | None = None, game: Game | None = None) -> None:
        given = PARAMETERS | (given or {})
        if game is not None:
            given["game"] = PACKED + zlib.compress(game.rules.encode()).hex()
        elif (name := given["game"]).startswith(PACKED):
            game = loads(zlib.decompress(bytes.fromhex(name.removeprefix(PACKED))).decode())
        else:
            game = load(name)
        self.game, self.max_steps = game, given["max_steps"]
        self.sight, sheet = Sight(game, given["observation"] or None, given["memory"]), game.sheet
        self.numbers = [{move: number for number, move in enumerate(game.all_moves(role))} for role in game.roles]
        longest, goal_sum = outline(game)
        steps = min(longest or self.max_steps, self.max_steps)
        if self.max_steps < (longest or MAX_MATCH_STEPS):
            goal_sum = None  # a match that is cut off is scored where it stands
        self.recall = Sight(game, None, steps) if sheet.is_gdl2 and steps <= MAX_RECALLED_STEPS else None
        is_perfect = not sheet.is_gdl2 and game.takes_turns
        goals = game.batch(0).goal_analysis
        kind = _game_type(
            chance_mode=getattr(_Kinds.ChanceMode, "DETERMINISTIC" if sheet.chance is None else "EXPLICIT_STOCHASTIC"),
            information=getattr(_Kinds.Information, "PERFECT_INFORMATION" if is_perfect else "IMPERFECT_INFORMATION"),
            utility=getattr(_Kinds.Utility, "GENERAL_SUM" if goal_sum is None else "CONSTANT_SUM"),
            provides_information_state_tensor=self.recall is not None,
        )
        info = pyspiel.GameInfo(
            num_distinct_actions=max(len(self.numbers[role]) for role in sheet.players),
            max_chance_outcomes=0 if sheet.chance is None else len(self.numbers[sheet.chance]),
            num_players=len(sheet.players),
            min_utility=goals.floor,
            max_utility=max(goals.goals, default=0.0),
            utility_sum=goal_sum,
            max_game_length=steps * len(sheet.players),
        )
        super().__init__(kind, info, given)
        self._first = self.opened(_Moment(game.initial_state))

    def new_initial_state(self) -> "SpielState":
        return SpielState(self, self._first)

    def make_py_observer(self, kind: Any = None, options: Any = None) -> "_SpielObserver":
        if not isinstance(kind, pyspiel.IIGObservationType):
            kind = pyspiel.IIGObservationType(perfect_recall=False)
        if options or not kind.public_info or kind.private_info != pyspiel.PrivateInfoType.SINGLE_PLAYER:
            raise UsageError("the rules say what each player is told, and not which of that is public")
        return _SpielObserver(self, has_recall=kind.perfect_recall)

    def policy(self, function: Any) -> Any:
        """A function of a role and a history, such as the agent's solutions have, as a policy of OpenSpiel's."""
        from open_spiel.python.policy import Policy

        def odds(state: SpielState, player_id: int | None = None) -> dict[int, float]:
            role = self.game.sheet.players[state.current_player() if player_id is None else player_id]
            given = function(self.game.roles[role], state.steps_of(role))
            return dict.fromkeys(state.legal_actions(), 0.0) | {self.numbers[role][m]: p for m, p in given.items() if p}

        wrapped = Policy(self, list(range(self.num_players())))
        wrapped.action_probabilities = odds
        return wrapped

    def opened(self, moment: _Moment) -> _Moment:
        """Plays on until some role has a choice, or the match is over."""
        game = self.game
        while None not in moment.chosen:
            if moves := tuple(map(str, moment.chosen)):
                self.sight.guard_state(moment.state)
                seen = tuple(game.sees(moment.state, moves, role) if game.sheet.is_gdl2 else () for role in game.roles)
                moment = _Moment(game.next(moment.state, moves), (*moment.steps, (moves, seen)))
            if game.is_terminal(moment.state) or len(moment.steps) >= self.max_steps:
                break
            legal = [game.legal(moment.state, role) for role in game.roles]
            if not all(legal):
                raise DeadEndError(printable(f"{game.name}: {game.roles[legal.index(())]} has no legal move"))
            moment = replace(moment, chosen=tuple(None if own[1:] else own[0] for own in legal))
        return moment


class SpielState(pyspiel.State):  # type: ignore[misc]
    def __init__(self, game: SpielGame, moment: _Moment) -> None:
        super().__init__(game)
        self.moment = moment

    @property
    def _mover(self) -> int:
        return self.moment.chosen.index(None)

    def current_player(self) -> Any:
        if self.is_terminal():
            return pyspiel.PlayerId.TERMINAL
        players = self.get_game().game.sheet.players
        return players.index(self._mover) if self._mover in players else pyspiel.PlayerId.CHANCE

    def is_terminal(self) -> bool:
        return not self.moment.chosen

    def _legal_actions(self, _player: int) -> list[int]:
        own = self.get_game()
        legal = own.game.legal(self.moment.state, own.game.roles[self._mover])
        return sorted(map(own.numbers[self._mover].__getitem__, legal))

    def chance_outcomes(self) -> list[tuple[int, float]]:
        legal = self._legal_actions(pyspiel.PlayerId.CHANCE)
        return [(action, 1 / len(legal)) for action in legal]

    def _apply_action(self, action: int) -> None:
        if self.is_terminal() or action not in self._legal_actions(self.current_player()):
            raise MoveError(f"action {action} is not legal here")
        chosen = list(self.moment.chosen)
        chosen[self._mover] = self._action_to_string(self.current_player(), action)
        self.moment = self.get_game().opened(replace(self.moment, chosen=tuple(chosen)))

    def _action_to_string(self, player: int, action: int) -> str:
        game: Game = self.get_game().game
        role = game.sheet.chance if player == pyspiel.PlayerId.CHANCE else game.sheet.players[player]
        moves = () if role is None else game.all_moves(game.roles[role])
        return moves[action] if action < len(moves) else f"no move {action}"

    def returns(self) -> list[float]:
        game = self.get_game().game
        goals = (game.goal(self.moment.state, game.roles[r]) if self.is_terminal() else 0 for r in game.sheet.players)
        return list(map(float, goals))

    def steps_of(self, role: int) -> list[Step]:
        """What the role has been told."""
        is_hidden = self.get_game().game.sheet.is_gdl2
        steps = self.moment.steps
        return [Step(moves[role], None, seen[role]) if is_hidden else Step(moves[role], moves) for moves, seen in steps]

    def __str__(self) -> str:
        lines = self.get_game().game.picture(self.moment.state)
        made = [moves for moves, _ in self.moment.steps] + [tuple(move or "?" for move in self.moment.chosen)]
        return "\n".join(map(printable, [*lines, "; ".join(map(" ".join, made))]))


class _SpielObserver:
    """With recall it gives an information state, and else an observation."""

    def __init__(self, own: SpielGame, *, has_recall: bool) -> None:
        self._game, self._numbers, self._has_recall = own.game, own.numbers, has_recall
        self._sight = sight = own.recall if has_recall else own.sight
        self.tensor: Array | None = None
        self.dict: dict[str, Array] = {}
        if sight is not None:
            players = [own.game.roles[role] for role in own.game.sheet.players]
            shape = max(map(sight.shape, players))
            # Planes stay a plain cube, which tells who is to move. Else the player comes first.
            self.tensor = np.zeros(len(players) * sight.is_log + np.prod(shape), np.float32)
            self.dict = {"player": self.tensor[: len(players)]} if sight.is_log else {}
            self.dict[sight.kind] = self.tensor[len(players) * sight.is_log :].reshape(shape)

    def set_from(self, state: SpielState, player: int) -> None:
        game, sight = self._game, self._sight
        if sight is None or self.tensor is None:
            return
        self.tensor[:] = 0
        if not sight.is_log:
            self.dict[sight.kind][:] = sight.of_state(state.moment.state)
            return
        name = game.roles[role := game.sheet.players[player]]
        log = np.zeros((1, *sight.shape(name)), np.int8)
        for moves, seen in state.moment.steps:
            told = np.isin(game.all_percepts(name), seen[role])
            log = extended(log, np.array([self._numbers[role][moves[role]]]), told[None])
        self.dict["player"][player], self.dict[sight.kind][:, : log.shape[2]] = 1, log[0]

    def string_from(self, state: SpielState, player: int) -> str:
        game, moment, sight = self._game, state.moment, self._sight
        role = game.sheet.players[player]
        if not self._has_recall and sight is not None and not sight.is_log:
            return " ".join(game.facts(moment.state))
        steps = state.steps_of(role)
        steps = steps if self._has_recall or sight is None else steps[-sight.memory :]
        told = [" ".join(step.moves or (str(step.move), *(step.percepts or ()))) for step in steps]
        has_chosen = self._has_recall and moment.chosen and len(game.legal(moment.state, game.roles[role])) > 1
        return "; ".join([game.roles[role], *told, *filter(None, [moment.chosen[role]] if has_chosen else ())])


pyspiel.register_game(_game_type(), SpielGame)
