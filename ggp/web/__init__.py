"""The match page and the lobby: live from a small server, or exported as one file."""
