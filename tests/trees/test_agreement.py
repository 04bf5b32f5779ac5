"""Calls, compiled loops and exports against plain Python, on random trees and awkward inputs."""

import inspect
import math
from itertools import product

import numba
import numpy as np
import pytest
import sympy

import gp
from gp.problems import regression
from primitives.catalogue import BUILT_INS

pytestmark = pytest.mark.filterwarnings(
    "ignore::gp.SlowPrimitiveWarning", "ignore::gp.NonFiniteWarning", "ignore::RuntimeWarning"
)

ORDINARY = [0.0, 1.0, -1.0, 3.0, -0.3, 2.5]
AWKWARD = [*ORDINARY, 1e-17, -1e-300, 1e200, -800.0, math.inf, -math.inf, math.nan]

TRACED = {
    "guarded": lambda a, b: 1.0 * np.where(b, a / b, 1.0),
    "both": lambda a, b: 1.0 * np.logical_and(a, b),
    "above": np.greater,
    "window": lambda a, b: a * ((a > 0) & (b <= 1)),
    "planck": lambda a, b: b / math.expm1(a),
    "polar": lambda a, b: math.hypot(a, b) * math.atan2(a, b) + math.log1p(a),
    "signed": lambda a, b: math.copysign(math.fmod(a, b), b),
    "stairs": lambda a, b: math.floor(a) * math.ceil(b),
    "unsigned": lambda a, b: math.copysign(b, math.ceil(a)),
    "clock": lambda a, b: a // b + a % b,
    "raised": lambda a, b: a**b,
    "clamp": lambda a, b: max(-1.0, min(a, b)),
    "ramp": lambda a, b: np.clip(a, 0, 2) + np.fmax(a, b),
    "cancelled": lambda a, b: math.sqrt(a) ** 2 + b / b,
}
OPAQUE = {
    "count": lambda a, b: ((a > 0) + (b > 0) - (a < 0)) / b,
    "either": lambda a, b: np.greater(a, 0) + np.greater(b, 0),
    "branch": lambda a, b: a / b if a > 1 else b or 2,
    "modulus": lambda a, b: abs(a**0.5) + b,
    "compared": lambda a, b: a if a**0.5 > 1 else b,
    "rounded": lambda a, b: round(a) % 3 + b,
    "mean": lambda a, b: np.mean([a, b]),
}
OWN = TRACED | OPAQUE
PLAIN = {  # the built-ins, written again
    **{sign: eval(f"lambda a, b: a {sign} b") for sign in "+ - * / < <= > >= ==".split()},  # noqa: SIM905
    **{name: getattr(math, name) for name in BUILT_INS if hasattr(math, name)},
    **{"neg": lambda a: -a, "abs": abs, "square": lambda a: a * a, "cube": lambda a: a * a * a},
    **{"min": np.minimum, "max": np.maximum, "if": lambda test, a, b: a if test else b},
    **{"and": lambda a, b: a and b, "or": lambda a, b: a or b, "not": lambda a: not a},
    "protected_div": lambda a, b: a / b if b else 1.0,
    "protected_sqrt": lambda a: abs(a) ** 0.5,
    "protected_log": lambda a: math.log(abs(a)) if a else 0.0,
}
MEANINGS = PLAIN | OWN


def trees_of(names):
    functions = {name: OWN.get(name, name) for name in names}
    return gp.Trees(gp.PrimitiveSet(["x", "y"], functions, [0, 2], (-2, 2)), max_size=9)


def in_python(program, case, nudge=1.0):
    """The value of each node, with the root's last, or None if Python has none for one of them."""
    labels, stack, values = program.vocabulary.pset.labels, [], []
    context = program.vocabulary.pset.context | dict(zip(("ARG0", "ARG1"), case, strict=True))
    for node in reversed(program):
        if not node.arity:
            stack.append(context.get(node.name, node.value))
            continue
        try:
            result = MEANINGS[labels[node.name]](*[stack.pop() for _ in range(node.arity)])
            stack.append(float(result) * nudge)
        except (ArithmeticError, ValueError, TypeError):
            return None
        values.append(stack[-1])
    return [*values, stack[0]]


def close(first, second):
    return np.isclose(first, second, 1e-7, 1e-12, equal_nan=True)


def is_stable(program, case):
    """Whether a change in the last digit of each step would leave the result alone."""
    results = [in_python(program, case, nudge) for nudge in (1.0, 1 - 1e-15, 1 + 1e-15)]
    return None in results or all(close(each[-1], results[0][-1]) for each in results)


def exported(program, columns):
    exec(program.python(), scope := {})
    wanted = inspect.getfullargspec(scope["formula"]).kwonlyargs
    return scope["formula"](*columns, **{name: OPAQUE[name] for name in wanted})


def in_sympy(program, columns):
    function = sympy.lambdify(sympy.symbols("x y"), program.sympy(), "numpy")
    return np.array([function(*case) for case in columns.T], float)


def check(program, cases):
    """Returns the number of cases for which plain Python has an answer."""
    columns, called = np.array(cases).T, np.array([program(*case) for case in cases])
    plain = [in_python(program, case) for case in cases]
    defined = np.array([each is not None for each in plain])
    finite = [each is not None and np.isfinite(each).all() for each in plain]
    ordinary = np.isin(columns, ORDINARY).all(axis=0) & finite
    forms = {
        "Python": ([each[-1] if each else 0 for each in plain], defined),
        "arrays": (program(*columns), True),
        # Where a function that it is handed raises, the export has only NaN to give.
        "python()": (exported(program, columns), defined | ("*," not in program.python())),
        "sympy()": (in_sympy(program, columns), ordinary),
    }
    for form, (results, promised) in forms.items():
        for index in np.flatnonzero(~close(results, called) & promised):
            found = f"{form} gives {results[index]}, and the call {called[index]}"
            assert len(program) > 3 and not is_stable(program, cases[index]), (
                f"{program} at {cases[index]}: {found}"
            )
    return defined.sum()


@pytest.mark.parametrize("name", OWN)
def test_every_form_of_a_users_function_gives_pythons_answer(name):
    program = trees_of([name]).parse(f"{name}(x, y)")
    assert check(program, list(product(AWKWARD, repeat=2))) > 50
    assert ("*," in program.python()) == (name in OPAQUE)
    assert program.vocabulary.evaluator().compiled or name in OPAQUE


@pytest.mark.parametrize("names", [list(PLAIN), [*OWN, "+", "-", "*", "/", "<", "if"]])
def test_every_form_of_a_random_tree_gives_pythons_answer(names):
    rng, defined = np.random.default_rng(0), 0
    for program in trees_of(names).random(60, seed=0):
        cases = [*rng.choice(ORDINARY, (8, 2)).tolist(), *rng.choice(AWKWARD, (16, 2)).tolist()]
        defined += check(program, cases)
    assert defined > 700


@numba.njit
def at_one_point(program):
    return program(3.0, -0.3)


def test_compiled_fitnesses_see_what_a_call_gives():
    trees = trees_of([*TRACED, "+", "-", "<", "if"])
    programs, X = trees.random(100, seed=1), np.tile([3.0, -0.3], (1000, 1))
    programs = [program for program in programs if is_stable(program, (3.0, -0.3))]
    called = np.array([program(3.0, -0.3) for program in programs])
    finite = np.isfinite(called)
    for rows in (1, 1000):  # the larger table shares subtrees
        errors = regression(trees, X[:rows], np.zeros(rows)).evaluate(programs)
        assert close(errors, np.where(finite, called**2, np.inf)).all()
    assert close(gp.Problem(trees, at_one_point, "min").evaluate(programs), called)[finite].all()
    assert finite.sum() > 40


@pytest.mark.parametrize(
    ("text", "x"),
    [
        ("sqrt(x)*sqrt(x)", -1),
        ("2*square(sqrt(x)) + y", -1),
        ("exp(log(x))", -1),
        ("y + log(x) - log(x)", -1),
        ("0*sqrt(x)", -1),
        ("y + exp(-2/(0/x))", 0),
        ("sin(asin(x))", 2),
        ("pow(x, 0.5)*pow(x, 1.5)", -1),
        ("pow(x, y)*pow(x, y)", -1),
        ("y/(x*x/x)", 0),
        ("cancelled(x, y)", -1),
    ],
)
def test_sympy_cancels_nothing_that_is_not_defined_everywhere(text, x):
    program = trees_of([*PLAIN, "cancelled"]).parse(text)
    results = in_sympy(program, np.array([[x, 0.5], [0.5, 0.5]]))
    assert math.isnan(program(x, 0.5))
    assert close(results, [math.nan, program(0.5, 0.5)]).all()


@pytest.mark.parametrize(
    "text",
    [
        "sqrt(max(0, x)*y)",
        "if(0/y >= x, x, y)",
        "both(x, 0)",
        "-2/if(x > 5, 0, 2)",
        "above(both(y, y), 2/x)",
    ],
)
def test_sympy_rewrites_nothing_into_what_has_no_value(text):
    assert check(trees_of([*PLAIN, "both", "above"]).parse(text), [(-1.0, -1.0), (3.0, 2.5)]) == 2


def test_sympy_can_still_be_differentiated_and_compared_with_a_law():
    trees, (x, y) = trees_of(PLAIN), sympy.symbols("x y")
    kept = trees.parse("y*(sqrt(x)*sqrt(x))").sympy()
    assert (sympy.simplify(kept - x * y), sympy.simplify(kept.diff(x))) == (0, y)
    assert trees.parse("x*sqrt(x)/(2/y) + y - y").sympy() == x ** sympy.Rational(3, 2) * y / 2
