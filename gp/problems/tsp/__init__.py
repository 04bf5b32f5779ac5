"""The travelling salesman problem, with its local search and a reader of TSPLIB files."""

from gp.problems.tsp.problem import tsp as tsp
