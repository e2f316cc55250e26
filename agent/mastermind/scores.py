"""Reads a score in the ways that people write one. A score is kept as 10 for each black peg plus 1 for each white."""

import re
import unicodedata

from agent.mastermind.codes import MastermindError, Space

# Black and white, A and B, and bulls and cows. In each pair the first counts the pegs that are in their place.
_LETTER_PAIRS = (("b", "w"), ("a", "b"), ("b", "c"))
_SEPARATOR = r"(?:\s*,\s*|\s+)"
_FORMS = "12, 1 2, 1b2w, BWW or 1A2B"


def _readings(text: str) -> set[tuple[int, int]]:
    """Each pair of black and white pegs that the text can mean."""
    if re.fullmatch(r"[0-9]{1,3}", text):
        return {divmod(int(text), 10)}
    if pair := re.fullmatch(rf"([0-9]{{1,2}}){_SEPARATOR}([0-9]{{1,2}})", text):
        return {(int(pair[1]), int(pair[2]))}
    if re.fullmatch(r"[bw][bw\s,]*", text):
        return {(text.count("b"), text.count("w"))}
    count = r"([0-9]{1,2})\s*([a-z])"
    counts = re.fullmatch(rf"{count}(?:{_SEPARATOR}?{count})?", text)
    if not counts or counts[2] == counts[4]:
        return set()
    by_letter = {counts[place + 1]: int(counts[place]) for place in (1, 3) if counts[place]}
    return {
        (by_letter.get(placed, 0), by_letter.get(present, 0))
        for placed, present in _LETTER_PAIRS
        if set(by_letter) <= {placed, present}
    }


def read_score(space: Space, text: str) -> int:
    """The score that the text spells, whether or not any code can give it."""
    text, peg = " ".join(text.split()), space.peg_name
    readings = _readings(unicodedata.normalize("NFKC", text).casefold())
    if not readings:
        raise MastermindError(
            f"a score is a number: 10 for each {peg} in its place, plus 1 for each other {peg} that is present. "
            f"One black peg and two white ones can be written {_FORMS}"
        )
    placed, present = max(readings)
    if len(readings) > 1:
        raise MastermindError(
            f"in {text}, B may mean black or the B of 1A2B; write {placed}b0w for {peg}s in their place, "
            f"or 0A{placed}B for misplaced ones"
        )
    if present > 9:
        raise _too_many(space, text, placed + present)
    return 10 * placed + present


def _too_many(space: Space, text: str, count: int) -> MastermindError:
    return MastermindError(
        f"{text[:20]} counts {count} {space.peg_name}s, but the {space.code_name} has only {space.pegs}"
    )


def parse_score(space: Space, text: str) -> int:
    """The score that the text spells. Raises MastermindError unless some code gives it for some guess."""
    score, text, peg = read_score(space, text), " ".join(text.split()), space.peg_name
    placed, present = divmod(score, 10)
    if placed + present > space.pegs:
        raise _too_many(space, text, placed + present)
    if (placed, present) == (space.pegs - 1, 1):
        reason = f"with {placed} in place, the last {peg} has nowhere else to go"
    elif not space.repeats and placed + present < (shared := 2 * space.pegs - space.colors):
        reason = f"any two sets of {space.pegs} different {peg}s out of {space.colors} share at least {shared}"
    elif space.colors == 1 and placed < space.pegs:
        reason = f"with only one {peg} to choose from, every guess is right"
    elif space.colors == 2 and present % 2:
        reason = f"with only two {peg}s, misplaced ones come in pairs"
    else:
        return score
    raise MastermindError(f"{text} cannot be: {reason}")


def in_words(space: Space, score: int) -> str:
    placed, present = divmod(score, 10)
    if space.is_numeric:
        return f"{placed} in place, {present} misplaced"
    return f"{placed} black, {present} white"
