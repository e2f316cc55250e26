"""Runs players in worker processes, so that the process with the deadline never thinks."""
