"""All that steers the agent, in one value. docs/search.md gives the reasons; the numbers are here."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ggp.batch import Batch, whole_number
from ggp.errors import UsageError
from ggp.player import DEFAULT_MEMORY
from ggp.system.text import excerpt

SWITCHES = {"learning": "GGP_LEARNING", "whole_tree": "GGP_WHOLE_TREE"}  # the environment can turn these off
MAX_UNITS = 1_024


class TreeSettings(NamedTuple):
    """How far tree search trusts an evaluator. Values run from 0 to 1."""

    exploration: float = 0.3
    spread: float = 0.0  # in the long run, a move this much worse than another gets about a third as many visits
    prior_visits: float = 2.0  # the weight of the guess at a move's value
    learning_rate: float = 0.002  # of the guesses, where the evaluator makes none
    tolerance: float = 0.4  # a move this much worse than the best does not count in its node's value
    doubt: float = 0.25  # taken off a move's value after one visit, in finding the best; less with more visits


class ActorSettings(NamedTuple):
    """How a policy network learns. Its age counts in `youth`s, and values in two standard deviations of the goals."""

    units: int = 128
    critic_units: int = 64
    matches: int = 512  # at once
    straying: float = 0.07  # the share of random moves
    youth: int = 300_000  # choices
    temperature: float = 0.12  # at first; with much less, self-play goes in circles
    cooling: float = 0.33  # the temperature falls as this power of the age
    maturity: float = 60.0  # until this age
    short_match: int = 4  # choices of one player; a longer match is that many times cooler
    rivalry: float = 0.7  # how much the others' mean goal counts against a player in self-play, but not in a team
    penalty: float = 0.06  # of an illegal move, below the random one that replaces it
    trace_decay: float = 0.5  # λ
    step_size: int = 1_000  # choices, at first
    growth: float = 0.2  # the step grows as this power of the age
    slowing: float = 0.3  # and the rates fall as this one
    rates: tuple[float, float] = 0.035, 0.006  # of the actor and of the critic
    momenta: tuple[float, float] = 0.5, 0.8  # likewise; with more, the actor answers what its rival no longer does
    averaged: float = 0.1  # about this part of the training counts in the average
    first_trial: int = 400_000  # choices; until then, information-set search plays
    trial_growth: float = 1.1  # the next is due after so many times the choices
    pairs: int = 256  # in a trial


@dataclass(frozen=True)
class Settings:
    """A share is a part of what is left of a budget. Where work is counted, a second stands for a million units."""

    playouts: int | None = None  # think by this count
    positions: int | None = None  # train by this count
    units: int | None = None  # of the network, at least; by default it grows with its time
    learnt: Path | None = None  # play by this file, and not by the store
    evaluator: Callable[[Batch], Any] | None = None  # the user's; tree search with it is then the only method
    learning: bool = True
    whole_tree: bool = True  # solve small hidden games
    only_samples: bool = False  # play hidden games as the baseline does
    every_move: bool = False  # value all moves of a puzzle if that fits, and not just the best line
    threads: int = 1
    memory: int = DEFAULT_MEMORY

    # Parts of the memory.
    tree_memory: float = 7 / 8
    late_graph_memory: float = 1 / 8  # for exhaustive search, once a tree holds the rest
    hidden_memory: float = 1 / 3  # for each of the belief, a table or a forest, and a tree
    solver_memory: float = 1 / 4  # in a puzzle; the rest is for beams
    side_beam_memory: float = 1 / 8  # for those of all further threads
    expectimax_memory: float = 1 / 2
    learning_memory: float = 1 / 2  # half of this beside a tree
    engine_memory: float = 1 / 4  # past this, the interpreter's tables are dropped

    # The player and the planner.
    start_moves: int = 4  # by count, the start clock gets the work of so many moves
    circuit_shares: tuple[float, float] = 0.85, 0.3  # to wait for it: of the start clock, and of the first move
    following_share: float = 0.6  # for the belief
    least_following: float = 0.02  # by count, it gets at least the steps that are rated to take so long
    update_share: float = 0.4  # of one step's part of that
    replay_share: float = 0.6  # of the rest, for each try to refill a sample
    solving_share: float = 0.1  # of a start clock that also has time for learning
    least_solving: float = 1.8
    vast_histories: float = 1e9  # so large a tree fits only if most of its histories can be merged
    vast_share: float = 0.02
    lone_share: float = 0.5  # a lone player learns if expectimax cannot reach the end in this

    # The methods.
    graph_shares: tuple[float, ...] = 0.5, 0.2, 0.01  # later tries are brief, since tree search proves most endings
    tie_break_share: float = 0.3
    puzzle_share: float = 0.9  # while there is no line; the rest is for tree search
    replay_shares: tuple[float, float] = 0.3, 0.05  # for the interpreter to confirm a line: before search, and after
    sets_weight: float = 2.0  # the time of each such searcher as a multiple of a beam's, and likewise the next two
    steps_weight: float = 0.5
    rollouts_weight: float = 0.5
    head_start: float = 1.2  # beams solve most puzzles within so long
    head_start_cost: float = 0.1  # so only this part of that time counts against their share
    progress_cost: float = 0.7  # after a gain, this part of a searcher's time so far counts
    expectimax_shares: tuple[float, float] = 0.8, 0.1  # it halves with each failure, down to the second
    whole_tree_share: float = 0.5  # of a move
    glance_shares: tuple[float, float] = 0.2, 0.03  # for a first search: with no move in hand, and with one
    tactics_share: float = 0.9
    loyalty: float = 1.5  # search keeps to a policy network at so many times the temperature of its training
    least_prior: float = 0.01  # so that search can find a move which the strategy has overlooked
    straying: float = 0.15  # the share of the other players' moves that are taken to be random
    samples: int = 16
    playout_share: float = 0.55  # of tree search's time; the number of playouts for a leaf follows from it
    decisive_precision: float = 0.2
    playout_tree: TreeSettings = TreeSettings()
    rave_tree: TreeSettings = TreeSettings(exploration=0.15, prior_visits=10.0)
    # Close to minimax, since a network's errors do not average out as those of playouts do.
    learnt_tree: TreeSettings = TreeSettings(0.03, spread=0.15, prior_visits=1.5, tolerance=0.03, doubt=0.04)
    mixed_tree: TreeSettings = TreeSettings(exploration=0.15, prior_visits=1.5, tolerance=0.2, doubt=0.1)

    # Self-play. Of a pair of numbers for descent, the second holds once it learns from search.
    worlds: int = 256
    exploration: float = 0.03  # the share of random moves
    opening: float = 0.75  # that share at the first step; its square at the second, and so on
    temperature: float = 7.0  # goal points of noise on each move's value
    tried_moves: tuple[int, int] = 64, 12  # in one state; the second is for large states of games of placement
    costly_words: int = 32  # a state is large from so many words on, with its features
    policy_noise: float = 4.0  # goal points
    policy_weight: float = 0.3  # of its errors, against those of the values
    trace_decay: float = 0.7  # λ
    search_age: int = 2_000_000  # positions
    search_leaves: int = 32  # for each match and step
    least_visits: int = 3  # of a node that serves as an example
    rates: tuple[float, float] = 0.006, 0.003
    reuse: tuple[float, float] = 2.0, 4.0  # the times that an example is drawn, on average
    decay: float = 1.0  # a weight that nothing holds up falls as this power of the network's age
    examples: int = 1 << 16  # that are kept
    recent_steps: int = 32  # a step draws from so many times its size; older examples mislead
    step_sizes: tuple[int, int] = 512, 8_192  # examples: at first, and at most
    widths: tuple[tuple[float, int], ...] = (0, 64), (8, 128), (150, 256)  # from so many seconds on, so many units
    symmetries: int = 16  # at most
    symmetry_share: float = 0.08  # of a course, to find them
    most_symmetry: float = 5.0

    actor: ActorSettings = ActorSettings()  # noqa: RUF009

    # The trainer. Its seconds are those of all threads together.
    least_start: float = 3.0  # with a shorter start clock, the network is left for between the moves
    least_growth: float = 0.5  # a start clock trains the network only if it adds this part
    least_practice: float = 5.0  # made up for between moves, as are the next two
    least_probe: float = 3.0
    least_strategy: float = 15.0
    make_up_share: float = 0.5  # of a move, while a blueprint is younger than those
    probe_share: float = 0.25  # a blueprint must cover the game by then
    most_probe: float = 60.0
    hope: float = 8.0  # it gets the part of that time that is this power of its coverage
    hopeless_share: float = 0.15  # or at least this part
    contest_shares: tuple[float, float, float] = 0.12, 0.06, 0.05  # for a strategy, for a network, and for their trial
    contest_rounds: int = 5  # a trial that promises the next gain may take so many times as long
    sampling_gain: float = 30.0  # goal points; the strategy is young in that trial, and catches up with less
    least_contest: float = 4.0
    rave_share: float = 0.35
    rave_gain: float = 20.0  # goal points; a smaller gain fades in longer searches
    mix_moves: int = 12  # with fewer in a state, search goes deep enough to mend the network's errors
    mix: float = 0.5  # the part of playouts in a leaf's value
    trial_shares: tuple[float, float] = 0.15, 0.5  # the second is for slow playouts and short clocks
    least_trial: float = 2.0  # a shorter one seldom gets to a verdict
    most_trial: float = 60.0
    saving_share: float = 0.04

    # The arena.
    pairs: tuple[int, int] = 8, 2  # that are played abreast: where the state is known, and where it is hidden
    leaves: tuple[int, int, int] = 9, 64, 500  # for a move: at least, by count, and at most
    least_turns: float = 0.015  # by the clock, a turn of each side in all those matches takes about so long
    turns_in_trial: int = 400  # or longer, if the time suffices for so many
    hidden_work: int = 6  # times the leaves
    odds: tuple[float, float] = 0.1, 30.0  # evidence that rejects, and that accepts: an equal gets there once in 30
    most_pairs: int = 144
    pairs_between_moves: int = 36  # after so many, search pays better

    @classmethod
    def of(cls, **chosen: Any) -> "Settings":
        """From a user's choices and the environment. Raises GGPError."""
        for name in ("playouts", "positions", "units", "threads"):
            if chosen.get(name) is not None:
                chosen[name] = whole_number(chosen[name], name, 1)
        if (chosen.get("units") or 0) > MAX_UNITS:
            raise UsageError(f"units must be at most {MAX_UNITS}")
        for name, kind, words in (("learning", bool, "on or off"), ("learnt", str | os.PathLike | None, "a path")):
            if name in chosen and not isinstance(chosen[name], kind):
                raise UsageError(f"{name} must be {words}, not {excerpt(repr(chosen[name]), 40)}")
        if (evaluator := chosen.get("evaluator")) is not None:
            if not callable(evaluator):
                raise UsageError(f"evaluator must be a function of a batch, not {excerpt(repr(evaluator), 40)}")
            if chosen.get("learnt") is not None:
                raise UsageError("give learnt or evaluator, not both")
            chosen["learning"] = False
        if chosen.get("learnt") is not None:
            chosen["learnt"] = Path(chosen["learnt"])
        off = [name for name, key in SWITCHES.items() if os.getenv(key, "").lower() in ("off", "0", "no", "false")]
        chosen |= dict.fromkeys(off, False)
        return cls(**chosen)

    @property
    def is_counted(self) -> bool:
        return self.playouts is not None or self.positions is not None

    @property
    def uses_store(self) -> bool:
        """It changes from match to match, so play by count does without."""
        return self.learning and self.learnt is None and self.playouts is None

    def bytes_for(self, part: float) -> int:
        return int(self.memory * part)
