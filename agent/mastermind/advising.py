"""Puts advice into words, and follows a game on a real board turn by turn."""

from typing import Any

from agent.mastermind.advice import Advice, advise
from agent.mastermind.codes import History, MastermindError, Space
from agent.mastermind.console import ask_score, contradiction_lines
from agent.mastermind.contradictions import smallest_contradiction
from agent.mastermind.scores import parse_score
from agent.mastermind.terminal import InputEndedError, ask, complain, counted_codes, painted, say
from agent.mastermind.transcripts import read_arguments

MAX_LISTED = 20


def _few_codes(space: Space, history: History, advice: Advice) -> list[int]:
    return space.guesser(history).hypotheses.tolist() if advice.codes <= MAX_LISTED else []


def advice_lines(space: Space, history: History, advice: Advice) -> list[str]:
    guess = painted(space, advice.guess)
    if advice.worst == 0:
        return [f"The code is {guess}, and it has been found."]
    listed = " ".join(painted(space, code) for code in _few_codes(space, history, advice))
    if advice.worst is None:
        outlook = f"about {advice.expected:.1f} on average; too many codes remain to work out the worst case"
    else:
        outlook = f"{advice.expected:.3f} on average, {advice.worst} at worst"
    return [
        counted_codes(advice.codes) + (f": {listed}" if listed else "."),
        f"Best guess: {guess}",
        f"Guesses still needed, with this one: {outlook}.",
        "This is proven best: no strategy needs fewer on average."
        if advice.is_proven
        else "This is the best that was found. It is not proven best.",
    ]


def advice_fields(space: Space, history: History, advice: Advice) -> dict[str, Any]:
    return {
        "guess": space.text(advice.guess),
        "remaining": advice.codes,
        "codes": [space.text(code) for code in _few_codes(space, history, advice)] or None,
        "expected": advice.expected,
        "worst": advice.worst,
        "proven": advice.is_proven,
    }


def follow_game(space: Space, seconds: float | None) -> None:
    say("Give each guess that you make, and then its score. An empty line takes the advice.")
    say("undo takes a guess back, and Ctrl-C leaves.")
    history: list[tuple[int, int]] = []
    while True:
        say()
        if len(space.guesser(history)):
            advice = advise(space, history, seconds)
            say("\n".join(advice_lines(space, history, advice)))
            if advice.worst == 0:
                return
            history = _ask_turn(space, history, advice.guess)
        else:
            places = smallest_contradiction(space, history)
            say("\n".join(contradiction_lines(space, [(place + 1, *history[place]) for place in places])))
            history = _ask_correction(space, history)


def _ask_turn(space: Space, history: History, advised: int) -> list[tuple[int, int]]:
    while True:
        line = ask(f"Guess {len(history) + 1} [{painted(space, advised)}]: ")
        try:
            if line.casefold() == "undo":
                if history:
                    return list(history[:-1])
                complain("There is no guess to take back.")
            elif "=" in line or len(line.split()[0] if line else "") == space.pegs < len(line):  # with its score
                return [*history, *read_arguments(space, [line], parse_score)]
            else:
                guess = space.parse_code(line) if line else advised
                if (score := ask_score(space, can_undo=True)) is not None:
                    return [*history, (guess, score)]
        except InputEndedError:
            raise
        except MastermindError as error:
            complain(f"That is not a guess: {error}.")


def _ask_correction(space: Space, history: History) -> list[tuple[int, int]]:
    while (line := ask("Correct a score, as GUESS=SCORE, or type undo: ")).casefold() != "undo":
        try:
            corrected = dict(read_arguments(space, [line], parse_score))
        except MastermindError as error:
            complain(f"That is not a correction: {error}.")
            continue
        if corrected and set(corrected) <= {guess for guess, _ in history}:
            return [(guess, corrected.get(guess, score)) for guess, score in history]
        complain("Name a guess that was made, with its right score.")
    return list(history[:-1])
