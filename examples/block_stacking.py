"""Evolve a program that stacks blocks to spell a word, in the fewest moves possible."""

import gp

WORD = "UNIVERSAL"

problem = gp.problems.block_stacking(WORD, moves=True)
result = gp.evolve(problem, seed=1)
solved, moves = result.fitness
print(f"{result.best}\nsolves {solved:.0f} starts in {moves:.0f} moves. One of them:")

for stack in problem.view(result.best)["plays"][0]["stacks"]:
    print("   ", "".join(WORD[block] for block in stack))
