"""Baldwin against Lamarck, on Hinton and Nowlan's needle in a haystack.

Only twenty 1s are fit, so evolution alone has no slope to climb. A gene may also be "?", which
its owner guesses at in life. Lamarck's children inherit what was learnt. Baldwin's do not, and yet
their genes improve, because only those born near the needle can find it.
"""

import random

import gp

NEEDLE = "1" * 20
LEARNABLE = 10  # a life has time for about a thousand guesses


def fitness(genes):
    return 20 if genes == NEEDLE else 1


def learn(genes):
    return NEEDLE if "0" not in genes and genes.count("?") <= LEARNABLE else genes


luck = random.Random(1)
start = ["".join(luck.choices("01??", k=20)) for _ in range(1000)]
ways = {
    "no learning": {},
    "Baldwin": {"local_search": learn, "learning": "baldwinian"},
    "Lamarck": {"local_search": learn, "learning": "lamarckian"},
}
for way, options in ways.items():
    result = gp.evolve(
        gp.Problem(gp.Text(20, "01?"), fitness, "max", **options),
        initial=start,
        generations=50,
        select=gp.roulette(),
        crossover=gp.one_point(),
        mutate=None,
        survive=gp.elitist(0),
        seed=1,
    )
    pool = "".join(result.population)
    shares = ", ".join(f"{pool.count(gene) / len(pool):4.0%} '{gene}'" for gene in "10?")
    print(f"{way:>11}: mean fitness {result.history[-1]['mean']:4.1f}; inherited genes {shares}")
