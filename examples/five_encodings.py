"""Trees, a grammar, a graph, registers and a stack on the 6-multiplexer, three seeds each."""

from functools import partial

import gp

GRAMMAR = """
<e> ::= (if <e> <e> <e>) | (<gate> <e> <e>) | (not <e>) | <address> | <data> | <data>
<gate> ::= and | or
<address> ::= a0 | a1
<data> ::= d0 | d1 | d2 | d3
"""
GENOMES = {
    "trees": gp.Trees,
    "grammatical": partial(gp.Grammar, GRAMMAR),
    "Cartesian": gp.Cartesian,
    "linear": gp.Linear,
    "stack-based": gp.Stack,
}

runs = {}
for name, genome in GENOMES.items():
    problem = gp.problems.multiplexer(2, genome=genome)
    runs[name] = [gp.evolve(problem, seed=seed) for seed in range(3)]
    solutions = [run.best for run in runs[name] if run.stopped_by == "target"]
    print(f"{name}: {len(solutions)} of 3 solved\n{min(solutions, key=len, default='')}\n")

gp.report(runs, "encodings.html")
