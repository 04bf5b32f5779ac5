"""Learn if-then rules for the first MONK problem from 124 robots, and try them on the rest."""

import numpy as np

import gp

rows, classes, names = gp.problems.monk1()
X, y = np.array(rows), np.array(classes)
seen, unseen = np.split(np.random.default_rng(0).permutation(len(X)), [124])

result = gp.evolve(gp.problems.learn_rules(X[seen], y[seen], names=names), seed=1)
print(result.best)
print(f"{np.sum(result.best.predict(X[unseen]) == y[unseen])} of {len(unseen)} others are right")
