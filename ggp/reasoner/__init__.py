"""Answers questions about a game: legal moves, next states, percepts, endings and goals."""
