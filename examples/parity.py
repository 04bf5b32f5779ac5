"""Even-7 parity, which plain trees cannot solve, with subroutines that evolve too."""

import gp

result = gp.evolve(gp.problems.parity(7, genome=gp.Subroutines), seed=1)
print(f"{result.fitness:g} of 128 cases right after {result.evaluations:,} programs")

for heading, body in gp.prune(result.best).branches.items():
    print(f"{heading} = {body}")
