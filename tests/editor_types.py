"""What an editor sees of the public interface. mypy checks this file, and nothing runs it."""

from typing import assert_type

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import gp
import primitives


def hypot(a: float, b: float) -> float:
    return (a * a + b * b) ** 0.5


def a_genetic_algorithm() -> None:
    problem = gp.Problem(gp.Bits(100), sum, "max", target=100)
    result = gp.evolve(problem, select=gp.tournament(3), mutate=gp.bit_flip(per_gene=0.01), seed=1)
    assert_type(result, gp.Result)
    assert_type(result.evaluations, int)
    assert_type(problem.evaluate([[0] * 100]), NDArray[np.float64])
    assert_type(gp.problems.onemax(10), gp.Problem)
    for generation in gp.Evolution(problem, generations=None):
        assert_type(generation, gp.Generation)
    gp.report(result, "run.html")


def a_program() -> None:
    pset = primitives.PrimitiveSet(["x", "y"], ["+", "sin", hypot], constants=(-1, 1))
    assert_type(pset, gp.PrimitiveSet)
    program = gp.Trees(pset, max_size=40).parse("x + hypot(x, y)")
    assert_type(program, gp.Program)
    assert_type(program.infix(), str)
    program(3.0, 4.0)
    gp.draw(program, "tree.svg")


def a_formula(X: pd.DataFrame, y: NDArray[np.float64]) -> None:
    model = gp.SymbolicRegressor(["+", hypot], max_time=10, random_state=0).fit(X, y)
    assert_type(model, gp.SymbolicRegressor)
    assert_type(model.predict(X), NDArray[np.float64])
    assert_type(model.latex(), str)
    assert_type(model.program_, gp.Program)
    gp.SymbolicRegressor(loss="mse")  # type: ignore[arg-type]
    gp.save(model, "model.json")


def mistakes(problem: gp.Problem, result: gp.Result) -> None:
    """Each line must be refused: mypy fails on an ignore that it does not need."""
    gp.Bitz(10)  # type: ignore[attr-defined]
    gp.problems.one_max(10)  # type: ignore[attr-defined]
    gp.Bits("10")  # type: ignore[arg-type]
    gp.Problem(gp.Bits(10), sum)  # type: ignore[call-arg]
    gp.evolve(gp.Bits(10))  # type: ignore[arg-type]
    gp.evolve(problem, generation=10)  # type: ignore[call-arg]
    gp.evolve(problem, population=0.5)  # type: ignore[arg-type]
    print(result.bets)  # type: ignore[attr-defined]
