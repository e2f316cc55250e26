"""Turns Stanford's current rule language into GDL that plays the same game."""
