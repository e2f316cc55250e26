"""Runs a circuit on 512 worlds at once, a bit for each."""
