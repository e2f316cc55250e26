"""What many tests need: the shared games, their traces, and the two commands."""

import contextlib
import ctypes
import gzip
import itertools
import json
import os
import random
import re
import subprocess
import sys
import threading
import time
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import ggp
from agent.settings import Settings
from ggp.budget import Budget
from ggp.reasoner.circuit import layout as stages
from ggp.tracker import Tracker

ROOT = Path(__file__).resolve().parents[1]
CASES = ROOT / "tests/cases"
SHARED = ROOT.parent / "shared"
# Their rules leave variables unbound, so refusing them is right.
UNSAFE = {"bigMoney", "dominion", "sushi_go", "BattleshipsFog"}
KEYWORDS = {"<=", "role", "init", "true", "does", "next", "legal", "goal", "terminal", "not", "or", "distinct"}
KEYWORDS |= {"sees", "random", "base", "input"}

# These have too many ground rules, or states without bound.
MAY_NOT_GROUND = {"SmallDominion2", "small_dominion", "twogenerals"}


def missing(reason):
    """Skips on a developer's machine, but fails in CI, where nothing may be left out."""
    if os.environ.get("CI") == "true":
        pytest.fail(reason)
    pytest.skip(reason)


def shared(relative):
    if not SHARED.is_dir():
        missing("the published games are not in ../shared")
    return SHARED / relative


def published(name):
    return next(path for folder in ("gdl1", "gdl2") if (path := shared(f"games/{folder}/{name}.kif")).exists())


def names_in(pattern):
    """For parametrising; the placeholder makes the test skip or fail where the folder is missing."""
    return sorted(path.stem for path in SHARED.glob(pattern)) or ["none"]


def sentences(text):
    found, depth = [""], 0
    for character in text:
        found[-1] += character
        depth += {"(": 1, ")": -1}.get(character, 0)
        if character == ")" and not depth:
            found.append("")
    return [sentence.strip() for sentence in found[:-1]]


def scrambled(game, seed=0):
    """Its rules with random words, as a manager may send them, and in a random order but for the roles."""
    rng, names = random.Random(seed), {}

    def renamed(word):
        name = word[0].lower()
        return name if name in KEYWORDS or name.isdigit() else names.setdefault(name, f"w{rng.getrandbits(40):x}")

    listed = sentences(re.sub(r"[^\s()?]+", renamed, game.sheet.kif()))
    return "\n".join(sorted(listed, key=lambda sentence: 0 if sentence.startswith("(role ") else rng.random()))


def lower(terms):
    return sorted(term.lower() for term in terms)


def read_trace(path):
    return json.loads(gzip.decompress(path.with_suffix(".trace.json.gz").read_bytes()))


def check_trace(game, path):
    trace = read_trace(path)
    assert [role.lower() for role in game.roles] == trace["roles"]
    for match in trace["matches"]:
        state = game.initial_state
        for step in match["steps"]:
            moves = [step["moves"][role] for role in trace["roles"]]
            assert lower(game.facts(state)) == step["state"]
            assert not game.is_terminal(state)
            assert {role: lower(game.legal(state, role)) for role in trace["roles"]} == step["legal"]
            if "sees" in step:
                assert {role: lower(game.sees(state, moves, role)) for role in trace["roles"]} == step["sees"]
            state = game.next(state, moves)
        assert lower(game.facts(state)) == match["final_state"]
        assert game.is_terminal(state) == match["terminal"]
        for role, values in (match.get("goals") or {}).items():
            assert game.goal(state, role) == max(map(int, values), default=0)


def plain_score(guess, secret):
    """Mastermind's score, by its definition."""
    placed = sum(a == b for a, b in zip(guess, secret, strict=True))
    return 10 * placed + (Counter(guess) & Counter(secret)).total() - placed


def command(name):
    return [sys.executable, "-m", f"agent.cli.{name}_main"]


def run(name, *arguments, stdin="", status=0, **options):
    result = subprocess.run(
        [*command(name), *map(str, arguments)],
        input=stdin,
        capture_output=True,
        text=True,
        timeout=280,
        **options,
    )
    assert "Traceback" not in result.stderr, result.stderr
    assert result.returncode == status, result.stderr
    return result


def run_json(name, *arguments):
    return [json.loads(line) for line in run(name, *arguments, "--json").stdout.splitlines()]


def play(game, classes, seed=0, playouts=200_000, scripts=None, memory=1 << 30):
    """A match in this process, on a budget of playouts. `classes` and `scripts` are by role; the rest play at random.

    Returns the goals and the joint moves.
    """
    rng, shows_moves = random.Random(seed), not game.sheet.is_gdl2
    scripts = {role: list(moves) for role, moves in (scripts or {}).items()}
    players, trackers = {}, {}
    for role, kind in classes.items():
        players[role] = kind()
        own = random.Random(f"{seed} {role}")
        players[role].seat = ggp.Seat(
            game, role, own, 100, 1, memory, playouts, shows_moves, deadline=time.monotonic() + 100
        )
        players[role].start()
        trackers[role] = Tracker(game, game.roles.index(role), own)
    state, line, histories = game.initial_state, [], {role: [] for role in players}

    def move_of(role):
        if role in players:
            return players[role].play(ggp.Turn(histories[role], trackers[role], deadline=time.monotonic() + 100))
        return scripts[role].pop(0) if scripts.get(role) else rng.choice(game.legal(state, role))

    while not game.is_terminal(state):
        moves = tuple(map(move_of, game.roles))
        for role, history in histories.items():
            percepts = None if shows_moves else game.sees(state, moves, role)
            history.append(ggp.Step(moves[game.roles.index(role)], moves if shows_moves else None, percepts))
        state = game.next(state, moves)
        line.append(moves)
    for player in players.values():
        player.stop()
    return {role: game.goal(state, role) for role in game.roles}, line


def budget(work=None):
    return Budget.of(200, work)


def means(start, evaluator=None, policy=None, memory=1 << 28, **chosen):
    """What a method is made from."""
    from agent.search.evaluator import Playouts  # these load numba, which many tests do without
    from agent.search.method import Champion

    settings = Settings(memory=memory, **chosen)
    return start, settings, Champion(evaluator or Playouts(start, settings), policy)


@contextlib.contextmanager
def running(name, *arguments, ready, **options):
    """A command in the background, once a line of its standard error matches `ready`. Its lines gather in `log`."""
    process = subprocess.Popen([*command(name), *map(str, arguments)], stderr=subprocess.PIPE, text=True, **options)
    process.log = []
    reader = threading.Thread(target=lambda: [process.log.append(line) for line in process.stderr], daemon=True)
    reader.start()
    try:
        process.found = eventually(lambda: re.search(ready, "".join(process.log)))
        yield process
    finally:
        process.kill()
        process.wait()
    assert "Traceback" not in "".join(process.log), "".join(process.log)


def eventually(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)
    return result


def named(names, mask):
    return tuple(sorted(names[place] for place in np.flatnonzero(mask)))


def check_trace_in_a_batch(game, path):
    """Each match of the trace is a world."""
    matches = read_trace(path)["matches"]
    game.machine.go_native().join()
    engine, roles, batch = game.circuit.worlds, [role.lower() for role in game.roles], game.batch(len(matches))
    numbers = [{move.lower(): place for place, move in enumerate(moves)} for moves in engine.all_moves]
    for turn in range(1 + max(len(match["steps"]) for match in matches)):
        facts, ended, goals = batch.facts(), batch.is_terminal(), batch.goals()
        legal, joint = [batch.legal(role) for role in roles], np.full((len(matches), len(roles)), -1)
        steps = {world: match["steps"][turn] for world, match in enumerate(matches) if turn < len(match["steps"])}
        for world, match in enumerate(matches):
            if turn == len(match["steps"]):
                assert lower(named(engine.all_facts, facts[world])) == match["final_state"]
                assert ended[world] == match["terminal"]
                for role, values in (match.get("goals") or {}).items():
                    assert goals[world, roles.index(role)] == max(map(int, values), default=0)
        for world, step in steps.items():
            assert (lower(named(engine.all_facts, facts[world])), ended[world]) == (step["state"], False)
            for number, role in enumerate(roles):
                assert lower(named(engine.all_moves[number], legal[number][world])) == step["legal"][role]
                joint[world, number] = numbers[number][step["moves"][role]]
        batch.step(joint)
        for world, step in steps.items():
            for role, seen in step.get("sees", {}).items():
                assert lower(named(engine.all_percepts[roles.index(role)], batch.sees(role)[world])) == seen


def check_moves_in_place(game):
    """Playouts have gates of their own for a move. They must draw one legal move, and make it as other steps do."""
    machine, circuit, rng = game.machine, game.machine.circuit, np.random.default_rng(0)
    memory, layout = machine.new_memory(rng).reshape(-1, stages.WORDS), circuit.layout
    state, following = (memory[first : first + layout.state_bits] for first in (layout.state, layout.next))
    state[[wire for fact in game.interpreter.initial if (wire := machine.wires[fact]) < len(state)]] = -1
    alive = np.full(stages.WORDS, -1)
    for step in range(40):
        phase, later = step % len(circuit.phases), (step + 1) % len(circuit.phases)
        memory[layout.random :][: layout.random_bits] = rng.integers(
            -(1 << 63), 1 << 63, (layout.random_bits, len(alive))
        )
        for stage in (stages.VIEW, stages.DRAW, stages.GOALS, stages.CHOOSE, stages.ADVANCE, stages.MOVE):
            address, *rows = machine.arrays.programs[phase * stages.STAGES + stage].tolist()
            ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 4)(address)(memory.ctypes.data, circuit.tape.ctypes.data, *rows)
        alive &= ~(memory[layout.terminal] | memory[layout.stuck])
        for first, last in itertools.pairwise(machine.arrays.role_starts[phase]):
            made, legal = (memory[block + first : block + last] & alive for block in (layout.does, layout.legal))
            assert (np.bitwise_or.reduce(made & legal) == alive).all()
            assert np.bitwise_count(made.view(np.uint64)).sum() == np.bitwise_count(alive.view(np.uint64)).sum()
        unread = circuit.periodic | circuit.absent[later]
        read = [wire for fact, wire in machine.wires.items() if wire < len(state) and fact not in unread]
        assert not ((state ^ following)[read] & alive).any()
