"""The same jobs as DEAP's users write them, with the same population and generations."""

import math
import operator
import random
from collections.abc import Callable
from functools import partial
from typing import Any

from deap import algorithms, base, creator, tools
from deap import gp as deap_gp

from benchmarks.survey.case import GENERATIONS, POPULATION, Work
from benchmarks.survey.inputs import formula, imbalance

RATES = {"crossover_rate": 0.7, "mutation_rate": 0.4}
"""For both sides, so that they make and score as many children."""

creator.create("OneCost", base.Fitness, weights=(-1.0,))
creator.create("TwoCosts", base.Fitness, weights=(-1.0, -1.0))
creator.create("Genes", list, fitness=creator.OneCost)
creator.create("TradeOff", list, fitness=creator.TwoCosts)
creator.create("Expression", deap_gp.PrimitiveTree, fitness=creator.OneCost)


def toolbox(**functions: Callable[..., Any]) -> base.Toolbox:
    box = base.Toolbox()
    for name, function in {
        "select": partial(tools.selTournament, tournsize=3),
        **functions,
    }.items():
        box.register(name, function)
    return box


def lists(create: Callable[[], Any], **functions: Callable[..., Any]) -> base.Toolbox:
    usual = {"evaluate": lambda genes: (imbalance(genes),), "mate": tools.cxTwoPoint}
    return toolbox(individual=lambda: creator.Genes(create()), **usual | functions)


def bits(n: int = 50, **functions: Callable[..., Any]) -> base.Toolbox:
    flip = partial(tools.mutFlipBit, indpb=1 / n)
    return lists(lambda: random.choices((0, 1), k=n), mutate=flip, **functions)


def integers(n: int) -> base.Toolbox:
    reset = partial(tools.mutUniformInt, low=0, up=9, indpb=1 / n)
    return lists(lambda: random.choices(range(10), k=n), mutate=reset)


def reals(n: int) -> base.Toolbox:
    return lists(
        lambda: [random.random() for _ in range(n)],
        mate=partial(tools.cxSimulatedBinaryBounded, eta=15, low=0, up=1),
        mutate=partial(tools.mutPolynomialBounded, eta=20, low=0, up=1, indpb=1 / n),
    )


def permutations(n: int) -> base.Toolbox:
    create = partial(random.sample, range(n), n)
    return lists(create, mate=tools.cxOrdered, mutate=tools.mutInversion)


def arithmetic(*more: Callable[[Any, Any], Any], sin: Any = math.sin) -> deap_gp.PrimitiveSet:
    pset = deap_gp.PrimitiveSet("main", 3)
    for function in (operator.add, operator.sub, operator.mul, *more):
        pset.addPrimitive(function, 2)
    pset.addPrimitive(sin, 1)
    pset.addEphemeralConstant("constant", partial(random.uniform, -1, 1))
    pset.renameArguments(ARG0="x", ARG1="y", ARG2="z")
    return pset


def gates(inputs: int) -> deap_gp.PrimitiveSet:
    pset = deap_gp.PrimitiveSet("main", inputs)
    for function in (operator.and_, operator.or_, operator.xor):
        pset.addPrimitive(function, 2)
    return pset


def trees(pset: deap_gp.PrimitiveSet, cost: Callable[[Any], float], max_size: int) -> base.Toolbox:
    """With depths that give trees of about the size of ours under a plain fitness."""
    limit = deap_gp.staticLimit(len, max_size)
    grow = partial(deap_gp.genGrow, min_=1, max_=2)
    return toolbox(
        individual=lambda: creator.Expression(deap_gp.genHalfAndHalf(pset, 1, 4)),
        evaluate=lambda tree: (cost(deap_gp.compile(tree, pset)),),
        mate=limit(deap_gp.cxOnePoint),
        mutate=limit(partial(deap_gp.mutUniform, expr=grow, pset=pset)),
    )


def expressions(nodes: int, count: int) -> list[deap_gp.PrimitiveTree]:
    """The trees of `inputs.programs`."""
    pset = arithmetic()
    texts = (formula(nodes, seed, calls=True) for seed in range(count))
    return [deap_gp.PrimitiveTree.from_string(text, pset) for text in texts]


def simple(box: base.Toolbox, population: int = POPULATION, generations: int = GENERATIONS) -> Work:
    def work() -> None:
        random.seed(1)
        start = [box.individual() for _ in range(population)]
        algorithms.eaSimple(start, box, *RATES.values(), generations, verbose=False)

    return work


def nsga2(fitness: Callable[[list[float]], Any], population: int) -> Work:
    box = reals(8)
    box.register("evaluate", fitness)
    box.register("select", tools.selNSGA2)

    def work() -> None:
        random.seed(1)
        start = [creator.TradeOff(box.individual()) for _ in range(population)]
        algorithms.eaMuPlusLambda(
            start, box, population, population, 0.7, 0.3, GENERATIONS, verbose=False
        )

    return work
