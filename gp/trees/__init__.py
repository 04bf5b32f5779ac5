"""Programs as trees: making, varying, parsing, printing and running them."""

from gp.trees.evaluation.evaluator import SlowPrimitiveWarning
from gp.trees.evaluation.simulation import NonFiniteWarning
from gp.trees.genome import Trees
from gp.trees.multitree import Forest
from gp.trees.operators.architecture import (
    delete_argument,
    delete_subroutine,
    duplicate_argument,
    duplicate_subroutine,
)
from gp.trees.operators.parsimony import bucketed_parsimony, double_tournament
from gp.trees.operators.variation import (
    hoist_mutation,
    insert_mutation,
    point_mutation,
    subtree_crossover,
    subtree_mutation,
)
from gp.trees.operators.windows import window_mutation
from gp.trees.program import Program
from gp.trees.pruning import prune
from gp.trees.subroutines import Subroutines
from gp.trees.text.semantics import ParseError
from primitives import PrimitiveSet
from primitives.generic.primitive_set import GenericSet

__all__ = [
    "Forest",
    "GenericSet",
    "NonFiniteWarning",
    "ParseError",
    "PrimitiveSet",
    "Program",
    "SlowPrimitiveWarning",
    "Subroutines",
    "Trees",
    "bucketed_parsimony",
    "delete_argument",
    "delete_subroutine",
    "double_tournament",
    "duplicate_argument",
    "duplicate_subroutine",
    "hoist_mutation",
    "insert_mutation",
    "point_mutation",
    "prune",
    "subtree_crossover",
    "subtree_mutation",
    "window_mutation",
]
