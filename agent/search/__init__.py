"""Search for games in which the state is known."""
