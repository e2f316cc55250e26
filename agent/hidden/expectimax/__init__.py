"""One role against chance."""
