"""Evolving programs, in each genome and with each kind of fitness, and using one program."""

import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numba
import numpy as np
import sympy
from deap import gp as deap_gp

import gp
from benchmarks.survey import peers
from benchmarks.survey.case import Case, Peer, Work, each, run
from benchmarks.survey.inputs import ARITHMETIC, formula, programs, table

_SIZE = 40
_COUNT = 10
_GRAMMAR = """
<e> ::= (<e> <op> <e>) | sin(<e>) | x | y | z | 0.<d>
<op> ::= + | - | *
<d> ::= 1 | 3 | 7
"""
_ROWS = np.column_stack(table(20, 3)).tolist()


def soft_ratio(a: float, b: float) -> float:
    return a / (1 + b * b)


def _from_examples(count: int) -> Work:
    examples = [((f"{n**3:x} {n}",), f"{n}: {n**2 % 97}") for n in range(count)]
    return run(gp.problems.synthesis(examples), population=1000)


def _signal(series: int) -> Work:
    price, future = np.random.default_rng(0).normal(size=(2, 250, series))
    functions = ["+", "*", "delta", "rolling_mean", "rolling_std"]
    pset = gp.PrimitiveSet({"price": np.ndarray}, functions, output=np.ndarray)
    return run(gp.problems.signal(pset, [price], future), population=100)


def repeat(text: str, times: int) -> str:
    return text[:5] * times


def length(text: str) -> float:
    return len(text)


_OWN = gp.PrimitiveSet(["x", "y", "z"], ["+", "-", "*", "sin", soft_ratio], constants=(-1, 1))
_TYPED = gp.PrimitiveSet(["x", "y", "z"], ["+", "*", "<", "and", "if"], constants=(-1, 1))
_WORDS = gp.PrimitiveSet({"word": str}, [repeat, length, "+", "*"], terminals=[2, 3])


def miss(program: Callable[..., float]) -> float:
    return sum(abs(program(x, y, z) - wanted) for x, y, z, wanted in _ROWS)


def _array_miss(program: Callable[..., Any], rows: int = 200) -> float:
    X, y = table(rows, 3)
    return np.mean((program(*X.T) - y) ** 2)


@numba.njit
def _swing(controller: Any) -> float:
    angle, speed, total = 2.0, 0.0, 0.0
    for step in range(100):
        push = controller(angle, speed, 0.01 * step)
        if not math.isfinite(push):
            return math.nan
        speed += 0.1 * (max(-1.0, min(1.0, push)) - math.sin(angle))
        angle += 0.1 * speed
        total += abs(angle - 0.5)
    return total


def _fitted(genome: Any, rows: int = 200, population: int = 200) -> Work:
    return run(gp.problems.regression(genome, *table(rows, 3)), population, **peers.RATES)


def _scored(genome: gp.Genome, fitness: Callable[[Any], float], population: int) -> Work:
    return run(gp.Problem(genome, fitness, "min"), population, generations=10, **peers.RATES)


def _deap(pset: Any, cost: Callable[[Any], float], generations: int = 10) -> Peer:
    return Peer("DEAP", lambda n: peers.simple(peers.trees(pset, cost, _SIZE), n, generations))


def _genome(name: str, genome: gp.Genome) -> list[Case]:
    return [
        Case(f"{name}, regression", "individuals", 200, partial(_fitted, genome, 200)),
        Case(f"{name}, plain fitness", "individuals", 100, partial(_scored, genome, miss)),
    ]


def _truth_table(rows: int) -> tuple[np.ndarray, np.ndarray]:
    cases = np.random.default_rng(0).random((rows, 12)) < 0.5
    return cases, cases.sum(axis=1) % 3 == 0


def _boolean(rows: int) -> Work:
    inputs = {f"b{index}": bool for index in range(12)}
    pset = gp.PrimitiveSet(inputs, ["and", "or", "xor"], output=bool)
    problem = gp.problems.truth_table(pset, *_truth_table(rows))
    return run(problem, generations=10, **peers.RATES)


def _deap_boolean(rows: int) -> Work:
    cases, wanted = _truth_table(rows)
    box = peers.trees(peers.gates(12), lambda circuit: np.sum(circuit(*cases.T) != wanted), _SIZE)
    return peers.simple(box, generations=10)


def is_even(state: np.ndarray) -> bool:
    return state[0] % 2 == 0


def halve(state: np.ndarray) -> None:
    state[0] //= 2


def add_three(state: np.ndarray) -> None:
    state[0] += 3


def _off_seven(state: np.ndarray) -> float:
    return abs(state[0] - 7)


def _world(starts: int, population: int = 200) -> Work:
    numbers = np.random.default_rng(0).integers(1, 10_000, (starts, 1))
    functions = [is_even, halve, add_three, gp.if_then_else(), gp.sequence(2), gp.do_until()]
    world = gp.World(numbers, functions, max_steps=100)
    return run(gp.Problem(world, world.total(_off_seven), "min"), population)


def _use(name: str, ours: Callable[[gp.Program], object], theirs: Any = None) -> Case:
    def job(nodes: int) -> Work:
        sympy.core.cache.clear_cache()
        return each(ours, programs(nodes, _COUNT))

    peer = Peer("DEAP", lambda n: each(theirs, peers.expressions(n, _COUNT))) if theirs else None
    return Case(name, f"nodes in each of {_COUNT} programs", 30, job, peer)


def _parsed(parse: Callable[[str], object], nodes: int, calls: bool = False) -> Work:
    return each(parse, [formula(nodes, seed, calls) for seed in range(_COUNT)])


def _called(function: Callable[..., object], count: int) -> Work:
    return each(lambda row: function(*row), table(count, 3)[0].tolist())


def _on_columns(function: Callable[..., object], rows: int) -> Work:
    return partial(function, *table(rows, 3)[0].T.copy())


_TREES = gp.Trees(ARITHMETIC, max_size=_SIZE)
_PLAIN, _NUMPY = peers.arithmetic(), peers.arithmetic(sin=np.sin)
_PROGRAM, _EXPRESSION = programs(30, 1)[0], peers.expressions(30, 1)[0]
_INDIVIDUALS = "individuals"

CASES = [
    Case(
        "Trees, regression",
        _INDIVIDUALS,
        200,
        partial(_fitted, _TREES, 200),
        _deap(_NUMPY, _array_miss, generations=20),
    ),
    Case("Trees, regression", "rows", 2000, partial(_fitted, _TREES)),
    Case(
        "Trees, regression",
        "nodes at most",
        400,
        lambda n: _fitted(gp.Trees(ARITHMETIC, max_size=n)),
    ),
    Case(
        "Trees, plain fitness",
        _INDIVIDUALS,
        200,
        partial(_scored, _TREES, miss),
        _deap(_PLAIN, miss),
    ),
    Case(
        "Trees, plain fitness on arrays",
        _INDIVIDUALS,
        200,
        partial(_scored, _TREES, _array_miss),
        _deap(_NUMPY, _array_miss),
    ),
    Case(
        "Trees, compiled fitness",
        _INDIVIDUALS,
        200,
        partial(_scored, _TREES, _swing),
        _deap(_PLAIN, _swing.py_func),
    ),
    Case(
        "Trees, own primitive",
        _INDIVIDUALS,
        200,
        partial(_fitted, gp.Trees(_OWN, max_size=_SIZE), 200),
        _deap(peers.arithmetic(soft_ratio, sin=np.sin), _array_miss, generations=20),
    ),
    Case("Trees, typed", _INDIVIDUALS, 200, partial(_fitted, _TYPED, 200)),
    Case(
        "Trees, on text",
        _INDIVIDUALS,
        200,
        partial(_scored, gp.Trees(_WORDS), lambda f: abs(f("ab") - 101)),
    ),
    Case("problems.synthesis", "examples", 100, _from_examples),
    Case("problems.signal", "series", 20, _signal),
    Case("Trees, Boolean", "cases", 20_000, _boolean, Peer("DEAP", _deap_boolean)),
    *_genome("Subroutines", gp.Subroutines(ARITHMETIC)),
    Case(
        "Forest",
        _INDIVIDUALS,
        100,
        partial(_scored, gp.Forest([_TREES, _TREES]), lambda pair: sum(map(miss, pair))),
    ),
    Case("World", "starts", 20, _world),
    Case("World", _INDIVIDUALS, 200, partial(_world, 20)),
    *_genome("Grammar", gp.Grammar(_GRAMMAR, ARITHMETIC)),
    *_genome("Cartesian", gp.Cartesian(ARITHMETIC)),
    *_genome("Linear", gp.Linear(ARITHMETIC)),
    *_genome("Stack", gp.Stack(ARITHMETIC)),
    Case(
        "Cartesian, regression", "nodes", 64, lambda n: _fitted(gp.Cartesian(ARITHMETIC, nodes=n))
    ),
    Case(
        "Linear, regression",
        "instructions",
        32,
        lambda n: _fitted(gp.Linear(ARITHMETIC, instructions=n)),
    ),
    Case(
        "Stack, regression",
        "instructions",
        40,
        lambda n: _fitted(gp.Stack(ARITHMETIC, instructions=n)),
    ),
    Case(
        "parse",
        f"nodes in each of {_COUNT} programs",
        30,
        partial(_parsed, _TREES.parse),
        Peer(
            "DEAP",
            partial(_parsed, partial(deap_gp.PrimitiveTree.from_string, pset=_PLAIN), calls=True),
        ),
    ),
    _use("print", str, str),
    _use(
        "first call",
        lambda f: f(1.0, 2.0, 3.0),
        lambda tree: deap_gp.compile(tree, _PLAIN)(1.0, 2.0, 3.0),
    ),
    _use("SymPy", operator.methodcaller("sympy")),
    _use("LaTeX", operator.methodcaller("latex")),
    _use("Python source", operator.methodcaller("python")),
    _use("prune", lambda program: gp.prune(program, table(100, 3)[0])),
    Case(
        "call with numbers",
        "calls",
        1000,
        partial(_called, _PROGRAM),
        Peer("DEAP", partial(_called, deap_gp.compile(_EXPRESSION, _PLAIN))),
    ),
    Case(
        "call with arrays",
        "rows",
        10_000,
        partial(_on_columns, _PROGRAM),
        Peer("NumPy", partial(_on_columns, deap_gp.compile(_EXPRESSION, _NUMPY))),
    ),
]
