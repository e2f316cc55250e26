"""Plays batches of whole matches, and improves the policy network by each."""

import contextlib
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from agent.learning.descent import loss_of, new_lesson
from agent.learning.families import families_of
from agent.learning.hidden.actor import Actor, lexicon, new_actor, tokens
from agent.learning.hidden.gradients import Aims, Scratch, Trajectories, add_gradients
from agent.learning.muon import new_optimiser, take_step
from agent.learning.network import Network, aligned, new_network
from agent.settings import Settings
from agent.worlds.strategy import Episodes, News, Strategy
from agent.worlds.survey import is_team_game, random_goals
from ggp.batch import Batch, Feature
from ggp.budget import Budget, OutOfBudgetError, Stride
from ggp.kernels.arrays import Array
from ggp.kernels.units import UNITS

MIN_SPREAD = 5.0  # goal points
WARMING_STEPS = 10  # the rate rises over so many
BATCH_SECONDS = 0.25
MATCHES_AT_ONCE = 32  # between two looks at the clock


@dataclass
class Pupil:
    """A policy network in training."""

    actor: Network
    critic: Network  # its floor and ceiling are a standard deviation below and above the mean goal of random play
    average: Network  # of the actor's latest weights, which circle round what they should be
    champion: Network | None = None  # the last average that passed its trial; this is what plays
    choices: int = 0  # that it has learnt from
    seconds: float = 0.0  # of processor time
    tried: int = 0  # the choices at its last trial
    crowned: int = 0  # and those behind the champion
    temperature: float = 1.0  # the latest, in goal points
    loss: float | None = None  # of the critic, in this run


def new_pupil(start: Batch, settings: Settings, budget: Budget) -> Pupil:
    goals = random_goals(start, budget)
    mean, spread, own = float(goals.mean()), max(float(goals.std(axis=0).max()), MIN_SPREAD), settings.actor
    critic = (
        new_network(start).widened(own.critic_units, start.rng)._replace(floor=mean - spread, ceiling=mean + spread)
    )
    actor = new_actor(start, own.units)
    return Pupil(actor, critic, actor.copy())


def recorded(matches: Episodes, budget: Budget) -> Trajectories:
    """Plays them to their ends."""
    parts: list[Sequence[Array]] = []
    listed = 0
    while len(matches.worlds):
        view, rows = matches.states.view(budget), matches.states.with_features(budget)
        odds = matches.odds(view)
        going, joint = matches.draw(view, odds=odds)
        worlds, firsts = matches.worlds[going], view.starts[:-1].reshape(view.goals.shape)[going] + listed
        news, listed = matches.make(going, joint, budget), listed + len(odds)
        parts.append((worlds, rows[going], firsts, view.counts()[going], view.moves, odds, *news))
    worlds, rows, firsts, counts, moves, odds, *told = map(np.concatenate, zip(*parts, strict=True))
    ends = np.append(0, np.bincount(worlds, minlength=len(matches.goals)).cumsum())
    order = np.argsort(worlds.astype(np.int16), kind="stable")
    return Trajectories(order, ends, matches.goals, rows, firsts, counts, moves, odds, News(*told))


class Practice:
    """One thread's. The pupil has every seat but those of the `rivals`."""

    def __init__(
        self, start: Batch, pupil: Pupil, settings: Settings, rivals: Mapping[int, Strategy] | None = None
    ) -> None:
        self._start, self._pupil, self._settings, self._rivals = start, pupil, settings.actor, rivals or {}
        self._roles = [role for role in start.sheet.players if role not in self._rivals]
        named = {number: Feature(kind, (term,)) for number, (kind, term) in enumerate(tokens(start)) if " " in kind}
        kinds = (pupil.actor, families_of(named)), (pupil.critic, families_of(start.layout.features))
        self._parts = [
            (network, families, new_optimiser(network, families, momentum))
            for (network, families), momentum in zip(kinds, settings.actor.momenta, strict=True)
        ]
        self._acting, self._judging = (new_lesson(network, optimiser, start) for network, _, optimiser in self._parts)
        units, moves = pupil.actor.units, np.zeros((3, start.move_count), np.float32)
        self._room, self._steps = (
            Scratch(
                aligned((Episodes.max_steps + 1, units)),
                aligned((units // UNITS, UNITS)),
                np.zeros(start.move_count, np.uint32),
                *moves,
            ),
            0,
        )
        self._waiting, self._stride = 0, Stride(self._settings.matches // 4, BATCH_SECONDS)

    def run(self, budget: Budget, until: float = math.inf) -> None:
        """Until the pupil has learnt from so many choices. Each is a unit of work."""
        start, settings = self._start, self._settings
        seats = dict.fromkeys(self._roles, Actor(start, self._pupil.actor)) | dict(self._rivals)
        with contextlib.suppress(OutOfBudgetError):
            for size in self._stride.sizes(budget, lambda: settings.matches, lambda: settings.matches // 8):
                if self._pupil.choices >= until:
                    return
                states = start.take(np.zeros(size, np.int64))
                self.learn(
                    recorded(Episodes(states, seats, dict.fromkeys(self._roles, settings.straying)), budget), budget
                )

    def learn(self, record: Trajectories, budget: Budget, *, imitates: bool = False) -> None:
        pupil, settings, words = self._pupil, self._settings, lexicon(self._start)
        actor, critic, age = pupil.actor, pupil.critic, 1 + pupil.choices / settings.youth
        goals = (record.goals - critic.floor) / (critic.ceiling - critic.floor) - 0.5
        if not (self._rivals or is_team_game(self._start)):
            players = self._start.sheet.players
            # Else rivals who can both win would agree on a way to, and be lost against anyone who does not know it.
            others = (goals[:, players].sum(axis=1, keepdims=True) - goals) / (len(players) - 1)
            goals = (goals - settings.rivalry * others) / (1 + settings.rivalry)
        chosen = np.append(0, (record.counts[record.order][:, self._roles] > 1).sum(axis=1).cumsum())[record.ends]
        # Each choice pays for its even odds, so those of a long match must each pay less.
        length = max(chosen[-1] / len(goals) / len(self._roles) / settings.short_match, 1)
        temperature = settings.temperature * min(age, settings.maturity) ** -settings.cooling / length
        pupil.temperature = float(temperature * (critic.ceiling - critic.floor))
        aims = Aims(float(temperature), settings.penalty, settings.trace_decay, imitates)
        for first in range(0, len(goals), MATCHES_AT_ONCE):
            budget.check()
            last = min(first + MATCHES_AT_ONCE, len(goals))
            part = record._replace(ends=record.ends[first : last + 1], goals=goals[first:last])
            for role in self._roles:
                add_gradients(actor, critic, words, self._acting, self._judging, part, role, aims, self._room)
            choices = int(chosen[last] - chosen[first])
            budget.charge(max(choices, 1))
            pupil.choices, self._waiting = pupil.choices + choices, self._waiting + choices
            if self._waiting >= settings.step_size * age**settings.growth:
                self._step(age**-settings.slowing)

    def _step(self, pace: float) -> None:
        pupil, settings = self._pupil, self._settings
        self._steps, pupil.loss = self._steps + 1, loss_of(pupil.critic, self._judging)
        pace *= min(1, self._steps / WARMING_STEPS)
        for part, rate in zip(self._parts, settings.rates, strict=True):
            take_step(*part, pace * rate, 0.0)
        share, self._waiting = np.float32(min(1, self._waiting / (settings.averaged * pupil.choices))), 0
        for mean, latest in ((pupil.average.inputs, pupil.actor.inputs), (pupil.average.outputs, pupil.actor.outputs)):
            mean += share * (latest - mean)
