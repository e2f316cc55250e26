"""The dialogue in which the person guesses and the computer scores."""

from agent.mastermind.advice import advise
from agent.mastermind.codes import History, MastermindError, Space
from agent.mastermind.console import description
from agent.mastermind.review import review
from agent.mastermind.scores import in_words
from agent.mastermind.terminal import ask, complain, counted_codes, painted, say


def _next_guess(space: Space, history: History) -> int | None:
    """None if the person gives up."""
    while True:
        line = ask(f"Guess {len(history) + 1}: ")
        try:
            return space.parse_code(line)  # first, since with letters for symbols a word may be a code
        except MastermindError as error:
            if line.casefold() in ("quit", "give up"):
                return None
            if line.casefold() in ("hint", "?"):
                advice = advise(space, history)
                say(f"Hint: {counted_codes(advice.codes)}. Try {painted(space, advice.guess)}.")
            else:
                complain(f"That is not a guess: {error}.")


def score_guesses(space: Space, secret: int) -> None:
    say(f"I have picked {description(space)}.")
    say('Type a guess, "?" for a hint, or "give up".')
    history: list[tuple[int, int]] = []
    while (guess := _next_guess(space, history)) is not None:
        score = space.score(guess, secret)
        history.append((guess, score))
        say(f"{painted(space, guess)} scores {score}: {in_words(space, score)}.")
        if guess == secret:
            say(f"You got it in {len(history)} {'guess' if len(history) == 1 else 'guesses'}.")
            break
    else:
        say(f"It was {painted(space, secret)}.")
    if history:
        _show_review(space, history)


def _show_review(space: Space, history: History) -> None:
    width, code = max(10, len(f"{len(space):,}")), max(5, space.pegs)

    def cells(*texts: str) -> str:
        return "".join(text.rjust(width + 2) for text in texts)

    def shown(guess: int) -> str:
        return painted(space, guess) + " " * (code - space.pegs)  # colours would throw ljust off

    own, best = cells("Codes", "Left", "On average"), "Best".ljust(code) + cells("On average")
    say(f"\n     {'Yours':{code}}  Score{own}    {best}  Cost")
    is_proven = True
    for number, row in enumerate(review(space, history), 1):
        is_proven &= row.cost is not None
        own = cells(f"{row.before:,}", f"{row.after:,}", _mean(row.mean_after))
        best = shown(row.best) + cells(_mean(row.best_mean_after))
        cost = "?" if row.cost is None else f"{row.cost:.2f}"
        say(f"{number:3}. {shown(row.guess)}{row.score:7}{own}    {best}{cost:>6}")
    say()
    say("On average: the codes that such a guess leaves to be found, over all secrets that were still possible.")
    say("Cost: how many more guesses you had to expect than with the best one.")
    if not is_proven:
        say("Where it is ?, the codes were too many for a proof, and the best guess is the best that was found.")


def _mean(codes: float) -> str:
    return f"{codes:,.1f}" if codes < 1_000 else f"{codes:,.0f}"
