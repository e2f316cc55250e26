"""Makes other people's text safe to show on a terminal or in a log."""

PROGRESS = 19  # the level of a log line that takes the place of the one before; just below that of information
BAR_WIDTH = 30


def printable(text: str) -> str:
    """Escapes control characters, so that text cannot move the cursor or forge a log line."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def excerpt(text: str, limit: int = 80) -> str:
    """One printable line of at most about `limit` characters."""
    line = " ".join(text[: 4 * limit].split())
    return printable(line if len(line) <= limit else line[: limit - 3] + "...")


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def bar(share: float) -> str:
    return f"[{'#' * int(BAR_WIDTH * share):{BAR_WIDTH}}]"
