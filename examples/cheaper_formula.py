"""A cheaper stand-in for a costly formula: the sRGB curve, to an error of 0.005."""

import timeit

import numpy as np

import gp

TOLERANCE = 0.005

pset = gp.PrimitiveSet(["x"], ["+", "-", "*", "/", "sqrt", "pow"], constants=(-2, 2))
costly = gp.Trees(pset).parse("1.055*x**0.41666667 - 0.055")
problem = gp.problems.improvement(pset, costly, np.linspace(0.01, 1, 100))
front = gp.evolve(problem, seed=1).front

print("  error  cost  program")
for program in front:
    error, cost = program.fitness.values
    print(f"{error:7.1e} {cost:5.0f}  {program.infix(4)}")

good_enough = [program for program in front if program.fitness.values[0] <= TOLERANCE]
cheap = min(good_enough, key=lambda program: program.fitness.values[1])

fresh = np.random.default_rng(0).uniform(0.01, 1, 200_000)
errors = cheap(fresh) - costly(fresh)
before, after = (min(timeit.repeat(lambda f=f: f(fresh), number=1)) for f in (costly, cheap))
print(f"\n{cheap.infix(4)} runs {before / after:.1f} times as fast")
error, worst = np.sqrt(np.mean(errors**2)), abs(errors).max()
print(f"On new inputs its RMS error is {error:.4f}, and its largest {worst:.4f}")
