"""Play where information is hidden: beliefs, search over them, and equilibria."""
