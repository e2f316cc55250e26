"""Goes through a finished match, and sets each choice of a role beside the one that the agent would have made."""

from collections.abc import Callable
from typing import Any

from ggp.errors import GGPError
from ggp.gdl.goals import goal_range
from ggp.records.entries import MoveReport
from ggp.web.coach import Coach
from ggp.web.drawing import clicks_json
from ggp.web.timeline import Timeline

SECONDS = 0.5  # for each choice
LEAST_LOSS = 0.05  # goal points; less is rounding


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
            played, hint = history[step - 1].move or "", timeline.hints.get((role, step))
            if hint is not None and hint.move == played:  # the agent's own choice, from the same knowledge
                result["found"].append({"step": step, "value": hint.value, "loss": 0.0, "error": 0.0, "blame": None})
            else:
                opinion = await coach.ask(timeline.game, role, history[: step - 1], SECONDS, played)
                result["found"].append(finding(timeline, role, step, opinion))
            notify()
    except GGPError as error:
        result["error"] = str(error)
        notify()


def finding(timeline: Timeline, role: str, step: int, opinion: MoveReport) -> dict[str, Any]:
    """A loss is blamed only where it exceeds the errors of both values."""
    found = {"step": step, "value": opinion.value, "loss": None, "error": None, "blame": None}
    best, played = opinion.top
    if best.value is None or played.value is None:
        return found
    loss = max(0.0, best.value - played.value)
    error = 0.0 if best.move == played.move else (best.error_bound or 0) + (played.error_bound or 0)
    if loss <= max(error, LEAST_LOSS):
        return found | {"loss": loss, "error": error}
    game, facts = timeline.game, timeline.frames[step - 1].facts
    number = game.roles.index(role)
    legal = game.sheet.texts(game.interpreter.legal(facts or frozenset(), number))
    clicks = dict(zip(legal, clicks_json(game, number, legal, None if timeline.is_hidden else facts), strict=True))
    blame = {
        "better": best.move,
        "fatal": played.guarantee == "exact" and played.value <= goal_range(game.sheet.vocabulary)[0],
        "cells": [[cells[0] for cells in clicks.get(own.move, ())] for own in (played, best)],
    }
    return found | {"loss": loss, "error": error, "blame": blame}
