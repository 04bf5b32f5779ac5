"""The one loop: problem, selection, survival, stopping and result. It knows no representation."""

from gp.engine.evolution import Evolution, evolve
from gp.engine.fitness import batch
from gp.engine.generation import Generation
from gp.engine.genome import Genome
from gp.engine.operators import one_of
from gp.engine.problem import Problem
from gp.engine.result import Result
from gp.engine.selection import tournament
from gp.engine.survival import elitist, nsga2

__all__ = [
    "Evolution",
    "Generation",
    "Genome",
    "Problem",
    "Result",
    "batch",
    "elitist",
    "evolve",
    "nsga2",
    "one_of",
    "tournament",
]
