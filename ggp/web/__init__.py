"""The match page: live from a small server, or exported as one file."""
