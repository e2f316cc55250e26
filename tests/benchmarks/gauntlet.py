"""Plays two versions or two settings of the agent against each other, in games of every kind.

python tests/benchmarks/gauntlet.py RESULTS --old PYTHON --rounds 4
python tests/benchmarks/gauntlet.py RESULTS --new-player auto,playouts=400 --old-player auto,playouts=100 --half tuning

A version is named by a Python that has it installed. Each side plays in processes of its own, on one thread, learns
from nothing, and thinks on between its moves. A round is a pair of matches in each game, from one random opening and
with the same luck. Rivals swap seats; where goals are common, each side plays one match alone. The score is 50 between
equals, and between two rivals it is the mean goal. RESULTS gets a line for each pair, so a stopped run resumes.
"""

import argparse
import hashlib
import importlib
import json
import math
import os
import random
import select
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import ggp
from ggp.tracker import Tracker

GAMES = Path(__file__).resolve().parents[3] / "shared/games"
KINDS = {
    "turns": """breakthrough breakthroughSmallHoles connectFour connectFourSuicide connect5 reversi hex pentago
        nineBoardTicTacToe knightThrough sheepAndWolf atariGo_7x7 dotsAndBoxes checkersTiny quad_5x5 ttcc4_2player""",
    "simultaneous": """tron_10x10 connectFourSimultaneous chinook battle bomberman2p 2pffa_zerosum battlebrushes
        racetrackcorridor ghostMaze2p""",
    "three or more": "3pConnectFour 3pttc 4pttc chineseCheckers3 cubicup_3player four_way_battle",
    "common goals": "knightsTourLarge tpeg knightmove solitaireChineseCheckers gt_coordination gt_staghunt snake_2009",
    "chance": "blackjack minesweeper1 mastermind448 mastermind448_scully backgammon",
    "hidden": """kriegtictactoe kriegTTT_4x4 kriegTTT_5x5 blind_breakthrough_5x5 blind_breakthrough_7x7 meier meier_zac
        HiddenConnect BankerAndThief blindtictactoeXwins""",
}
OPENING, MAX_STEPS = 2, 400
BRIEF_START = 0.15
T_VALUES = {1: 12.71, 2: 4.3, 3: 3.18, 4: 2.78, 5: 2.57, 6: 2.45, 7: 2.36}  # Student's, for 95%


def half_of(name):
    return ("tuning", "report")[hashlib.sha256(name.encode()).digest()[0] % 2]


def path_of(name):
    return next(GAMES.glob(f"gdl?/{name}.kif"))


def serve():
    """One role at a time, for requests on standard input. It runs under either version, so it uses little of them."""
    requests, ponders = os.fdopen(0, "rb", buffering=0), lambda _seconds_left: None
    while line := requests.readline():
        asked = json.loads(line)
        if "game" in asked:
            os.environ["GGP_DATA_DIR"] = asked["folder"]
            game, (name, *settings) = ggp.load(asked["game"], "interpreter"), asked["player"].split(",")
            module, _, kind = ("agent:Agent" if name == "auto" else name).partition(":")
            pairs = (setting.split("=") for setting in settings)
            chosen = {key: {"on": True, "off": False}.get(v, int(v) if v.isdigit() else v) for key, v in pairs}
            player, role, history = getattr(importlib.import_module(module), kind)(**chosen), asked["role"], []
            player._warm_up(game)
            rng, sees_moves, clocks = random.Random(asked["seed"]), not game.sheet.is_gdl2, asked["clocks"]
            deadline, tracker = time.monotonic() + clocks[0], Tracker(game, game.roles.index(role), rng)
            player.seat = ggp.Seat(game, role, rng, clocks[1], 1, 1 << 30, None, sees_moves, deadline=deadline)
            answer, ponders = player.start(), player.ponder
        elif "steps" in asked:
            history += [
                ggp.Step(own, moves and tuple(moves), seen if seen is None else tuple(seen), own)
                for own, moves, seen in asked["steps"]
            ]
            answer = player.play(ggp.Turn(history, tracker, deadline=time.monotonic() + clocks[1]))
        else:
            answer, player, ponders = player.stop(), None, lambda _seconds_left: None
        print(json.dumps(answer), flush=True)
        until = time.monotonic() + 3 * clocks[1]
        ponders(lambda until=until: 0.0 if select.select([requests], [], [], 0)[0] else until - time.monotonic())


class Side:
    def __init__(self, name, python, player):
        self.name, self.python, self.player, self._processes = name, python, player, []

    def process(self, number):
        while len(self._processes) <= number:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "cwd": tempfile.gettempdir()}
            self._processes.append(subprocess.Popen([self.python, Path(__file__).resolve(), "--serve"], **pipes))
        return self._processes[number]


def ask_all(processes, requests):
    for role, request in requests.items():
        print(json.dumps(request), file=processes[role].stdin, flush=True)
    return {role: json.loads(processes[role].stdout.readline()) for role in requests}


def play_match(name, game, sides, seed, clocks, kept=None):
    """`sides` has one for each player. An illegal move is replaced at random, as a manager does.

    `kept` is a folder in which each side keeps what it learns.
    """
    processes = {role: side.process([r for r in sides if sides[r] is side].index(role)) for role, side in sides.items()}
    with tempfile.TemporaryDirectory() as folder:
        begin = {"game": str(path_of(name)), "seed": seed, "clocks": clocks}
        folders = {role: f"{kept}/{side.name}" if kept else f"{folder}/{role}" for role, side in sides.items()}
        own = {role: {"role": role, "player": side.player, "folder": folders[role]} for role, side in sides.items()}
        ask_all(processes, {role: begin | own[role] for role in sides})
        state, untold = game.initial_state, defaultdict(list)
        opening = OPENING * (len(sides) > 1 and not game.sheet.is_gdl2)  # elsewhere chance varies the matches
        for step in range(MAX_STEPS):
            if game.is_terminal(state):
                break
            legal = {role: game.legal(state, role) for role in game.roles}
            choosers = [role for role in sides if step >= opening and len(legal[role]) > 1]
            answers = ask_all(processes, {role: {"steps": untold.pop(role, [])} for role in choosers})
            drawn = {role: random.Random(f"{seed} {step} {role}").choice(legal[role]) for role in game.roles}
            moves = [answers[role] if answers.get(role) in legal[role] else drawn[role] for role in game.roles]
            for role in sides:
                told = (None, game.sees(state, moves, role)) if game.sheet.is_gdl2 else (moves, None)
                untold[role].append((moves[game.roles.index(role)], *told))
            state = game.next(state, moves)
        ask_all(processes, {role: {} for role in sides})
    return {role: game.goal(state, role) for role in sides}


def play_pair(name, kind, number, new, old, clocks, kept=None):
    """The new side's score. Of several rivals it has one seat, and then all the others. Each match has its `clocks`."""
    game = ggp.load(path_of(name), "interpreter")
    players = [game.roles[role] for role in game.sheet.players]
    is_team = kind == "common goals" or len(players) == 1
    seats = set(players) if is_team else {players[number % len(players)]}
    first, second = (
        play_match(name, game, {role: own if role in seats else other for role in players}, number, times, kept)
        for own, other, times in ((new, old, clocks[0]), (old, new, clocks[1]))
    )
    return 50 + statistics.fmean((first[r] - second[r]) * (1 if r in seats else -1) for r in players) / 2


def play_round(name, kind, number, sides, clocks, pairs):
    """The scores of its pairs. If they are several, the first start clock serves them all, and the rest are brief."""
    if pairs == 1:
        return [play_pair(name, kind, number, *sides, [clocks, clocks])]
    brief = [BRIEF_START, clocks[1]]
    with tempfile.TemporaryDirectory() as kept:
        return [
            play_pair(name, kind, number * pairs + pair, *sides, [brief if pair else clocks, brief], kept)
            for pair in range(pairs)
        ]


def figure(scores):
    """The mean, with its interval of 95%."""
    mean, freedom = statistics.fmean(scores), len(scores) - 1
    margin = (
        T_VALUES.get(freedom, 1.96 + 2.6 / freedom) * statistics.stdev(scores) / math.sqrt(len(scores))
        if freedom
        else math.inf
    )
    return f"{mean:5.1f}  {max(mean - margin, 0):5.1f} to {min(mean + margin, 100):5.1f}  {len(scores):4} pairs"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("results", type=Path)
    for side in ("new", "old"):
        parser.add_argument(f"--{side}", default=sys.executable, metavar="PYTHON")
        parser.add_argument(f"--{side}-player", default="auto", metavar="SPEC")
    parser.add_argument("--half", choices=["tuning", "report", "both"], default="report")
    parser.add_argument("--only", nargs="+", help="these games or kinds")
    parser.add_argument("--rounds", type=int, default=1, help="0 only prints the table")
    parser.add_argument("--pairs", type=int, default=1, help="in a round; they share what one start clock learns")
    parser.add_argument("--clocks", type=float, nargs=2, default=[6.0, 0.08], metavar=("START", "PLAY"))
    given = parser.parse_args()
    sides = Side("new", given.new, given.new_player), Side("old", given.old, given.old_player)
    terms = {"sides": [[side.python, side.player] for side in sides], "clocks": given.clocks}
    lines = list(map(json.loads, given.results.read_text().splitlines())) if given.results.exists() else []
    if any(line["terms"] != terms for line in lines):
        parser.error(f"{given.results} has results of other sides or clocks")
    games = {
        name: kind for kind, names in KINDS.items() for name in names.split() if given.half in (half_of(name), "both")
    }
    games = {name: kind for name, kind in games.items() if not given.only or {name, kind} & set(given.only)}
    for number in range(given.rounds):
        for name, kind in games.items():
            if not any((line["game"], line["round"]) == (name, number) for line in lines):
                scores = play_round(name, kind, number, sides, given.clocks, given.pairs)
                lines += [{"game": name, "round": number, "score": score, "terms": terms} for score in scores]
                with given.results.open("a") as file:
                    print(*map(json.dumps, lines[-len(scores) :]), sep="\n", file=file)
                print(f"round {number + 1}, {name}: {statistics.fmean(scores):.1f}", file=sys.stderr, flush=True)
    for title in (*KINDS, "all"):
        if scores := [
            line["score"] for line in lines if line["game"] in games and title in (games[line["game"]], "all")
        ]:
            print(f"{title:14} {figure(scores)}")


if __name__ == "__main__":
    serve() if sys.argv[1:] == ["--serve"] else main()
