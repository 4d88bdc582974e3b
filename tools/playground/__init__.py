"""Real producers and consumers, some of which go wrong on cue.

with Playground(bootstrap) as playground:
    playground.break_things()
"""

from .scenarios import POISON, POISON_PARTITION, SCENARIOS, Playground

__all__ = ["POISON", "POISON_PARTITION", "SCENARIOS", "Playground"]
