"""The schema theorem: short, fit patterns spread at least as fast as Holland's bound says.

The bound is on an expectation, so one run may dip below it. These are means of 50 runs.
"""

import numpy as np

import gp

problem = gp.Problem(gp.Bits(12), sum, "max")

for schema in ("111*********", "1****1*****1"):
    logs = [gp.track_schema(problem, schema, generations=8, seed=seed) for seed in range(50)]
    counts, bounds = np.mean([log.select("count", "bound") for log in logs], axis=0)
    print(f"{schema}\ngeneration  count  bound")
    for generation in range(1, len(counts)):
        print(f"{generation:10}  {counts[generation]:5.1f}  {bounds[generation]:5.1f}")
