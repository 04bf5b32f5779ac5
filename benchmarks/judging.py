"""Measure a formula and decide, numerically, whether it is the law behind the data."""

import multiprocessing
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import sympy
from scipy.optimize import least_squares

TOLERANCE = 1e-6
DECIMALS = 3
PATIENCE_SECONDS = 30
MATCHING_ROWS = 0.99
CLOSE = 1e-4
LARGEST_MOVE = 0.2  # of a constant that is refitted


class Truth(NamedTuple):
    """A law's size and its clean test rows."""

    size: int
    X: np.ndarray
    y: np.ndarray


Test = Callable[[sympy.Expr, Truth], bool]


def judge(
    formula: Any, truth: Truth | None = None, refit: bool = False, test: Test | None = None
) -> dict[str, Any]:
    """The formula's text and size and, given a truth, whether `test` or `is_recovered` passes it.

    Merely building exp(exp(1e30)) can hang SymPy, so the work is done in a process that can be
    stopped. A formula that SymPy cannot handle has no size and recovers nothing.
    """
    unread = {"size": None, "formula": None} | ({"recovered": False} if truth else {})
    if formula is None:
        return unread
    test = test or partial(is_recovered, refit=refit)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        try:
            return pool.apply_async(_judge, (formula, truth, test)).get(PATIENCE_SECONDS)
        except (multiprocessing.TimeoutError, MemoryError, OverflowError):
            return unread | {"formula": str(formula)}


def size(expression: sympy.Expr) -> int:
    """The number of SymPy nodes."""
    return sum(1 for _ in sympy.preorder_traversal(expression))


def evaluate(expression: sympy.Expr, X: np.ndarray) -> np.ndarray:
    """The values of an expression in x0, x1, ... on the rows of X."""
    return _compile(expression, X, [])([])


def is_recovered(expression: sympy.Expr, truth: Truth, refit: bool = False) -> bool:
    """Whether a short form of the expression is the truth, but for a constant term or factor.

    The forms are the expression itself, with its constants rounded and, if asked, with its
    constants refitted to the clean rows. The test of R² is the caller's.
    """
    limit = 2 * truth.size + 8
    with np.errstate(all="ignore"):
        for form in (expression, _rounded(expression)):
            if size(form) <= limit and _matches(evaluate(form, truth.X), truth.y):
                return True
        return refit and size(expression) <= limit and _refits_exactly(expression, truth)


def is_proportional(expression: sympy.Expr, truth: Truth) -> bool:
    """Whether it is short, and a multiple of the truth on nearly all rows, if need be refitted."""

    def matches(values: np.ndarray) -> bool:
        ratio = values / truth.y
        return bool(np.mean(abs(ratio / np.nanmedian(ratio) - 1) < TOLERANCE) >= MATCHING_ROWS)

    if size(expression) > 2 * truth.size + 8:
        return False
    with np.errstate(all="ignore"):
        if matches(evaluate(expression, truth.X)):
            return True
        multiples, values = _refitted(expression, truth, np.abs(truth.y))
        return matches(values) and bool(np.abs(multiples - 1).max() < LARGEST_MOVE)


def is_close(expression: sympy.Expr, truth: Truth) -> bool:
    """Whether its median relative error is small, whatever its form."""
    with np.errstate(all="ignore"):
        errors = np.abs(evaluate(expression, truth.X) / truth.y - 1)
    return bool(np.mean(errors < CLOSE) > 0.5)


def _judge(formula: Any, truth: Truth | None, test: Test) -> dict[str, Any]:
    expression = sympy.sympify(formula)
    if isinstance(formula, str):  # whose digits would each be kept, however many
        doubles = {number: sympy.Float(float(number)) for number in expression.atoms(sympy.Float)}
        expression = expression.xreplace(doubles)
    verdict = {"recovered": test(expression, truth)} if truth else {}
    return verdict | {"size": size(expression), "formula": str(expression)}


def _compile(
    expression: sympy.Expr, X: np.ndarray, constants: list[sympy.Symbol]
) -> Callable[[Any], np.ndarray]:
    """A function from the constants' values to the expression's, NaN where those are not real."""
    if expression.has(sympy.zoo, sympy.nan, sympy.I, sympy.AccumBounds):
        return lambda _: np.full(len(X), np.nan)
    function = sympy.lambdify([*sympy.symbols(f"x:{X.shape[1]}"), *constants], expression, "numpy")
    return lambda values: np.broadcast_to(function(*X.T, *values), len(X)).astype(float)


def _rounded(expression: sympy.Expr) -> sympy.Expr:
    """Constants to three decimals; whole ones become integers, so that 1.0*x becomes x."""
    rounded = {}
    for number in expression.atoms(sympy.Float):
        value = round(float(number), DECIMALS)
        whole = abs(value) < 1e6 and value.is_integer()
        rounded[number] = sympy.Integer(value) if whole else sympy.Float(value)
    return expression.xreplace(rounded)


def _matches(values: np.ndarray, y: np.ndarray) -> bool:
    if not np.isfinite(values).all():
        return False
    ratio = values[y != 0] / y[y != 0]
    return bool(
        np.std(values - y) < TOLERANCE * y.std() or ratio.std() < TOLERANCE * abs(ratio.mean())
    )


def _refits_exactly(expression: sympy.Expr, truth: Truth) -> bool:
    scale = np.abs(truth.y) + np.median(np.abs(truth.y))
    _, values = _refitted(expression, truth, scale)
    return bool(np.abs((values - truth.y) / scale).max() < TOLERANCE)


def _refitted(
    expression: sympy.Expr, truth: Truth, scale: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """By what each constant is multiplied to fit the clean rows, and the values then."""
    start: dict[sympy.Symbol, float] = {}
    factor = _freed(sympy.Float(1), start)
    model = _compile(factor * _freed(expression, start), truth.X, list(start))
    # Constants move by multiples of themselves and errors are relative, so units do not matter.
    initial = np.array(list(start.values()))

    def errors(multiples: np.ndarray) -> np.ndarray:
        relative = (model(initial * multiples) - truth.y) / scale
        return np.clip(np.nan_to_num(relative, nan=1e6), -1e6, 1e6)

    best = least_squares(errors, np.ones(len(initial)), max_nfev=200, gtol=1e-14, xtol=1e-12)
    return best.x, model(initial * best.x)


def _freed(expression: sympy.Expr, start: dict[sympy.Symbol, float]) -> sympy.Expr:
    """The expression with a new symbol for each constant, whose value is noted in `start`.

    Whole exponents and square roots are structure, not constants.
    """
    if expression.is_number and expression.is_real:
        symbol = sympy.Symbol(f"c{len(start)}")
        start[symbol] = float(expression)
        return symbol
    if expression.is_Pow and expression.exp.is_Rational and expression.exp.q <= 2:
        return _freed(expression.base, start) ** expression.exp
    if not expression.args:
        return expression
    return expression.func(*(_freed(argument, start) for argument in expression.args))
