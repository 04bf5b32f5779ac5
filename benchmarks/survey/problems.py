"""The ready-made problems, from making one to the end of a short run."""

import copy
import random
import string
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import gp
from benchmarks.survey.case import Case, Work, run
from benchmarks.survey.inputs import ARITHMETIC, classes, formula, table
from gp import problems


def _problem(
    name: str,
    counts: str,
    usual: int,
    make: Callable[[Any], gp.Problem],
    given: Callable[[int], Any] = int,
    **more: Any,
) -> Case:
    """`given` prepares what `make` takes, untimed."""

    def job(size: int) -> Work:
        argument = given(size)
        return lambda: run(_endless(make(argument)), 100, generations=10)()

    return Case(f"problems.{name}", counts, usual, job, **more)


def _endless(problem: gp.Problem) -> gp.Problem:
    problem = copy.copy(problem)
    problem.target = None
    return problem


def _letters(count: int) -> str:
    return "".join(random.Random(0).choices(string.ascii_uppercase, k=count))


def _items(count: int) -> tuple[list[int], list[int], int]:
    weights, values = np.random.default_rng(1).integers(1, 1000, (2, count)).tolist()
    return weights, values, sum(weights) // 2


def _tsplib(cities: int) -> Path:
    points = np.random.default_rng(1).normal(0, 1000, (cities, 2))
    lines = [f"{number} {x:.1f} {y:.1f}" for number, (x, y) in enumerate(points, 1)]
    header = f"TYPE: TSP\nDIMENSION: {cities}\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION"
    return _written("cities.tsp", [header, *lines])


def _trail(rows: int) -> Path:
    squares = np.random.default_rng(1).choice([".", "#"], (rows, 30), p=[0.85, 0.15])
    squares[0, 0] = "S"
    return _written("trail.txt", ["".join(row) for row in squares])


def _written(name: str, lines: list[str]) -> Path:
    Path(name).write_text("\n".join(lines))
    return Path(name)


def _labelled(rows: int) -> tuple[np.ndarray, np.ndarray]:
    X, y = table(rows)
    return X, classes(y, 2)


def _improvement(rows: int) -> gp.Problem:
    return problems.improvement(ARITHMETIC, formula(20), table(rows, 3)[0])


def _rule_predictions(rows: int) -> Work:
    rules = run(problems.learn_rules(*_labelled(500)), 100)().best
    return partial(rules.predict, table(rows)[0])


CASES = [
    _problem("match_text", "letters", 100, problems.match_text, _letters),
    _problem("royal_road", "blocks", 20, problems.royal_road),
    _problem("trap", "blocks", 20, problems.trap),
    _problem("nk", "bits", 100, problems.nk),
    _problem("knapsack", "items", 200, lambda items: problems.knapsack(*items), _items),
    _problem("queens", "queens", 50, problems.queens),
    _problem("read_tsplib", "cities", 100, problems.read_tsplib, _tsplib, growth=100),
    _problem("learn_rules", "rows", 500, lambda data: problems.learn_rules(*data), _labelled),
    Case("predict with rules", "rows", 2000, _rule_predictions),
    _problem("rastrigin", "variables", 30, problems.rastrigin),
    _problem("zdt3", "variables", 30, problems.zdt3),
    _problem("parity", "cases", 4000, lambda cases: problems.parity(cases.bit_length())),
    _problem(
        "multiplier",
        "cases",
        400,
        lambda cases: problems.multiplier(cases.bit_length() // 2),
        growth=16,
    ),
    _problem(
        "block_stacking", "letters", 5, problems.block_stacking, _letters, least=3, growth=100
    ),
    _problem("ant", "rows of a trail", 30, problems.ant, _trail),
    _problem("improvement", "rows", 500, _improvement),
]
