"""From rules to ground rules: rewrites that keep the result small, and the call to clingo."""
