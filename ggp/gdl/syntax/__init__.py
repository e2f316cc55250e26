"""Reads rule text. Whatever its syntax, the result is the same sentences with their places."""
