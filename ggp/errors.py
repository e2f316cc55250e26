"""The errors that callers can catch."""


class GGPError(Exception):
    """The base of every error that this package raises on purpose."""


class RulesError(GGPError):
    """A rule sheet cannot be read or played."""


class NegationCycleError(RulesError):
    """Some ground atom depends on its own negation."""


class MoveError(GGPError, ValueError):
    """A role or a move is malformed, unknown or illegal."""


class UsageError(GGPError):
    """Players or settings were named in a way that makes no sense."""


class CircuitError(GGPError):
    """The rules do not compile to a circuit within the caps."""


class ChildError(GGPError):
    """Work in a child process failed, or passed its caps of time or memory."""


class TooLargeError(GGPError):
    """An exact method does not fit in the time or memory it was given."""


class ProtocolError(GGPError):
    """A message or a reply breaks the GGP protocol."""


class RecordError(GGPError):
    """A match record or a results file cannot be read or written."""
