"""The Game Description Language: terms, the KIF grammar, and the checks on a rule sheet."""
