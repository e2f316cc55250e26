"""The dialogue in which the computer guesses and the person scores."""

from collections.abc import Sequence

from agent.mastermind.codes import MastermindError, Space
from agent.mastermind.scores import parse_score
from agent.mastermind.session import GuessingSession
from agent.mastermind.terminal import ask, complain, counted_codes, painted, say

_LENGTHS = ("a one", "a two", "a three", "a four", "a five", "a six", "a seven", "an eight")
PROMPT = "Enter the score for this guess: "


def description(space: Space) -> str:
    rule = "" if space.repeats else f", with no {space.peg_name} repeated"
    return f"{_LENGTHS[space.pegs - 1]} {space.peg_name} {space.code_name}, using {space.choices}{rule}"


def ask_score(space: Space, can_undo: bool) -> int | None:
    """None for `undo`."""
    while True:
        line = ask(PROMPT)
        try:
            if line.lower() != "undo":
                return parse_score(space, line)
            if can_undo:
                return None
            complain("There is no score to take back.")
        except MastermindError as error:
            complain(f"That is not a score: {error}.")


def play(space: Space, session: GuessingSession, secret: int | None, explain: bool) -> None:
    say(f"Pick {description(space)}.")
    while True:
        guess = session.guess()
        say(f"My guess is: {painted(space, guess)}")
        score = ask_score(space, session.guesses > 0) if secret is None else space.score(guess, secret)
        if score is None:
            session.undo()
            continue
        if secret is not None:
            say(f"{PROMPT}{score}")
        session.score(score)
        if not session.remaining:
            if explain:
                say("\n".join(contradiction_lines(space, session.contradiction())))
            say("Your scores are inconsistent. You are cheating.")
            say(f"Game terminated after {session.guesses} guesses.")
            return
        if score == space.winning_score:
            say(f"I got your number in {session.guesses} guesses.")
            return
        if explain:
            say(f"{counted_codes(session.remaining)}.")


def contradiction_lines(space: Space, scores: Sequence[tuple[int, int, int]]) -> list[str]:
    """Each score comes with the number of its guess and the guess."""
    many = f"These {len(scores)} scores cannot all be true:"
    return [
        f"No {space.code_name} gives this score:" if len(scores) == 1 else many,
        *(f"  guess {number}: {painted(space, guess)} scored {score}" for number, guess, score in scores),
    ]
