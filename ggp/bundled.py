"""The rule sheets that ship with the package."""

import difflib
import os
from pathlib import Path

from ggp.errors import RulesError
from ggp.text import excerpt

_PACKAGE = Path(__file__).resolve().parent
# Inside the package in a wheel, beside it in a checkout.
FOLDER = _PACKAGE / "games" if (_PACKAGE / "games").is_dir() else _PACKAGE.parent / "games"


def bundled_games() -> dict[str, Path]:
    return {path.stem: path for path in sorted(FOLDER.glob("*.gdl"))}


def description(path: Path) -> str:
    """A bundled sheet opens with a one-line comment that says what the game is."""
    return path.read_text(encoding="utf-8").partition("\n")[0].lstrip("; ")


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
