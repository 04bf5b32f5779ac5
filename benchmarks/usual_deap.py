"""Genetic programming as DEAP's users write it, for the benchmarks of programs to run beside."""

import itertools
import operator
import random
import time
from collections.abc import Callable
from typing import Any

from deap import algorithms, base, creator, gp, tools

creator.create("Cost", base.Fitness, weights=(-1.0,))
creator.create("Tree", gp.PrimitiveTree, fitness=creator.Cost)


def if_then_else(test: Any, then: Any, otherwise: Any) -> Any:
    return then if test else otherwise


def protected_div(a: float, b: float) -> float:
    try:
        return a / b
    except ZeroDivisionError:
        return 1.0


def primitive_set(inputs: int, functions: dict[Callable[..., Any], int]) -> gp.PrimitiveSet:
    pset = gp.PrimitiveSet("main", inputs)
    for function, arity in functions.items():
        pset.addPrimitive(function, arity)
    return pset


def misses_on(inputs: int, truth: Callable[[tuple[int, ...]], int]) -> Callable[[Any], int]:
    table = [(case, truth(case)) for case in itertools.product((0, 1), repeat=inputs)]
    return lambda function: sum(function(*case) != wanted for case, wanted in table)


def multiplexer() -> tuple[gp.PrimitiveSet, Callable[[Any], int]]:
    gates = {operator.and_: 2, operator.or_: 2, operator.not_: 1, if_then_else: 3}
    misses = misses_on(11, lambda case: case[3 + case[0] + 2 * case[1] + 4 * case[2]])
    return primitive_set(11, gates), misses


def parity() -> tuple[gp.PrimitiveSet, Callable[[Any], int]]:
    def nand(a: int, b: int) -> int:
        return not (a and b)

    def nor(a: int, b: int) -> int:
        return not (a or b)

    gates = {operator.and_: 2, operator.or_: 2, nand: 2, nor: 2}
    return primitive_set(6, gates), misses_on(6, lambda case: 1 - sum(case) % 2)


def whole_run(
    pset: gp.PrimitiveSet, cost: Callable[[Any], float], start: list[str], generations: int
) -> tuple[float, float]:
    """Programs scored a second of CPU by `eaSimple` from these programs, and their mean size."""
    sizes = []

    def evaluate(tree: gp.PrimitiveTree) -> tuple[float]:
        sizes.append(len(tree))
        return (cost(gp.compile(tree, pset)),)

    toolbox = base.Toolbox()
    toolbox.register("evaluate", evaluate)
    toolbox.register("select", tools.selTournament, tournsize=5)
    toolbox.register("mate", gp.cxOnePoint)
    toolbox.register("grow", gp.genGrow, min_=0, max_=2)
    toolbox.register("mutate", gp.mutUniform, expr=toolbox.grow, pset=pset)
    random.seed(0)
    population = [creator.Tree.from_string(text, pset) for text in start]
    started = time.process_time()
    algorithms.eaSimple(population, toolbox, 0.7, 0.4, generations, verbose=False)
    return len(sizes) / (time.process_time() - started), sum(sizes) / len(sizes)
