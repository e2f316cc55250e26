"""The errors that callers can catch."""


class GGPError(Exception):
    """The base of every error that this package raises on purpose."""


class RulesError(GGPError):
    """A rule sheet cannot be read or played."""


class NegationCycleError(RulesError):
    """Some ground atom depends on its own negation."""


class MoveError(GGPError, ValueError):
    """A role, a move, a state or an array of them is malformed, unknown or illegal."""


class BatchIndexError(MoveError, IndexError):
    """A batch has no such world."""


class UsageError(GGPError):
    """Players or settings were named in a way that makes no sense."""


class CircuitError(GGPError):
    """The rules do not compile to a circuit within the caps."""


class ChildError(GGPError):
    """Work in a child process failed, or passed its caps of time or memory."""


class TooLargeError(GGPError):
    """An exact method does not fit in the time or memory it was given."""


class EndlessError(GGPError):
    """A game has no value, since its matches need not end."""


class DeadEndError(RulesError):
    """A role has no legal move in a state that is not terminal."""


class ProtocolError(GGPError):
    """A message or a reply breaks the GGP protocol."""


class RecordError(GGPError):
    """A match record or a results file cannot be read or written."""
