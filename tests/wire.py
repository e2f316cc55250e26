"""A manager's side of the protocol, on raw sockets and on loopback only."""

import contextlib
import socket
import time

from support import ROOT, running

import ggp


@contextlib.contextmanager
def server(*options):
    with running(
        "ggp", "serve", "--port", 0, *options, ready=r"listening on http://127.0.0.1:(\d+)", cwd=ROOT / "tests"
    ) as process:
        process.port = int(process.found[1])
        yield process


def exchange(port, data):
    """The status, the headers and the body of a reply, which must have a length and end with a close."""
    with socket.create_connection(("127.0.0.1", port), timeout=60) as connection:
        connection.sendall(data)
        head, _, body = connection.makefile("rb").read().partition(b"\r\n\r\n")
    status, *lines = head.decode().split("\r\n")
    headers = dict(line.lower().split(": ", 1) for line in lines)
    assert int(headers["content-length"]) == len(body)
    return int(status.split()[1]), headers, body.decode()


def request(text, sender="GAMESERVER", extra="", newline="\r\n"):
    head = f"POST / HTTP/1.0\nSender: {sender}\n{extra}Content-Length: {len(text)}\n\n"
    return (head.replace("\n", newline) + text).encode()


def ask(port, text, **options):
    status, _, body = exchange(port, request(text, **options))
    assert status == 200, body
    return body


def rules_of(name):
    return ggp.load(name, "interpreter").sheet.kif()


def manage(port, rules, role, dialect, others, match="m", clocks=(20, 2), replace=None, sent_rules=None, steps=1_000):
    """Runs a match as a manager would, and returns the goal. Every reply must be in time and legal.

    `others(game, state, role)` moves the other roles, and `replace` maps a turn to the move made in place of the reply.
    """
    game = ggp.loads(rules, "interpreter")
    sender = "GAMESERVER" if dialect == "gdl1" else "Gamecontroller"

    def timed(text, clock):
        started = time.monotonic()
        reply = ask(port, text, sender=sender)
        assert time.monotonic() - started < clock, f"late for {text[:60]}"
        return reply

    assert timed(f"(START {match} {role} ({sent_rules or rules}) {clocks[0]} {clocks[1]})", clocks[0]) == "ready"
    state, turn, news = game.initial_state, 0, "0 NIL NIL" if dialect == "long" else "NIL"
    while not game.is_terminal(state) and turn < steps:
        reply = timed(f"(PLAY {match} {news})", clocks[1])
        assert reply in game.legal(state, role), f"illegal {reply} in turn {turn}"
        made = (replace or {}).get(turn, reply)
        moves = [made if other == role else others(game, state, other) for other in game.roles]
        turn += 1
        told = " ".join(moves if dialect == "gdl1" else game.sees(state, moves, role))
        news = f"{turn} {made} ({told})" if dialect == "long" else f"({told})"
        state = game.next(state, moves)
    assert ask(port, f"(STOP {match} {news})", sender=sender) == "done"
    return game.goal(state, role)
