"""Ready-made problems, built as a user would build them."""

from gp.problems.ant import ant
from gp.problems.binary import nk, onemax, royal_road, trap
from gp.problems.block_stacking import block_stacking
from gp.problems.boolean import multiplexer, multiplier, parity, truth_table
from gp.problems.continuous import ackley, rastrigin, rosenbrock, sphere, zdt1, zdt2, zdt3
from gp.problems.improvement import improvement
from gp.problems.knapsack import knapsack, read_knapsack
from gp.problems.program_synthesis.problem import synthesis
from gp.problems.queens import queens
from gp.problems.rule_learning.problem import learn_rules, monk1
from gp.problems.signals import signal
from gp.problems.symbolic_regression import regression
from gp.problems.text_matching import match_text
from gp.problems.tsp import tsp
from gp.problems.tsp.tsplib import read_tsplib

__all__ = [
    "ackley",
    "ant",
    "block_stacking",
    "improvement",
    "knapsack",
    "learn_rules",
    "match_text",
    "monk1",
    "multiplexer",
    "multiplier",
    "nk",
    "onemax",
    "parity",
    "queens",
    "rastrigin",
    "read_knapsack",
    "read_tsplib",
    "regression",
    "rosenbrock",
    "royal_road",
    "signal",
    "sphere",
    "synthesis",
    "trap",
    "truth_table",
    "tsp",
    "zdt1",
    "zdt2",
    "zdt3",
]
