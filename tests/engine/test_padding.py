"""Padded rows, and a fitness that rewrites the rows that it scores."""

import time

import numpy as np
import pytest

import gp
from gp.engine.evaluation.fitness import Compiled
from gp.engine.operators import Mutation


class grow(Mutation):
    def mutate(self, genes, rows, context):
        sizes = np.count_nonzero(genes[rows], axis=1)
        genes[rows, sizes] = context.rng.integers(1, 10, len(rows))
        shrunk = context.rng.random(len(rows)) < 0.4
        genes[rows[shrunk], 1:] = 0

    def __repr__(self):
        return "grow()"


class Digits(gp.Genome):
    """Lists of digits from 1 to 9, in rows of 50."""

    def __init__(self, full_width):
        self.full_width = full_width

    def __repr__(self):
        return "Digits()"

    def create(self, count, context):
        return self.pack(context.rng.integers(1, 10, (count, 1)).tolist())

    def pack(self, individuals):
        return np.array([each + [0] * (50 - len(each)) for each in individuals])

    def unpack(self, genes):
        return [row[row > 0].tolist() for row in genes]

    def defaults(self):
        return {"crossover": None, "mutate": grow(), "mutation_rate": 0.6, "population": 12}

    def used_width(self, genes):
        return np.count_nonzero(genes, axis=1).max()

    def keys(self, genes):
        return list(map(bytes, self.unpack(genes)))

    def changed(self, children, genes, parents):
        return np.array(self.keys(children)) != np.array(self.keys(genes[parents]))


def off_target(digits):
    return abs(sum(digits) - 40.5)


@pytest.mark.parametrize(
    ("options", "settings"),
    [
        ({}, {"survive": gp.elitist(0)}),
        ({"cache": True}, {"survive": gp.mu_plus_lambda(), "initial": [[1] * 9]}),
        ({"noisy": True, "repair": sorted}, {"max_evaluations": 400}),
        ({"local_search": lambda d: [*d, 1], "learning": "baldwinian"}, {}),
        ({}, {"islands": 2, "migration": gp.ring(2, 1)}),
    ],
)
def test_populations_without_their_padding_evolve_alike(options, settings, tmp_path):
    def run(width, **more):
        problem = gp.Problem(Digits(width), off_target, "min", **options)
        return gp.evolve(problem, seed=1, **settings | more)

    padded = run(None, generations=12)
    run(50, generations=6, checkpoint=tmp_path / "run")
    trimmed = run(50, generations=12, checkpoint=tmp_path / "run", resume=True)
    assert (trimmed.history, trimmed.population) == (padded.history, padded.population)
    assert trimmed.best == padded.best
    assert trimmed.state.population.genes.shape[1] < 25


class Halving(Compiled):
    rewrites, thread_safe = True, False

    def __init__(self, pause=0.0):
        self.pause, self.rows_seen = pause, 0

    def score(self, genes):
        self.rows_seen += len(genes)
        time.sleep(self.pause * len(genes) * (self.rows_seen > 200))
        genes /= 2
        return genes.sum(axis=1)


@pytest.mark.parametrize(
    ("pause", "budget"),
    [(0, {"generations": 5}), (0, {"max_evaluations": 130}), (0.005, {"max_time": 0.1})],
)
def test_rewritten_rows_are_kept_with_their_scores(pause, budget):
    problem = gp.Problem(gp.Reals(3, 0, 1), Halving(pause), "min")
    rates = {"crossover_rate": 0.3, "mutation_rate": 0.3}
    for generation in gp.Evolution(problem, population=50, seed=1, **rates, **budget):
        for individual in [generation.best, *generation.population, *generation.children]:
            assert individual.fitness.values == (pytest.approx(sum(individual), rel=1e-12, abs=0),)


def test_a_rewriting_fitness_cannot_be_cached():
    with pytest.raises(ValueError, match="rewrites"):
        gp.Problem(gp.Reals(3, 0, 1), Halving(), "min", cache=True)
