"""The dialogue in the terminal."""

import re
import sys
from collections.abc import Iterator

from agent.mastermind.codes import MastermindError, Space
from agent.mastermind.session import GuessingSession

_LENGTHS = ("a one", "a two", "a three", "a four", "a five", "a six", "a seven", "an eight")
PROMPT = "Enter the score for this guess: "


def _say(text: str, end: str = "\n") -> None:
    print(text, end=end, flush=True)


def opening_line(space: Space) -> str:
    rule = "" if space.repeats else ", with no digit repeated"
    return f"Pick {_LENGTHS[space.pegs - 1]} digit number, using digits from 1 to {space.colors}{rule}."


def _ask(space: Space, can_undo: bool) -> int | None:
    """None for `undo`."""
    while True:
        _say(PROMPT, end="")
        try:
            line = sys.stdin.readline() if sys.stdin else ""
        except KeyboardInterrupt:
            _say("")
            raise
        if not line or not sys.stdin.isatty():  # a terminal has echoed the end of the line itself
            _say("")
        if not line:
            raise MastermindError("the input ended before the game did")
        line = line.strip().removeprefix("\ufeff")
        try:
            if line.lower() != "undo":
                return space.parse_score(line)
            if can_undo:
                return None
            complaint = "There is no score to take back."
        except MastermindError as error:
            complaint = f"That is not a score: {error}."
        print(complaint, file=sys.stderr, flush=True)


def play(space: Space, session: GuessingSession, secret: int | None, explain: bool) -> None:
    while True:
        guess = session.guess()
        _say(f"My guess is: {space.text(guess)}")
        score = _ask(space, session.guesses > 0) if secret is None else space.score(guess, secret)
        if score is None:
            session.undo()
            continue
        if secret is not None:
            _say(f"{PROMPT}{score}")
        session.score(score)
        if not session.remaining:
            if explain:
                _explain(space, session)
            _say("Your scores are inconsistent. You are cheating.")
            _say(f"Game terminated after {session.guesses} guesses.")
            return
        if score == space.winning_score:
            _say(f"I got your number in {session.guesses} guesses.")
            return
        if explain:
            _say("1 code remains." if session.remaining == 1 else f"{session.remaining:,} codes remain.")


def _explain(space: Space, session: GuessingSession) -> None:
    scores = session.contradiction()
    _say("No number gives this score:" if len(scores) == 1 else f"These {len(scores)} scores cannot all be true:")
    for number, guess, score in scores:
        _say(f"  guess {number}: {space.text(guess)} scored {score}")


def audit(space: Space, secret: int, text: str) -> Iterator[tuple[str, int, int]]:
    """Each guess in the text with its given and its true score. A pasted dialogue will do as the text."""
    if "My guess is" in text:
        words = [word for pair in re.findall(rf"My guess is: (\d+)\s+{PROMPT}\s*(\d+)", text) for word in pair]
    else:
        words = re.findall(r"[^\s=:,;\ufeff]+", text)
    if not words or len(words) % 2:
        raise MastermindError("give each guess with its score, such as 1122=11 3344=1")
    for number, (guess, score) in enumerate(zip(words[::2], words[1::2], strict=True), 1):
        try:
            if not (score.isascii() and score.isdigit() and len(score) <= 3):
                raise MastermindError(f"{score[:20]!r} is not a score")
            yield guess, int(score), space.score(space.parse_code(guess), secret)
        except MastermindError as error:
            raise MastermindError(f"guess {number}: {error}") from None
