"""The one loop: problem, selection, survival, stopping and result. It knows no representation."""

from gp.engine.cautions import InfeasibleWarning, NoiseWarning
from gp.engine.evolution import Evolution, evolve
from gp.engine.fitness import batch
from gp.engine.generation import Generation
from gp.engine.genome import Genome
from gp.engine.lexicase import cases, epsilon_lexicase, lexicase
from gp.engine.migration import ring
from gp.engine.operators import one_of
from gp.engine.problem import Problem
from gp.engine.result import Result
from gp.engine.run_file import read_checkpoint
from gp.engine.scaling import linear_scaling, power_scaling, sigma_scaling
from gp.engine.selection import tournament
from gp.engine.survival import elitist, mu_plus_lambda, nsga2, steady_state
from gp.engine.twins import no_twins
from gp.engine.wheels import fitness_uniform, rank, roulette, stochastic_universal, truncation

__all__ = [
    "Evolution",
    "Generation",
    "Genome",
    "InfeasibleWarning",
    "NoiseWarning",
    "Problem",
    "Result",
    "batch",
    "cases",
    "elitist",
    "epsilon_lexicase",
    "evolve",
    "fitness_uniform",
    "lexicase",
    "linear_scaling",
    "mu_plus_lambda",
    "no_twins",
    "nsga2",
    "one_of",
    "power_scaling",
    "rank",
    "read_checkpoint",
    "ring",
    "roulette",
    "sigma_scaling",
    "steady_state",
    "stochastic_universal",
    "tournament",
    "truncation",
]
