"""Sets of laws, each with a way to draw its inputs: published ones, and random nested formulas."""

import csv
import operator
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np
import sympy

from benchmarks.judging import evaluate, size

LONG_LAWS = Path(__file__).with_name("long_laws.csv")
"""Textbook laws of engineering, chemistry, biology and statistics, with likely ranges."""

NESTED_LAWS = 90
_NODES, _INPUTS, _REACH = (20, 45), (2, 7), 10.0
_BINARY = (operator.add, operator.sub, operator.mul, operator.truediv)
_UNARY = (sympy.sin, sympy.cos, sympy.exp, sympy.log, sympy.sqrt, lambda base: base**2)
_BINARY_SHARES = (0.3, 0.25, 0.33, 0.12)
_UNARY_SHARE, _CONSTANT_SHARE, _DEEPEST_NESTING = 0.12, 0.2, 2
_LEAST_FINITE = 0.2  # of a nested formula's rows


class Law(NamedTuple):
    """A formula in x0, x1, ..., and what draws a number of rows of those."""

    expression: sympy.Expr
    draw: Callable[[int, np.random.Generator], np.ndarray]

    def rows(self, wanted: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Up to this many, on which the law is finite and within float32's range."""
        with np.errstate(all="ignore"):
            X = self.draw(20 * wanted, rng)
            y = evaluate(self.expression, X)
        limits = np.finfo(np.float32)
        kept = np.flatnonzero((limits.tiny <= abs(y)) & (abs(y) <= limits.max))[:wanted]
        return X[kept], y[kept]


def published_laws(path: Path) -> dict[str, Law]:
    """Those of srsd.csv, inverted.csv, classic.csv or `LONG_LAWS`."""
    with path.open(encoding="utf-8", newline="") as file:
        return {
            row["name"]: Law(_parsed(row["formula"], row["variables"]), partial(_inputs_of, row))
            for row in csv.DictReader(file)
        }


def nested_laws() -> dict[str, Law]:
    """Random trees of 20 to 45 nodes, in 2 to 7 inputs that lie between -10 and 10."""
    return {f"nested-{number}": nested_law(number) for number in range(NESTED_LAWS)}


def _parsed(formula: str, variables: str) -> sympy.Expr:
    names = variables.split()
    return sympy.sympify(formula, dict(zip(names, sympy.symbols(f"x:{len(names)}"), strict=True)))


def _inputs_of(row: dict[str, str], rows: int, rng: np.random.Generator) -> np.ndarray:
    drawn = row.get("sample_variables", row["variables"])
    ranges = zip(*(row[field].split() for field in ("lows", "highs", "sampling")), strict=True)
    columns = [_column(float(low), float(high), kind, rows, rng) for low, high, kind in ranges]
    by_name = dict(zip(drawn.split(), columns, strict=True))
    if derived := row.get("derived_variable"):
        by_name[derived] = evaluate(_parsed(row["derived_formula"], drawn), np.stack(columns, 1))
    return np.column_stack([by_name[name] for name in row["variables"].split()])


def _column(low: float, high: float, kind: str, rows: int, rng: np.random.Generator) -> np.ndarray:
    if kind.startswith("log"):
        signs = rng.choice([-1, 1], rows) if kind == "log_signed" else np.sign(low)
        return signs * np.exp(rng.uniform(*sorted(np.log(np.abs([low, high]))), rows))
    if kind.startswith("int"):
        return rng.integers(int(low), int(high), rows, endpoint=True).astype(float)
    return rng.uniform(low, high, rows)


def nested_law(number: int) -> Law:
    """The first draw that is real on enough rows, and has a right number of SymPy nodes."""
    for attempt in count():
        rng = np.random.default_rng([number, attempt])
        nodes, inputs = (int(rng.integers(*each, endpoint=True)) for each in (_NODES, _INPUTS))
        expression = _tree(nodes, sympy.symbols(f"x:{inputs}"), _DEEPEST_NESTING, rng)
        if (
            _NODES[0] <= size(expression) <= _NODES[1]
            and len(expression.free_symbols) >= _INPUTS[0]
        ):
            law = Law(expression, partial(_even_inputs, inputs))
            if len(law.rows(1000, rng)[1]) == 1000 and _finite_share(law, rng) > _LEAST_FINITE:
                return law
    raise AssertionError


def _finite_share(law: Law, rng: np.random.Generator) -> float:
    with np.errstate(all="ignore"):
        return float(np.isfinite(evaluate(law.expression, law.draw(1000, rng))).mean())


def _even_inputs(inputs: int, rows: int, rng: np.random.Generator) -> np.ndarray:
    return rng.uniform(-_REACH, _REACH, (rows, inputs))


def _tree(
    nodes: int, inputs: tuple[sympy.Symbol, ...], nesting: int, rng: np.random.Generator
) -> sympy.Expr:
    """`nesting` is how many functions may still stand within each other."""
    if nodes > 1 and nesting and rng.random() < (0.5 if nodes == 2 else _UNARY_SHARE):
        return _UNARY[rng.integers(len(_UNARY))](_tree(nodes - 1, inputs, nesting - 1, rng))
    if nodes > 2:
        left = int(rng.integers(1, nodes - 1))
        operands = [_tree(each, inputs, nesting, rng) for each in (left, nodes - 1 - left)]
        return _BINARY[rng.choice(len(_BINARY), p=_BINARY_SHARES)](*operands)
    if rng.random() < _CONSTANT_SHARE:
        return sympy.Float(round(rng.uniform(0.2, 5), 2))
    return inputs[rng.integers(len(inputs))]
