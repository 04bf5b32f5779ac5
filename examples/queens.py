"""Eight queens with a fitness of your own, then a hundred with the built-in problem."""

from itertools import combinations

import gp


def attacking_pairs(columns):
    # A permutation already keeps the queens in different rows and columns.
    return sum(abs(a - b) == abs(x - y) for (a, x), (b, y) in combinations(enumerate(columns), 2))


result = gp.evolve(gp.Problem(gp.Permutation(range(8)), attacking_pairs, "min", target=0), seed=1)
for queen in result.best:
    print(" ".join("Q" if column == queen else "." for column in range(8)))

result = gp.evolve(gp.problems.queens(100), seed=1)
print(f"100 queens: {attacking_pairs(result.best)} attacks after {result.evaluations} evaluations")
