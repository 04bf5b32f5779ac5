"""Holland's schema theorem: its bound beside the counts of a real run."""

import numpy as np
from deap.tools import Logbook

from gp.chromosomes.bits import Bits
from gp.chromosomes.operators.discrete_crossover import one_point
from gp.chromosomes.operators.discrete_mutation import bit_flip
from gp.engine import Evolution, Problem, elitist, roulette
from gp.engine.utils.bitsets import to_words


def track_schema(
    problem: Problem,
    schema: str,
    *,
    population: int = 100,
    generations: int = 20,
    crossover_rate: float = 0.7,
    per_gene: float = 0.001,
    seed: int | None = None,
) -> Logbook:
    """Run the algorithm that the theorem is about, and count the instances of a schema like "1*0".

    That is roulette, one-point crossover and bit flips, with no elites. Each generation has its
    `count`, and the theorem's lower `bound` on that count's expectation.

    Args:
        problem: One on `Bits`, without repair or local search.
        schema: A 0, 1 or * for each bit.
        population: The number of individuals.
        generations: The number of generations after the initial one.
        crossover_rate: The chance that a pair is crossed.
        per_gene: Each bit's chance to flip.
        seed: The same seed gives the same run.
    """
    genome = problem.genome
    if not isinstance(genome, Bits):
        raise TypeError(f"schemata are for Bits, not {genome!r}")
    if problem.repair or problem.local_search:
        raise ValueError("the theorem does not hold under repair or local search: switch them off")
    if not isinstance(schema, str) or len(schema) != genome.length or set(schema) - set("01*"):
        raise ValueError(f"schema must be {genome.length} of 0, 1 and *, not {schema!r}")
    letters = np.array([list(schema)])
    mask, pattern, fixed = to_words(letters != "*"), to_words(letters == "1"), letters[0] != "*"
    run = Evolution(
        problem,
        population=population,
        generations=generations,
        select=roulette(),
        crossover=one_point(),
        crossover_rate=crossover_rate,
        mutate=bit_flip(per_gene),
        mutation_rate=1.0,
        survive=elitist(0),
        seed=seed,
    )
    defining_length = np.ptp(np.flatnonzero(fixed)) if fixed.any() else 0
    uncut = 1 - crossover_rate * defining_length / max(1, genome.length - 1)
    survival = uncut * (1 - per_gene) ** fixed.sum()
    log, bound = Logbook(), float("nan")
    log.header = ["gen", "count", "bound"]
    for generation in run:
        matching = (generation.state.population.genes & mask == pattern).all(axis=1)
        log.record(gen=generation.number, count=int(matching.sum()), bound=bound)
        bound = float(population * generation.chances[matching].sum() * survival)
    return log
