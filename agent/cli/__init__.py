"""The commands `ggp` and `mastermind`: one module a sub-command, and no logic."""
