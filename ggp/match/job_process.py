"""A process of the tournament's local pool."""

import queue

from ggp.children import Parent
from ggp.match.jobs import Job, play

if __name__ == "__main__":
    inbox: queue.SimpleQueue[Job] = queue.SimpleQueue()
    parent = Parent(inbox.put)
    while True:
        parent.send(play(inbox.get()))
