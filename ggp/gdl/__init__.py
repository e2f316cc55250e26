"""The Game Description Language: terms, sentences, rules, and the checks on a rule sheet."""
