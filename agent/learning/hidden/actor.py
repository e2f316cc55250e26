"""The policy network: from what a role has been told to the odds of its moves.

A step is a few *tokens*: the role's move, each percept, and one for them all together. The hidden layer adds up their
weights, so it is also the role's memory. Some of its units fade with each step, and so tell recent news from old.
"""

import math
from typing import NamedTuple, cast

import numpy as np

from agent.learning.network import Network, aligned, move_parts
from agent.learning.policy import guess
from agent.worlds.strategy import LearntStrategy, News, heard, lone_view
from agent.worlds.survey import tells_legal_moves
from ggp.batch import Batch, View
from ggp.gdl.terms import Term
from ggp.kernels.arrays import F32_1D, F32_2D, I32_1D, I64_1D, I64_2D, U32_1D, Array
from ggp.kernels.bits import lowest_bit, mix
from ggp.kernels.jit import helper, kernel
from ggp.kernels.units import UNITS, get, put, where_positive

WHOLE_STEPS = 256  # tokens, which steps share by a hash; a power of two
FADING = 16  # units of each block
SHARPNESS = 16.0  # from a guess to a logit
FAINT = -10.0  # a move whose logit is this far below the highest is never drawn
KEPT = np.append(np.linspace(0, 0.9, FADING), np.ones(UNITS - FADING)).astype(np.float32)  # [unit]: at each step


class Lexicon(NamedTuple):
    """Tokens are numbered: moves, percepts, whole steps, and last a bias for each role."""

    move_keys: I64_1D
    first_moves: I64_1D  # [role]: where its moves begin; and then their end
    heard: I64_2D  # [role, word]: a bit for each of its percepts
    first_step: int
    sees_moves: bool  # as in plain GDL
    knows_legal: bool  # the percepts tell each player its legal moves


def lexicon(start: Batch) -> Lexicon:
    if (key := ("lexicon", start.rows.tobytes())) not in (memo := start.memo()):
        roles = np.arange(len(start.sheet.roles) + 1)
        memo[key] = Lexicon(
            start.move_keys(),
            np.searchsorted(list(map(start.mover, range(start.move_count))), roles),
            heard(start),
            start.move_count + len(start.percepts),
            not start.sheet.is_gdl2,
            tells_legal_moves(start),
        )
    return cast(Lexicon, memo[key])


def tokens(start: Batch) -> list[tuple[str, Term]]:
    """The kind of each, and what it stands for."""
    moves = [(f"{start.mover(move)} does", start.move(move)) for move in range(start.move_count)]
    steps = [("step", str(number)) for number in range(WHOLE_STEPS)]
    biases = [("bias", str(role)) for role in range(len(start.sheet.roles))]
    return [*moves, *((f"{role} sees", percept) for role, percept in start.percepts), *steps, *biases]


def new_actor(start: Batch, units: int) -> Network:
    """It gives all moves the same odds."""
    (names, parts), own = move_parts(start), lexicon(start)
    inputs = start.rng.normal(0, 0.1, (units // UNITS, own.first_step + WHOLE_STEPS + len(own.heard), UNITS))
    inputs[:, own.first_step : own.first_step + WHOLE_STEPS] *= 0.3
    outputs = np.zeros((len(inputs), len(names), UNITS))
    return Network(inputs, inputs, outputs, parts, 0, 0.0, 1.0).with_weights(inputs, outputs)


@helper
def list_tokens(words: Lexicon, news: News, step: int, role: int, listed: Array) -> int:
    """All that the network ever learns of a step. Returns how many there are."""
    count = 0
    for mover in range(news.joint.shape[1]):
        listed[count], count = news.joint[step, mover], count + (mover == role or words.sees_moves)
    whole = mix(words.move_keys[news.joint[step, role]] ^ role, news.keys[step, role])
    listed[count], count = words.first_step + (whole & WHOLE_STEPS - 1), count + 1
    for word in range(news.seen.shape[1]):
        left = news.seen[step, word] & words.heard[role, word]
        while left:
            listed[count], count = len(words.move_keys) + 64 * word + lowest_bit(left), count + 1
            left &= left - 1
    return count


@helper
def add_tokens(actor: Network, listed: Array, count: int, memory: Array, row: int, into: int) -> None:
    blocks, size, _ = actor.inputs.shape
    for block in range(blocks):
        sums = get(memory, row * blocks + block) * get(KEPT, 0)
        for place in range(np.uint64(count)):
            sums = sums + get(actor.inputs, block * size + listed[place])
        put(memory, into * blocks + block, sums)


@helper
def list_choices(words: Lexicon, role: int, legal: Array, listed: Array) -> int:
    """The moves that the role chooses among. Its legal ones would give a secret away, unless it is told them."""
    first = words.first_moves[role]
    count = len(legal) if words.knows_legal else int(words.first_moves[role + 1] - first)
    for place in range(count):
        listed[place] = legal[place] if words.knows_legal else first + place
    return count


@helper
def fill_odds(
    actor: Network, words: Lexicon, role: int, moves: Array, memory: Array, units: Array, logits: Array, odds: Array
) -> None:
    """Of those moves, by their numbers. The logits become the logarithms of the odds."""
    (blocks, size, _), highest, total = actor.inputs.shape, np.float32(-1e30), np.float32(0)
    for block in range(blocks):
        sums = get(memory, block) + get(actor.inputs, (block + 1) * size - len(words.heard) + role)
        put(units, block, where_positive(sums, sums))
    for move in moves:
        logits[move] = SHARPNESS * guess(actor, units, move)
        highest = max(highest, logits[move])
    for move in moves:
        odds[move] = math.exp(logits[move] - highest) if logits[move] > highest + FAINT else np.float32(0)
        total += odds[move]
    highest += math.log(total)
    for move in moves:
        logits[move], odds[move] = logits[move] - highest, odds[move] / total


@kernel
def _remember(
    actor: Network, words: Lexicon, role: int, memory: F32_2D, worlds: I64_1D, news: News, listed: I32_1D
) -> None:
    for step in range(len(worlds)):
        add_tokens(actor, listed, list_tokens(words, news, step, role, listed), memory, worlds[step], worlds[step])


@kernel
def _weigh(
    actor: Network,
    words: Lexicon,
    role: int,
    memory: F32_2D,
    worlds: I64_1D,
    view: View,
    units: F32_2D,
    choices: U32_1D,
    room: F32_2D,
    odds: F32_1D,
) -> None:
    for state in range(len(worlds)):
        place = state * len(words.heard) + role
        first, last = view.starts[place], view.starts[place + 1]
        if last - first > 1:
            moves = choices[: list_choices(words, role, view.moves[first:last], choices)]
            fill_odds(actor, words, role, moves, memory[worlds[state]], units, room[0], room[1])
            for listed in range(first, last):
                odds[listed] = room[1, view.moves[listed]]


class Actor(LearntStrategy):
    label = "the policy network"

    def __init__(self, start: Batch, network: Network, loyalty: float = 0.0) -> None:
        super().__init__(start)
        self.network, self._words, self._loyalty = network, lexicon(start), loyalty

    def blank(self, role: int, worlds: int) -> Array:
        return aligned((worlds, self.network.units))

    def remember(self, role: int, memory: Array, worlds: Array, news: News) -> None:
        listed = np.empty(self.network.inputs.shape[1], np.int32)
        _remember(self.network, self._words, role, memory, worlds, news, listed)

    def weigh(self, role: int, memory: Array, worlds: Array, view: View, odds: Array) -> None:
        units, room = aligned((len(self.network.inputs), UNITS)), np.empty((2, self._start.move_count), np.float32)
        _weigh(
            self.network, self._words, role, memory, worlds, view, units, np.empty(room.shape[1], np.uint32), room, odds
        )

    def prior(self, role: int, memory: Array, moves: Array) -> tuple[Array, float]:
        odds = np.zeros(len(moves), np.float32)
        self.weigh(role, memory, np.zeros(1, np.int64), lone_view(moves, role, len(self._words.heard)), odds)
        return (odds + 1e-6) / (odds + 1e-6).sum(), self._loyalty
