"""Numeric Mastermind. To start at once, playing imports neither `ggp` nor numba."""
