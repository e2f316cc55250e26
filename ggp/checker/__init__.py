"""Finds the faults and the slips of a rule sheet."""
