"""Monte Carlo tree search, a module for each step: select, expand, back up and prove."""
