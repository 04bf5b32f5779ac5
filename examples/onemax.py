"""OneMax: evolve 100 bits into 100 ones, with each of the three forms a fitness can take."""

import numba

import gp


@numba.njit
def compiled(bits):
    return bits.sum()


forms = {"plain": sum, "batch": gp.batch(lambda table: table.sum(axis=1)), "compiled": compiled}
for form, fitness in forms.items():
    result = gp.evolve(gp.Problem(gp.Bits(100), fitness, "max", target=100), seed=1)
    print(f"{form:>8}: {result.fitness:g} ones after {result.evaluations} evaluations")
