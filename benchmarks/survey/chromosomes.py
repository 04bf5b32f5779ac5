"""Genetic algorithms: each chromosome as it grows, and the three forms of a fitness."""

import random
from collections.abc import Callable
from typing import Any

import numba
import numpy as np

import gp
from benchmarks.survey import peers
from benchmarks.survey.case import Case, Peer, run
from benchmarks.survey.inputs import imbalance, weights


def _genome(
    name: str,
    genome: Callable[[int], gp.Genome],
    fitness: Callable[[Any], float] = imbalance,
    toolbox: Callable[[int], Any] | None = None,
    usual: int = 100,
) -> Case:
    peer = Peer("DEAP", lambda n: peers.simple(toolbox(n))) if toolbox else None
    return Case(
        name,
        "genes",
        usual,
        lambda n: run(gp.Problem(genome(n), fitness, "min"), **peers.RATES),
        peer,
        least=3,
    )


def _method(method: Any, genome: Callable[[int], gp.Genome], usual: int, growth: int = 10) -> Case:
    return Case(
        type(method).__name__,
        "genes",
        usual,
        lambda n: run(gp.Problem(genome(n), imbalance, "min"), 100, method=method),
        least=3,
        growth=growth,
    )


def _reals(genes: int) -> gp.Reals:
    return gp.Reals(genes, 0, 1)


def _form(name: str, fitness: Any) -> Case:
    problem = gp.Problem(gp.Bits(100), fitness, "min")
    peer = Peer("DEAP", lambda n: peers.simple(peers.bits(100), n))
    return Case(name, "individuals", 200, lambda n: run(problem, n, **peers.RATES), peer)


def _mixed(genes: int) -> gp.Mixed:
    kinds = [(1, 9), (0.0, 1.0), (1e-3, 1.0, "log"), [2, 3, 5], bool]
    return gp.Mixed({f"gene{index}": kinds[index % 5] for index in range(genes)})


_LEVELS = ["low", "mid", "high"]


def _rules(attributes: int) -> gp.Rules:
    return gp.Rules({f"a{index}": _LEVELS for index in range(attributes)}, [0, 1])


def _predicted_ones(rules: gp.RuleSet) -> float:
    attributes = len(rules.genome.attributes)
    return sum(rules.predict([[level] * attributes for level in _LEVELS]))


def _objects(genes: int) -> gp.Objects:
    def cross(first: list[int], second: list[int], rng: random.Random) -> tuple[list[int], ...]:
        cut = rng.randrange(genes)
        return first[:cut] + second[cut:], second[:cut] + first[cut:]

    def flip(bits: list[int], rng: random.Random) -> list[int]:
        bits[rng.randrange(genes)] ^= 1
        return bits

    return gp.Objects(lambda rng: rng.choices((0, 1), k=genes), cross, flip)


_WEIGHTS = weights(100)


@numba.njit
def _compiled_imbalance(row: np.ndarray) -> float:
    total = -0.1
    for index in range(len(row)):
        total += row[index] * _WEIGHTS[index]
    return abs(total)


CASES = [
    _genome("Bits", gp.Bits, toolbox=peers.bits),
    _genome("Text", lambda n: gp.Text(n, "acgt"), lambda text: -text.count("gat")),
    _genome("Integers", lambda n: gp.Integers(n, 0, 9), toolbox=peers.integers),
    _genome("Choices", lambda n: gp.Choices(n, [0, 2, 5, 7])),
    _genome("Reals", _reals, toolbox=peers.reals, usual=30),
    _genome("BinaryReals", lambda n: gp.BinaryReals(n, 0, 1), usual=30),
    _genome("Permutation", lambda n: gp.Permutation(range(n)), toolbox=peers.permutations),
    _genome("Mixed", _mixed, lambda genes: imbalance(genes.values()), usual=10),
    _genome("Rules", _rules, _predicted_ones, usual=6),
    _genome("Objects", _objects, toolbox=peers.bits, usual=30),
    _method(gp.p3(), gp.Bits, 50),
    _method(gp.cma_es(), _reals, 10, growth=100),
    _method(gp.differential_evolution(), _reals, 10),
    _method(gp.coordinate_search(), _reals, 10),
    _method(gp.portfolio([gp.cma_es(), gp.genetic_algorithm()]), _reals, 10, growth=100),
    _method(gp.simulated_annealing(), gp.Permutation, 50),
    _form("plain fitness", imbalance),
    _form("batch fitness", gp.batch(lambda rows: abs(rows @ _WEIGHTS - 0.1))),
    _form("compiled fitness", _compiled_imbalance),
]
