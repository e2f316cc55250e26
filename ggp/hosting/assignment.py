"""What a worker is asked to play, and with which means."""

from dataclasses import dataclass

from ggp.player import DEFAULT_MEMORY


@dataclass(frozen=True)
class Resources:
    """Where several matches run at once, 0 stands for an equal share until a match begins."""

    threads: int = 1
    memory: int = DEFAULT_MEMORY
    playouts: int | None = None


@dataclass(frozen=True)
class Assignment:
    rules: str
    name: str  # of the rules, in error messages
    role: str
    seed: int
    play_clock: float
    resources: Resources
    sees_moves: bool | None  # None: unless the rules have percepts
    may_be_scrambled: bool = False  # the manager may have renamed `sees`
