"""Finds rule sheets: those that ship with the package, and those in the game folders of ggp-base."""

import difflib
import itertools
import json
import os
import re
from pathlib import Path

from ggp.errors import RulesError
from ggp.system.files import decode
from ggp.system.text import excerpt, printable

_PACKAGE = Path(__file__).resolve().parents[1]
# Inside the package in a wheel, beside it in a checkout.
FOLDER = _PACKAGE / "games" if (_PACKAGE / "games").is_dir() else _PACKAGE.parent / "games"
MIN_WORDS = 4  # fewer in a comment are a title or a heading


def bundled_games() -> dict[str, Path]:
    return {path.stem: path for path in sorted(FOLDER.glob("*.gdl"))}


def description(path: Path) -> str:
    """A bundled sheet opens with a one-line comment that says what the game is."""
    return path.read_text(encoding="utf-8").partition("\n")[0].lstrip("; ")


def opening_comment(rules: str) -> str:
    """The start of the comment that rules open with, as one line. Banners, headings and code are left out."""
    lines = itertools.takewhile(lambda line: line.lstrip()[:1] in ";%", rules[:4_000].splitlines())
    texts = (re.sub(r"-\*-.*-\*-|([^\w\s.()])\1{2,}", " ", line).strip(";%*#=-_|/~ \t") for line in lines)
    blocks = [" ".join(block) for is_text, block in itertools.groupby(texts, _is_prose) if is_text]
    return excerpt(" ".join(" ".join(own.split()) for own in blocks if len(own.split()) >= MIN_WORDS), 600)


def _is_prose(line: str) -> bool:
    return bool(re.search(r"\w", line)) and not re.match(r"\((<=|\S+ .*\?)|\S+\.(kif|gdl)$|\$Id", line)


def locate(game: str | os.PathLike[str]) -> Path:
    """A bundled name wins over a file of that name, which `./name` still reaches."""
    if not isinstance(game, str | os.PathLike):
        raise RulesError(f"expected the name or the path of a game, not {type(game).__name__}")
    games = bundled_games()
    if isinstance(game, str) and game in games:
        return games[game]
    if os.path.exists(path := os.path.expanduser(game)):
        return Path(path)
    if str(game).lower() in games:
        return games[str(game).lower()]
    close = difflib.get_close_matches(str(game)[:100], games, n=1)
    hint = f"did you mean '{close[0]}'?" if close else "`ggp games` lists the bundled ones"
    raise RulesError(f"'{excerpt(str(game), 200)}' is neither a file nor a bundled game; {hint}")


def rules_in_folder(folder: Path) -> tuple[Path, str]:
    """The rule sheet of a game folder of ggp-base, and the game's name.

    Its versions are the folders v1, v2 and so on, and each holds only the files that changed. The last one is taken,
    unless the path names one.
    """
    folder = Path(os.path.abspath(folder))
    is_version = re.fullmatch(r"v\d{1,6}", folder.name) and (folder.parent / "METADATA").is_file()
    top, last = (folder.parent, int(folder.name[1:])) if is_version else (folder, 10**6)
    numbers = [int(path.name[1:]) for path in top.glob("v*") if re.fullmatch(r"v\d{1,6}", path.name)]
    versions = [*(top / f"v{number}" for number in sorted(numbers, reverse=True) if number <= last), top]

    def latest(name: str) -> Path:
        for version in versions:
            if (version / name).is_file():
                return version / name
        raise RulesError(printable(f"{folder} is a folder, and holds no {excerpt(name)}; name the rule sheet itself"))

    metadata = latest("METADATA")
    try:
        return latest(Path(json.loads(decode(metadata.read_bytes()))["rulesheet"]).name), top.name
    except (OSError, ValueError, LookupError, TypeError, RecursionError) as error:
        raise RulesError(printable(f"{metadata} names no rulesheet: {type(error).__name__}: {error}")) from None
