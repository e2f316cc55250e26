"""Asks a solver for a line of moves, with the circuit of a puzzle unrolled into one formula."""
