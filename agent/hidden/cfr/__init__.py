"""Regret minimisation over a game's whole tree."""
