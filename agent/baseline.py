"""A benchmark opponent that only samples states and searches each as if it were known.

It never pays for information and never bluffs. Use it as `agent.baseline:Determinizer`.
"""

from agent.player import Agent


class Determinizer(Agent):
    _only_samples = True
