"""Compiling a user's function never changes an answer."""

import math
import random
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import ndimage, special

import gp
from gp.problems import regression

X = np.array([-1.5, 0.0, 2.0, 40.0])
gain = 2.0


def program_of(function, text, **options):
    return gp.Trees(gp.PrimitiveSet(["x"], ["+", "abs", function], **options)).parse(text)


def test_a_numeric_function_is_compiled_and_never_complex():
    def root(a: float) -> float:
        return a**0.5

    program = program_of(root, "abs(root(x))")
    np.testing.assert_allclose(program(X), [math.nan, 0, 2**0.5, 40**0.5])
    assert program.vocabulary.evaluator().compiled
    assert math.isnan(program(-4.0))


def test_a_global_that_changes_is_seen(monkeypatch):
    def amplified(a):
        return gain * a

    problem = regression(gp.PrimitiveSet(["x"], [amplified]), X, 3 * X)
    program = problem.genome.parse("amplified(x)")
    assert program(1.0) == 2
    assert problem.evaluate([program])[0] > 0
    monkeypatch.setitem(globals(), "gain", 3.0)
    assert program(1.0) == 3
    with pytest.warns(gp.SlowPrimitiveWarning, match="amplified .* reads gain"):
        assert problem.evaluate([program])[0] == 0


def test_random_numbers_are_pythons_own():
    def noisy(a):
        return a + random.random()

    random.seed(1)
    wanted = [value + random.random() for value in X]
    random.seed(1)
    with pytest.warns(gp.SlowPrimitiveWarning, match="noisy"):
        assert program_of(noisy, "noisy(x)")(X).tolist() == wanted


def test_equal_subtrees_draw_their_own_random_numbers():
    def noisy(a):
        return a + random.random()

    with pytest.warns(gp.SlowPrimitiveWarning):
        problem = regression(gp.PrimitiveSet(["x"], ["-", noisy]), np.ones(2000), np.zeros(2000))
    assert problem.evaluate(["noisy(x) - noisy(x)"])[0] == pytest.approx(1 / 6, rel=0.25)


def test_a_function_with_effects_runs_once_even_beside_a_division_by_zero():
    seen = []

    def logged(a):
        seen.append(a)
        return a

    program = gp.Trees(gp.PrimitiveSet(["x"], ["/", logged])).parse("logged(x)/0")
    assert [program(1.0) for _ in range(5)] == [math.inf] * 5
    assert len(seen) == 5


def test_a_terminal_that_is_a_function_is_called_each_time():
    ticks = iter(range(100))
    pset = gp.PrimitiveSet([], ["-"], {"tick": lambda: next(ticks)})
    program = gp.Trees(pset).parse("tick - tick")
    assert program() == -1


def test_catching_a_division_by_zero_is_compiled():
    def inverse(a):
        try:
            return 1 / a
        except ZeroDivisionError:
            return 7

    program = program_of(inverse, "inverse(x)")
    assert program(X).tolist() == [inverse(value) for value in X.tolist()]
    assert program.vocabulary.evaluator().compiled


def test_catching_anything_else_runs_in_python():
    def safe_log(a):
        try:
            return math.log(a)
        except ValueError:
            return 7

    with pytest.warns(gp.SlowPrimitiveWarning, match="catches"):
        assert program_of(safe_log, "safe_log(x)")(X)[:2].tolist() == [7, 7]


def test_integers_that_would_wrap_do_not():
    def doubled(a):
        total = 1
        for _ in range(70 if a > 1 else 1):
            total *= 2
        return total * a

    program = program_of(doubled, "doubled(x)")
    assert program(X).tolist() == [doubled(a) for a in X.tolist()]
    assert not program.vocabulary.evaluator().can_share()


def fibonacci(n: int, _: int) -> int:
    if not 80 <= n <= 100:
        return 0
    a, b = 0, 1
    for _turn in range(n):
        a, b = b, a + b
    return a % 1000


def power(a: int, b: int) -> int:
    return a**b % 1009 if 80 <= a <= 100 and 0 <= b <= 12 else 0


@pytest.mark.parametrize("function", [fibonacci, power])
def test_a_guard_hides_no_overflow(function):
    pset = gp.PrimitiveSet({"a": int, "b": int}, {"f": function}, output=int)
    program = gp.Trees(pset).parse("f(a, b)")
    assert program(np.arange(101), 12).tolist() == [function(a, 12) for a in range(101)]
    assert program.vocabulary.evaluator().compiled


def test_small_whole_numbers_need_no_checks():
    assert program_of(lambda a: 2 * (a > 0) - 1, "lambda(x)").vocabulary.evaluator().can_share()


@pytest.mark.parametrize(
    "function",
    [
        lambda a, b: np.sort([a, b, a])[1] * b,
        lambda a, b: np.sort([a, b])[0],
        lambda a, b: special.softmax([a, b])[0],
        lambda a, b: np.diff([a, b])[0],
        lambda a, b: np.dot(a, b),
        lambda a, b: np.exp(-np.sum((a - b) ** 2)),
        lambda a, b: np.exp(-(np.linalg.norm(a - b) ** 2)),
        lambda a, b: 0.0 if np.any(a <= 0) else np.log(a),
        lambda a, b: a if np.all(np.isfinite(a)) else 0.0,
    ],
)
def test_a_function_of_numbers_may_pack_or_reduce_them(function):
    program = gp.Trees(gp.PrimitiveSet(["a", "b"], {"f": function})).parse("f(a, b)")
    with pytest.warns(gp.SlowPrimitiveWarning):
        assert program(X, 1.0).tolist() == [function(a, 1.0) for a in X]


def test_a_function_of_any_number_of_arguments_is_refused_by_its_given_name():
    with pytest.raises(TypeError, match=r"twice takes \*args.* def with named arguments"):
        gp.PrimitiveSet(["x"], {"twice": np.vectorize(lambda x: x * 2.0)})


def test_a_function_that_raises_shows_the_program_and_the_cause():
    def picky(a):
        if a > 100:
            raise ValueError("too large")
        return a

    problem = regression(gp.PrimitiveSet(["x"], ["*", picky]), X, X)
    program = problem.genome.parse("picky(x*x)")
    assert program(2.0) == 4
    for attempt in (
        lambda: program(40.0),
        lambda: program(X),
        lambda: problem.evaluate(["x", "picky(x)", program, "x*x"]),
    ):
        with pytest.raises(ValueError, match="too large") as caught:
            attempt()
        [note] = caught.value.__notes__
        assert note.endswith(" picky(x*x)")
    assert problem.evaluate(["picky(x)"]).tolist() == [0]


def test_a_library_function_is_compiled():
    program = program_of(np.arcsinh, "arcsinh(x)")
    np.testing.assert_allclose(program(X), np.arcsinh(X))
    assert program.vocabulary.evaluator().compiled
    assert str(program.sympy()) == "asinh(x)"


def test_arguments_with_defaults_keep_them_when_compiled():
    def line(a, slope=3.0, offset=1):
        return slope * a + offset

    program = program_of(line, "line(x)")
    assert program(X).tolist() == (3 * X + 1).tolist()
    assert program.vocabulary.evaluator().compiled


def test_a_python_function_is_called_once_a_row_around_rows_that_have_no_answer():
    seen = []

    def root(a):
        result = math.log(a) if a > -1 else a**0.5
        seen.append(a)
        return result

    with pytest.warns(gp.SlowPrimitiveWarning):
        results = program_of(root, "root(x)")(np.array([1, 0, -0.5, math.e, -4, 1]))
    np.testing.assert_array_equal(results, [0, -math.inf, math.nan, 1, math.nan, 0])
    assert (seen.count(1), seen.count(math.e)) == (2, 1)


def test_a_function_that_runs_out_of_items_ends_the_call():
    items = iter([1.0])
    with pytest.warns(gp.SlowPrimitiveWarning), pytest.raises(RuntimeError, match="StopIteration"):
        program_of(lambda a: next(items), "lambda(x)")(X)


@pytest.mark.parametrize(
    "error", [ValueError("expected a positive input"), OverflowError("a"), ZeroDivisionError("b")]
)
@pytest.mark.filterwarnings("ignore::gp.SlowPrimitiveWarning")
def test_an_error_that_a_function_raises_comes_through_whatever_its_wording(error):
    kind, message = type(error), str(error)

    def width(a):
        if a <= 0:
            raise kind(message)
        return a

    for inputs in (-1.0, X):
        with pytest.raises(kind, match=message):
            program_of(width, "width(x)")(inputs)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x - np.roll(x, 1),
        lambda x: x - np.mean(x),
        lambda x: x / np.maximum.accumulate(x),
        lambda x: x - x.min(),
        lambda x: gain * x / sum(x),
        lambda x: X[0] * np.cumsum(x),
        lambda x: np.log(x) - np.median(np.log(x)),
        lambda x: ndimage.uniform_filter1d(np.atleast_1d(x), 3),
        lambda x: np.mean(x),
        lambda x: np.std(x),
        lambda x: np.mean([x, np.roll(x, 1)], axis=0),
        lambda x: np.concatenate([[0], np.diff(x)]),
        lambda x: np.clip(x, np.mean(x) - 3 * np.std(x), np.mean(x) + 3 * np.std(x)),
        lambda x: (np.abs(x - np.mean(x)) > 3 * np.std(x)) * 1.0,
        lambda x: np.where(np.isnan(x), np.nanmean(x), x),
        lambda x: pd.Series(x).rolling(200).mean().fillna(0).values,
        lambda x: pd.Series(x).shift(252).values,
        lambda x: pd.Series(x).ffill().values,
        partial(np.quantile, q=0.5),
    ],
)
def test_a_function_of_whole_arrays_is_never_given_their_elements(function):
    trees = gp.Trees(gp.PrimitiveSet(["x"], {"f": function}))
    for attempt in (lambda: trees.parse("f(x)")(X), lambda: regression(trees, X, X)):
        with pytest.raises(TypeError, match=r"f gives other results on a whole.* np\.ndarray"):
            attempt()


def test_a_function_of_whole_arrays_gets_them_once_it_is_annotated():
    def centred(x: np.ndarray) -> np.ndarray:
        return x - np.mean(x)

    trees = gp.Trees(gp.PrimitiveSet({"x": np.ndarray}, [centred], output=np.ndarray))
    assert trees.parse("centred(x)")(X).tolist() == (X - X.mean()).tolist()


def test_a_function_with_a_state_sees_only_real_calls():
    seen = []

    def noted(a):
        seen.append(a)
        return np.sin(a)

    with pytest.warns(gp.SlowPrimitiveWarning):
        program_of(noted, "noted(x)")(X)
    assert seen == X.tolist()


def test_a_function_of_single_numbers_may_use_arrays_inside():
    def curve(a):
        return np.interp(a, [0, 2], [0, 10])

    with pytest.warns(gp.SlowPrimitiveWarning):
        assert program_of(curve, "curve(x)")(X).tolist() == [0, 0, 10, 10]
