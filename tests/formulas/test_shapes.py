"""Monotone formulas and ranges, against dense grids."""

import math
from dataclasses import replace
from itertools import product

import numpy as np
import pytest

import gp
from gp.formulas.dataset import Dataset
from gp.formulas.expression.genome import Formulas
from gp.formulas.fitting.objective import Objective
from gp.formulas.selection.stability import probes_for
from gp.formulas.shapes.constraint import Shape, shape_constraints
from gp.formulas.table import as_columns
from primitives import arithmetic

RISING, FALLING = Shape(((0, 1),)), Shape(((0, -1),))
FUNCTIONS = ["+", "-", "*", "/", "sqrt", "square", "exp", "log", "sin", "cos", "min", "max", "step"]
RNG = np.random.default_rng(0)
X, NOISE = RNG.uniform(0, 3, (200, 2)), RNG.normal(size=200)
A, B = X.T


def proved(shape, programs, box, functions=FUNCTIONS):
    formulas = Formulas(gp.Trees(gp.PrimitiveSet(["x", "y"], functions, constants=(-2, 2)), 30))
    corners = np.array(list(product(*box)), float)
    data = Dataset(as_columns(corners, "xy"), np.arange(4.0), np.ones(4))
    objective = Objective(formulas, data, probes_for(data, 1, formulas, np.random.default_rng(0)))
    genes = formulas.pack(list(map(str, programs)))
    shape = replace(shape, box=tuple(box))
    return shape.penalised(genes, np.ones(len(genes)), objective) == 1


def on_grid(function, box, points=101):
    """With the first input along the rows."""
    x, y = np.meshgrid(*(np.linspace(*ends, points) for ends in box))
    with np.errstate(all="ignore"):
        return function(x.ravel(), y.ravel()).reshape(x.shape)


def has_shape(shape, values):
    if not np.isfinite(values).all():
        return False
    slack = 1e-12 * (1 + abs(values).max())
    steps = [sign * np.diff(values, axis=1 - index) for index, sign in shape.directions]
    margins = [*steps, values - shape.low, shape.high - values]
    return all(each.min() >= -slack for each in margins)


@pytest.mark.parametrize("box", [[(0, 3), (0.5, 2)], [(-1, 0.8), (-2, 1)]])
def test_what_is_proved_is_true_and_most_that_is_true_is_proved(box):
    functions = [*FUNCTIONS, "pow", "abs", "tanh", "asin", "atan", "protected_div", ">", "if"]
    trees = gp.Trees(gp.PrimitiveSet(["x", "y"], functions, constants=(-2, 2)), 12)
    programs = [each for each in trees.random(1500, seed=0) if "x" in each.prefix().split()]
    grids = [on_grid(each, box, 41) for each in programs]
    for shape in (RISING, FALLING, Shape(low=0), Shape(((1, 1),), -1, 2)):
        found = proved(shape, programs, box, functions)
        true = np.array([has_shape(shape, each) for each in grids])
        assert [str(programs[at]) for at in np.flatnonzero(found & ~true)] == []
        assert found.sum() > max(true.sum() / 2, 20)  # the rest are such as x - x


def softplus(x):
    return math.log1p(math.exp(x))


def leaky(x):
    return np.where(x > 0, x, 0.1 * x) + max(x, 1.0)


@pytest.mark.parametrize(
    ("text", "shape", "reach"),
    [
        ("x/(0.001 + x)", Shape(((0, 1),), 0, 1), (0, 1e6)),
        ("y*x**2/(y + x**2)", Shape(((0, 1), (1, 1)), 0, 2), (0, 1e4)),
        ("exp(x - y)/(1 + exp(x - y))", Shape(((0, 1), (1, -1)), 0, 1), (-20, 20)),
        ("x/sqrt(y + x**2)", Shape(((0, 1),), -1, 1), (-100, 100)),
        ("(2*x + 1)/(x + 3)", RISING, (0, 50)),
        ("x*x*x", RISING, (-2, 3)),
        ("x*exp(-1*x)", RISING, (0, 1)),
        ("x + 0.9*sin(x)", RISING, (-20, 20)),
        ("x*x - 2*x*y + 4.1", Shape(low=0), (-3, 3)),
        ("y*step(x - 1) + sqrt(x)", RISING, (0, 3)),
        ("softplus(x*y)", Shape(((0, 1),), 0), (-5, 5)),
        ("leaky(x)", RISING, (0.1, 3)),
    ],
)
def test_true_shapes_are_proved(text, shape, reach):
    assert proved(shape, [text], [reach, (0.5, 2)], [*FUNCTIONS, softplus, leaky])[0]


@pytest.mark.parametrize(
    ("text", "shape"),
    [
        ("x + 1e-6*exp(-1e16*(x - 1.2345)**2)", RISING),  # no grid would see these
        ("x - 1e-9*step(x - 1.2345)", RISING),
        ("x - 1e-12/(x - 1.2345)", RISING),
        ("x + 1e-12*sqrt((x - 1.2345)**2 - 1e-12)", RISING),
        ("(x - 1.2345)**2 + (y - 0.777)**2 - 1e-12", Shape(low=0)),
        ("x*(y - 0.500001)", RISING),
    ],
)
def test_narrow_faults_are_found(text, shape):
    assert not proved(shape, [text], [(0, 3), (0.5, 2)])[0]


def test_every_built_in_has_tight_bounds():
    functions, box = list(arithmetic.FUNCTIONS), [(0.2, 0.7), (1.5, 2)]
    trees = gp.Trees(gp.PrimitiveSet(["x", "y"], functions))
    for name, function in arithmetic.FUNCTIONS.items():
        program = trees.parse(f"({name} {'x y'[: 2 * function.__code__.co_argcount - 1]})")
        values = on_grid(np.vectorize(program), box, 2)
        low, high, rises = values.min(), values.max(), values[0, 1] >= values[0, 0]
        true = Shape(((0, 1 if rises else -1),), low - 1e-9, high + 1e-9)
        assert proved(true, [program], box, [name])[0], name
        for false in (Shape(low=low + 1e-9), Shape(high=high - 1e-9)):
            assert not proved(false, [program], box, [name])[0], name


class Shaped(gp.SymbolicRegressor):
    shape = None, None

    def _options(self):
        constraints = shape_constraints(*self.shape, ["x0", "x1"], X.T)
        return replace(super()._options(), constraints=constraints)


def fitted(y, monotonic=None, output_range=None, **options):
    """The model, once every formula on its front is seen to have the shape."""
    model = Shaped(**{"generations": 30, "random_state": 0, "n_jobs": 1, **options})
    model.shape = monotonic, output_range
    [shape] = model._options().constraints
    for formula in model.fit(X, y).findings_.front:
        assert has_shape(shape, on_grid(formula.program, zip(X.min(0), X.max(0), strict=True)))
    return model


def test_a_law_that_has_the_shape_is_found():
    model = fitted(2 * B * A / (0.3 + A), {"x0": 1, "x1": 1}, (0, None), generations=100)
    assert model.score(X * 10, 200 * B * A / (0.3 + 10 * A)) > 1 - 1e-12


def test_data_that_leans_the_wrong_way_gets_the_best_that_is_allowed():
    y = 2 * B - A + 0.1 * NOISE  # the plain linear model would win
    assert fitted(y, {"x0": 1}).score(X, y) > 0.75


def test_data_that_leaves_the_range_gets_an_answer_within_it():
    y = A + B - 1.5 + 0.1 * NOISE
    assert fitted(y, output_range=(0, None)).score(X, y) > 0.85


def test_a_mean_outside_the_range_gets_an_answer_too():
    assert fitted(A - 5, output_range=(0, None), generations=5).predict(X).max() < 0.1


def branch(x):
    return x if x < 2 else -x


@pytest.mark.parametrize(("function", "why"), [(branch, "np.where"), (math.floor, "uses floor")])
def test_a_function_that_cannot_be_bounded_is_refused(function, why):
    with pytest.raises(ValueError, match=f"'own' has none: .*{why}"):
        fitted(A, {"x0": 1}, functions={"+": "+", "*": "*", "own": lambda x: function(x)})


@pytest.mark.parametrize(
    ("monotonic", "output_range", "message"),
    [
        ({"dos": 1}, None, "'dos', which is not an input. Did you mean 'dose'"),
        ({"dose": 2}, None, r"monotonic\['dose'\] must be from -1 to 1, not 2"),
        (["dose"], None, "monotonic must be a dict"),
        (None, 0, "output_range must be a pair"),
        (None, (1, 0), "from low to high"),
        (None, (math.nan, 1), "each end of output_range"),
    ],
)
def test_bad_arguments_are_named(monotonic, output_range, message):
    with pytest.raises((TypeError, ValueError), match=message):
        shape_constraints(monotonic, output_range, ["dose", "age"], X.T)


def test_arguments_that_ask_for_nothing_give_no_constraint():
    assert shape_constraints({"dose": 0}, (None, math.inf), ["dose", "age"], X.T) == []
