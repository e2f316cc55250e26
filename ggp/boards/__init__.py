"""Works out a game's board from its rules and from how moves change facts. It knows no game's words.

Whatever is found, each fact is either put on the cell that its own arguments name, or left for a list.
"""
