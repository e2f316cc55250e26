"""Chooses moves: search for games of perfect information, beliefs and equilibria for the others."""
