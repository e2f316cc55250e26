"""Tells a designer what a game is like."""
