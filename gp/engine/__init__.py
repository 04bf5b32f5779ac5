"""The evolutionary loop, from problem to result. It knows no representation."""

from gp.engine.checkpoints.run_file import read_checkpoint
from gp.engine.evaluation.fitness import batch, cases
from gp.engine.evolution import Evolution, evolve
from gp.engine.genome import Genome
from gp.engine.methods.genetic_algorithm import genetic_algorithm
from gp.engine.methods.portfolio import portfolio
from gp.engine.operators import one_of
from gp.engine.operators.duplicates import no_twins
from gp.engine.operators.lexicase import epsilon_lexicase, lexicase
from gp.engine.operators.migration import ring
from gp.engine.operators.reference_directions import nsga3
from gp.engine.operators.roulette import (
    fitness_uniform,
    rank,
    roulette,
    stochastic_universal,
    truncation,
)
from gp.engine.operators.scaling import linear_scaling, power_scaling, sigma_scaling
from gp.engine.operators.survival import (
    elitist,
    mu_comma_lambda,
    mu_plus_lambda,
    nsga2,
    steady_state,
)
from gp.engine.operators.tournament import tournament
from gp.engine.problem import Problem
from gp.engine.result import Generation, Result
from gp.engine.warnings import InfeasibleWarning, NoiseWarning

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
    "genetic_algorithm",
    "lexicase",
    "linear_scaling",
    "mu_comma_lambda",
    "mu_plus_lambda",
    "no_twins",
    "nsga2",
    "nsga3",
    "one_of",
    "portfolio",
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
