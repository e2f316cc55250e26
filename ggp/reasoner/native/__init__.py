"""From a tape to machine code."""
