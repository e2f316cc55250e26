"""What is known of one game: a champion that has won its place, and a candidate that is in training."""

from collections import defaultdict
from dataclasses import dataclass, field, replace

from agent.hidden.blueprint.table import ROWS
from agent.hidden.blueprint.training import Blueprint
from agent.learning.arena import Trial
from agent.learning.evaluator import LearntEvaluator
from agent.learning.hidden.practice import Pupil
from agent.learning.network import Network
from agent.search.evaluator import Evaluator, Playouts, TracedPlayouts
from agent.settings import Settings
from ggp.batch import Batch


@dataclass(frozen=True, order=True)
class Contender:
    """A way to value leaves; by default, plain playouts. Of two champions the greater has come further."""

    positions: int = 0  # behind its network
    wins: int = 0  # the trials that it and those before it have won
    uses_rave: bool = False
    mix: float = 0.0
    network: Network | None = field(default=None, compare=False)

    def evaluator(self, start: Batch, settings: Settings) -> Evaluator:
        if self.network is not None:
            return LearntEvaluator(start, settings, self.network, self.mix)
        return (TracedPlayouts if self.uses_rave else Playouts)(start, settings)


@dataclass
class Learnt:
    candidate: Network
    positions: int = 0  # of its self-play
    seconds: float = 0.0  # of processor time
    champion: Contender = Contender()
    trials: defaultdict[str, Trial] = field(default_factory=lambda: defaultdict(Trial))  # of its challengers, by name
    record: Trial = field(default_factory=Trial)  # of the champion against the untrained agent
    blueprint: Blueprint = field(default_factory=Blueprint)  # only where information is hidden, as is the next
    pupil: Pupil | None = None
    loss: float | None = None  # of the candidate, in this run

    def crown(self, champion: Contender, record: Trial) -> None:
        self.champion, self.record, self.trials = champion, record, defaultdict(Trial)

    def merged(self, other: "Learnt") -> "Learnt":
        """The better of each part, so that a second writer cannot undo the work of the first."""
        longer = max(self, other, key=lambda each: (each.positions, each.champion, _pairs(each)))
        ahead = max(self, other, key=lambda each: (each.champion, len(each.record.gains)))
        found = replace(longer, record=ahead.record, blueprint=_better(self.blueprint, other.blueprint))
        found.pupil = max(self.pupil, other.pupil, key=lambda each: (each.crowned, each.choices) if each else ())
        if ahead.champion > found.champion:
            found.crown(ahead.champion, ahead.record)
        return found


def _pairs(learnt: Learnt) -> int:
    return sum(len(trial.gains) for trial in learnt.trials.values())


def _better(old: Blueprint, new: Blueprint) -> Blueprint:
    """A match stores only a part of a large table, which must not take the place of the whole."""
    is_alike = old.covers_game and new.covers_game and old.frame_count == new.frame_count
    if is_alike and new.table.used[ROWS] < 0.999 * old.table.used[ROWS]:
        return old
    return max(old, new, key=lambda each: (each.is_whole, each.covers_game, each.steps))
