"""The fast engine: rules grounded to a Boolean circuit that runs on 512 worlds at once."""
