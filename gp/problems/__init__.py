"""Ready-made problems, built as a user would build them."""

from gp.problems.chessboard import queens
from gp.problems.continuous import ackley, rastrigin, rosenbrock, sphere, zdt1, zdt2, zdt3
from gp.problems.instances import read_knapsack, read_tsplib
from gp.problems.landscapes import nk, onemax, royal_road, trap
from gp.problems.matching import match_text
from gp.problems.packing import knapsack
from gp.problems.rule_learning import learn_rules, monk1
from gp.problems.salesman import tsp

__all__ = [
    "ackley",
    "knapsack",
    "learn_rules",
    "match_text",
    "monk1",
    "nk",
    "onemax",
    "queens",
    "rastrigin",
    "read_knapsack",
    "read_tsplib",
    "rosenbrock",
    "royal_road",
    "sphere",
    "trap",
    "tsp",
    "zdt1",
    "zdt2",
    "zdt3",
]
