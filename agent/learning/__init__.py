"""Learns to value the states of a game by self-play, and finds out by trial whether that helps the search."""
