"""Ready-made problems, built as a user would build them."""

from gp.problems.ant import ant
from gp.problems.block_stacking import block_stacking
from gp.problems.boolean import multiplexer, multiplier, parity, truth_table
from gp.problems.chessboard import queens
from gp.problems.continuous import ackley, rastrigin, rosenbrock, sphere, zdt1, zdt2, zdt3
from gp.problems.improvement import improvement
from gp.problems.instances import read_knapsack, read_tsplib
from gp.problems.landscapes import nk, onemax, royal_road, trap
from gp.problems.matching import match_text
from gp.problems.packing import knapsack
from gp.problems.rule_learning import learn_rules, monk1
from gp.problems.salesman import tsp
from gp.problems.symbolic_regression import regression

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
    "sphere",
    "trap",
    "truth_table",
    "tsp",
    "zdt1",
    "zdt2",
    "zdt3",
]
