"""Write a Python function from a few examples of what it should do."""

import gp

examples = [
    (("Ada Lovelace",), "A.L"),
    (("alan mathison turing",), "A.M.T"),
    (("Grace  Hopper",), "G.H"),
    (("plato",), "P"),
    (("John von Neumann",), "J.V.N"),
]

best = gp.evolve(gp.problems.synthesis(examples, names=["name"]), seed=1).best
print(best.python())
print(best("donald ervin knuth"))
