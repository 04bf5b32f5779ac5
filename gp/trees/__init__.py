"""Programs as trees: making, varying, parsing, printing and running them."""

from gp.trees.genome import Trees
from gp.trees.machine import SlowPrimitiveWarning
from gp.trees.parsing import ParseError
from gp.trees.program import Program
from gp.trees.variation import hoist_mutation, point_mutation, subtree_crossover, subtree_mutation
from primitives import PrimitiveSet

__all__ = [
    "ParseError",
    "PrimitiveSet",
    "Program",
    "SlowPrimitiveWarning",
    "Trees",
    "hoist_mutation",
    "point_mutation",
    "subtree_crossover",
    "subtree_mutation",
]
