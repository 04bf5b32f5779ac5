"""Evolve an ant that eats a whole trail. Give a trail file as the argument, or none."""

import sys

import gp

problem = gp.problems.ant(*sys.argv[1:2])
result = gp.evolve(problem, seed=1)
print(f"{result.best}\neats {result.fitness:.0f} of {problem.target} pellets:")

view = problem.view(result.best)
grid = [[" "] * view["columns"] for _ in range(view["rows"])]
for row, column, _ in view["path"]:
    grid[row][column] = "."
for row, column in view["food"]:
    grid[row][column] = "o" if grid[row][column] == "." else "#"
print("\n".join(map("".join, grid)))
