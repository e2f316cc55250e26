"""The GGP wire protocol: messages, the player server, and the client that a referee uses."""
