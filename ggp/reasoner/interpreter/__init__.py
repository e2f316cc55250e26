"""The engine that is ready at once: rules compiled to Python, asked top-down, with tabled answers."""
