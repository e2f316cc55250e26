"""Matches: the referee, its entrants, records and tournaments."""
