"""The 11-multiplexer: three address bits choose which of eight data bits to pass on."""

import gp

problem = gp.problems.multiplexer(3)
result = gp.evolve(problem, seed=1)
print(f"{result.fitness:g} of 2048 cases right after {result.evaluations:,} programs")

program = gp.prune(result.best)
print(f"{len(result.best)} nodes, {len(program)} after pruning:\n{program}")
