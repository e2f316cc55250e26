"""Goes through a finished match, and sets each choice of a role beside the one that the agent would have made."""

from collections.abc import Callable
from typing import Any

from ggp.errors import GGPError
from ggp.web.coach import Coach
from ggp.web.timeline import Timeline

SECONDS = 0.5  # for each choice


def start_review(timeline: Timeline, role: str) -> list[int]:
    """The steps in which the role had a choice."""
    steps = [step for step, frame in enumerate(timeline.frames[:-1], 1) if role in frame.choosers]
    timeline.reviews[role] = {"choices": len(steps), "found": [], "error": None}
    return steps


async def review(timeline: Timeline, role: str, steps: list[int], coach: Coach, notify: Callable[[], None]) -> None:
    """The agent is told only what the role knew at the time, so that bad luck does not count as a mistake."""
    result, history = timeline.reviews[role], timeline.history(role)
    try:
        for step in steps:
            opinion = await coach.ask(timeline.game, role, history[: step - 1], SECONDS)
            values = {option.move: option.value for option in opinion.top if option.value is not None}
            best, played = max(values, key=values.__getitem__, default=None), history[step - 1].move or ""
            exact = {option.move for option in opinion.top if option.guarantee == "exact"}
            finding: dict[str, Any] = {"step": step, "best": best, "exact": {best, played} <= exact}
            result["found"].append(
                finding | {"loss": values[best] - values[played] if best and played in values else None}
            )
            notify()
    except GGPError as error:
        result["error"] = str(error)
        notify()
