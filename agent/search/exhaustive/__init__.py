"""Exhaustive search: lists every state that can follow one, and works their values out backwards."""
