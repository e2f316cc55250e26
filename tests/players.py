"""Players that tests load as `players:Name`."""

import math
import os
import signal
import sys
import time

import agent
import ggp


class First(ggp.Player):
    def play(self, turn):
        print("a stray print must do no harm")
        return turn.legal[0].upper()


class Illegal(ggp.Player):
    def play(self, turn):
        return "(no such move)"


class Raises(ggp.Player):
    def play(self, turn):
        raise ValueError("on purpose")


class Hangs(ggp.Player):
    def play(self, turn):
        time.sleep(1_000)


class ProposesThenHangs(ggp.Player):
    def play(self, turn):
        turn.propose(turn.legal[-1])
        time.sleep(1_000)


class Dies(ggp.Player):
    def play(self, turn):
        os.kill(os.getpid(), signal.SIGKILL)


class Hoards(ggp.Player):
    def play(self, turn):
        self.hoard = b"x" * (700 << 20)
        time.sleep(1_000)


class Patient(ggp.Player):
    def play(self, turn):
        while turn.seconds_left():
            time.sleep(0.01)
        return turn.legal[0]


class Spy(ggp.Player):
    """Notes all that it is handed."""

    def play(self, turn):
        turn.propose(turn.legal[0], seen=repr((turn.history, self.seat.game.facts(turn.state), self.seat.rng.random())))
        return turn.legal[0]


class Red(ggp.Player):
    def play(self, turn):
        return "watch" if turn.history else "(set red red green green)"


class Pink(ggp.Player):
    def play(self, turn):
        return "watch" if turn.history else "(set pink pink green green)"


class HoardsWhileWaiting(First):
    def ponder(self, seconds_left):
        self.hoard = b"x" * (700 << 20)


class HoldsTheGil(First):
    def ponder(self, seconds_left):
        sum(range(10**13))


class Exits(ggp.Player):
    def play(self, turn):
        sys.exit(3)


class Asks(ggp.Player):
    def play(self, turn):
        return input("my move? ")


class DiesWarmingUp(First):
    @classmethod
    def _warm_up(cls, game):
        os._exit(1)


class Boundless(ggp.Player):
    def play(self, turn):
        move = turn.legal[0]
        turn.propose(move, math.inf, {move: math.nan}, error_bound=-math.inf, playouts=self, odd={1: {2, 3}})
        return move


class Batched(ggp.Player):
    def play(self, turn):
        game, role = self.seat.game, self.seat.role
        mask = game.batch(2, turn.state).legal(role)[1]
        assert (game.engine, "(role x)" in game.rules) == ("circuit", True)
        return game.all_moves(role)[mask.argmax()]


class Heir(agent.Agent):
    def start(self):
        self.moves = 0

    def play(self, turn):
        self.moves += 1
        return super().play(turn)


class Delegates(ggp.Player):
    def start(self):
        self.adviser = agent.Agent()

    def play(self, turn):
        return self.adviser.play(turn)


class FailsToThink(ggp.Player):
    def play(self, turn):
        turn.propose(turn.legal[0], method=ggp.player.PLACEHOLDER)
        raise MemoryError


class Garbles(ggp.Player):
    def play(self, turn):
        return "(bet"
