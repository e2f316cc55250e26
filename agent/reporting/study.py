"""Shares a report's time among its parts. Each takes a share of what is left, so what one leaves goes to the rest."""

import contextlib
import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial

import numpy as np

from agent.api.solving import planner_of, solution_of
from agent.planner import Planner
from agent.readiness import warm_up
from agent.reporting import measures, usage
from agent.reporting.bouts import Bout, Contestant, Venue
from agent.reporting.contestants import by_search, by_solution
from agent.reporting.figures import GameValue, Report
from agent.reporting.openings import openings
from agent.search.mcts.search import TreeSearch
from agent.settings import Settings
from agent.worlds.survey import are_common
from agent.worlds.transparency import hides
from ggp.budget import Budget, checked_seconds
from ggp.checker.checking import GIVEN_UP, check
from ggp.errors import EndlessError, TooLargeError, UsageError
from ggp.game import Game, checked_game, generator
from ggp.gdl.findings import Finding, InvalidRulesError
from ggp.guarantee import Guarantee
from ggp.system.text import printable

CIRCUIT_MEMORY, SOLVING_MEMORY, MEMORY = 1_800 << 20, 700 << 20, 300 << 20
FACTOR, RUNGS = 4, (16, 64, 256, 1_024, 4_096, 16_384)
FOLLOWING = 0.002  # rated seconds for a belief, at each move
GROWTH = 3  # of the time of a match, from rung to rung
CASUAL = 64  # playouts, where the time allows
FAIR_SAMPLE = 100  # matches; strong play thinks as long as still allows so many
MOST_RANDOM, MOST = 200_000, 2_000  # matches of one bout
LEAST_SECONDS = 2.0  # for the first matches, even if a slow start has used up the time
SLOW = "the time sufficed for no whole match"


def report(
    game: Game, seconds: float = 60, seed: int | None = None, progress: Callable[[str, float], None] | None = None
) -> Report:
    """Plays, searches and solves the game for so long. `progress` is often told the part, and the share of the time.

    Raises RulesError with the checker's finding if the game is broken.
    """
    game, _ = checked_game(game), generator(seed)
    return Study(game, Budget.of(checked_seconds(seconds)), progress).run(seed)


def _checking(game: Game, seconds: float) -> Future[list[Finding]]:
    """In the background, and once for a game. Nothing has to wait for its end."""
    if "check" not in game.kept:
        found = game.kept["check"] = Future[list[Finding]]()

        def run() -> None:
            try:
                found.set_result(check(game, seconds))
            except Exception as error:
                found.set_exception(error)

        threading.Thread(target=run, daemon=True).start()
    checked: Future[list[Finding]] = game.kept["check"]
    return checked


class Study:
    def __init__(self, game: Game, clock: Budget, progress: Callable[[str, float], None] | None) -> None:
        self._game, self._clock, self._progress, self._name = game, clock, progress, "reading the rules"
        self._whole, self._budget = clock.spent + clock.left, Budget(self._seconds_left)
        self._report = Report(game.name, [game.roles[role] for role in game.sheet.players], "")
        self._played: dict[str, Bout] = {}
        self._ladder: dict[int, Bout] = {}

    def _seconds_left(self) -> float:
        if self._progress is not None:
            self._progress(self._name, min(1.0, self._clock.spent / self._whole))
        return self._clock.left

    def _part(self, name: str, share: float) -> Budget:
        self._name = name
        return self._budget.share(share)

    def run(self, seed: int | None) -> Report:
        game, found = self._game, self._report
        if not found.roles:
            raise UsageError(printable(f"{game.name} has no role but chance, so there is nothing to report"))
        checking = _checking(game, min(1.0, self._whole / 20))
        self._prepare(checking)
        solver, settings = self._solve(), Settings(learning=False, memory=MEMORY, least_following=FOLLOWING)
        start = solver.start.at(game.initial_state) if solver else game.start()
        is_hidden = game.sheet.is_gdl2 and (hides(start, settings) or start.memo().get("hides", False))
        self._venue = venue = Venue(game, start.with_rows(start.rows, generator(seed)), settings, is_hidden, solver)
        found.engine = "circuit" if start.has_circuit else "interpreter"
        self._play()
        played, players = self._played, game.sheet.players
        goals = np.concatenate([bout.goals[:, players] for bout in played.values()])
        has_rivals = len(players) > 1 and not (venue.is_team and not np.ptp(goals, axis=1).any() and np.ptp(goals))
        found.openings = openings(venue, played["random"].courses, self._part("openings", 0.3))
        if not found.openings:
            found.left_out["openings"] = "no player had a choice"
        if has_rivals:
            self._judge(float(np.ptp(goals)))
        else:
            reason = "the players always get the same goal" if players[1:] else "there is only one player"
            found.left_out |= {"draws": reason, "drama": reason}
        self._look_at_usage()
        self._refine()
        measures.note_play(found, played, has_rivals=has_rivals)
        found.skill = measures.rungs(self._ladder, FACTOR)
        if checking.done():
            found.findings = [finding.headline() for finding in self._findings(checking)]
        else:
            found.left_out["findings"] = "the checker was not done in time; run `ggp check`"
        return found

    def _prepare(self, checking: Future[list[Finding]]) -> None:
        game, stop = self._game, threading.Event()
        try:
            game.begin_circuit(CIRCUIT_MEMORY, stop)
            warm_up(game, is_brief=True)
            game.await_circuit(self._part("making the circuit", 0.45))
        finally:
            stop.set()
        with contextlib.suppress(TimeoutError):  # on the interpreter, a step may never end
            checking.result(max(0.0, self._budget.left * (0.05 if game.has_circuit else 0.3)))
            self._findings(checking)

    def _findings(self, checking: Future[list[Finding]]) -> list[Finding]:
        findings = checking.result()
        if any(finding.severity == "error" for finding in findings):
            raise InvalidRulesError(findings)
        if not self._game.has_circuit and any(finding.message == GIVEN_UP for finding in findings):
            raise TooLargeError(printable(f"{self._game.name}: {GIVEN_UP}"))
        return findings

    def _solve(self) -> Planner | None:
        """Gives what plays by the solution. A tree's proof holds too little of the game for that."""
        game, found = self._game, self._report
        budget = self._part("solving", 0.3 if self._budget.left < 8 and game.has_circuit else 0.15)
        try:
            solution = solution_of(
                game, max(round(budget.left, 1), 0.1), Settings(learning=False, memory=SOLVING_MEMORY)
            )
        except (TooLargeError, EndlessError) as error:
            found.left_out["value"] = str(error)
            game.kept.pop("planner", None)
            return None
        found.value = GameValue(
            {role: solution.values[role] for role in found.roles}, solution.guarantee, solution.error_bound
        )
        planner = planner_of(solution)
        is_whole = solution.guarantee is not Guarantee.ESTIMATE and not isinstance(planner.proof, TreeSearch | None)
        return planner if is_whole else None

    def _searcher(self, playouts: int) -> Contestant:
        return partial(by_search, self._venue.settings, playouts)

    def _play(self) -> None:
        venue, found, solver = self._venue, self._report, self._venue.solver
        at_random = self._played["random"] = Bout(venue, (), MOST_RANDOM)
        at_random.begin(Budget.of(max(self._part("random play", 0.9).left, LEAST_SECONDS)))
        if not len(at_random):
            raise TooLargeError(printable(f"no random match of {found.game} ended in the time; give more seconds"))
        at_random.play(self._budget.share(0.06), MOST_RANDOM // 10)
        venue.is_team = are_common(at_random.goals[:, venue.game.sheet.players])
        venue.usual_length = float(at_random.lengths.mean())
        self._climb(self._part("the ladder", 0.42))
        budget, ladder = self._part("casual and strong play", 0.5), self._ladder
        sizes = {playouts: 0.5 * budget.left / rung.seconds_each for playouts, rung in ladder.items()}
        strong = max((own for own in sizes if sizes[own] > FAIR_SAMPLE), default=min(ladder, default=FACTOR))
        found.playouts = {"casual": min(CASUAL, strong // FACTOR), "strong": None if solver else strong}
        for (strength, playouts), share in zip(found.playouts.items(), (0.3, 1.0), strict=True):
            contestant = partial(by_solution, solver) if solver and not playouts else self._searcher(playouts or strong)
            bout = Bout(venue, [contestant], MOST, ladder[playouts].seconds_each if playouts in ladder else 0.0)
            bout.begin(budget)
            bout.play(budget.share(share))
            if len(bout):
                self._played[strength] = bout
            else:
                found.left_out[strength] = SLOW

    def _climb(self, budget: Budget) -> None:
        guess = 0.0
        for playouts in RUNGS:
            bout = Bout(self._venue, [self._searcher(playouts), self._searcher(playouts // FACTOR)], MOST, guess)
            bout.begin(budget)
            if not len(bout):
                break
            bout.play(budget.share(0.25 if playouts < RUNGS[-1] else 1.0), 4 * FAIR_SAMPLE)
            self._ladder[playouts] = bout
            if (guess := GROWTH * bout.seconds_each) * FAIR_SAMPLE / 5 > budget.left:
                break
        if not self._ladder:
            self._report.left_out["skill"] = SLOW

    def _judge(self, spread: float) -> None:
        found, budget = self._report, self._part("drama", 0.3)
        strengths = [strength for strength in found.playouts if strength in self._played]
        for place, strength in enumerate(strengths):
            playouts, share = found.playouts["strong"] or RUNGS[-1], budget.share(1 / (len(strengths) - place))
            if drama := measures.drama(self._played[strength], playouts, spread, share):
                found.drama[strength] = drama
        if not found.drama:
            found.left_out["drama"] = SLOW

    def _look_at_usage(self) -> None:
        found, venue, played, game = self._report, self._venue, self._played, self._game
        found.endings = usage.endings(venue, played, self._part("what never matters", 0.1))
        if "strong" not in played:
            found.left_out |= {"move_kinds": SLOW, "cells": SLOW}
        else:
            found.move_kinds = usage.move_kinds(played["strong"])
            if game.board is not None:
                usage.note_cells(found, played["strong"], game.board, self._budget.share(0.2))
            if not found.cells:
                found.left_out["cells"] = SLOW if game.board else "no board was found"
        if game.sheet.is_translated:
            found.left_out["idle_rules"] = "the rules that are played are a translation of those that were written"
        elif (idle := usage.idle_rules(venue, list(played.values()), self._budget.share(0.4))) is None:
            found.left_out["idle_rules"] = SLOW
        else:
            found.idle_rules = idle

    def _refine(self) -> None:
        """What time is left narrows the intervals."""
        budget, waiting = self._part("more matches", 0.9), [*self._played.values(), *self._ladder.values()]
        for place, bout in enumerate(waiting):
            bout.play(budget.share(1 / (len(waiting) - place)))
