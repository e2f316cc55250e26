"""Learns to play a game of hidden information, from what each role is told."""
