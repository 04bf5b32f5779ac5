"""A rule that tells which parcels arrive late, from numbers and a flag.

The types keep programs sensible: numbers are compared, and truth values are combined.
"""

import numpy as np

import gp

rng = np.random.default_rng(0)
distance, speed = rng.uniform(0, 10, 2000), rng.uniform(1, 3, 2000)
storm = rng.random(2000) < 0.3
late = (distance / speed > 4) | (storm & (distance > 3))
parcels, seen, unseen = (distance, speed, storm), slice(1500), slice(1500, None)

pset = gp.PrimitiveSet(
    inputs={"distance": float, "speed": float, "storm": bool},
    functions=["+", "*", "/", "<", "and", "or", "not"],
    constants=(0, 10),
    output=bool,
)


def accuracy(program, rows=seen):
    return np.mean(program(*(column[rows] for column in parcels)) == late[rows])


problem = gp.Problem(gp.Trees(pset, max_size=20), accuracy, "max", target=0.995)
result = gp.evolve(problem, seed=1)
rule = gp.prune(result.best, problem)
print(f"late if {rule.infix(digits=3)}")
print(f"right for {accuracy(rule, unseen):.1%} of the parcels that it has not seen")
