"""The formula search's kernels, each against NumPy, SciPy or brute force."""

import math
from fractions import Fraction

import numpy as np
import pytest
from scipy.optimize import least_squares

import gp
from gp.engine.context import Context
from gp.formulas.dataset import Dataset
from gp.formulas.expression.genome import Formulas
from gp.formulas.finishing.refinement import Refiner
from gp.formulas.finishing.signs import with_plain_signs
from gp.formulas.finishing.snapping import free_nats, simplest_near
from gp.formulas.fitting.levenberg_marquardt import Tolerances
from gp.formulas.fitting.objective import Objective
from gp.formulas.fitting.uncertainty import quick_errors
from gp.formulas.mutation.operator import formula_mutation
from gp.formulas.mutation.weights import FOR_LAWS
from gp.formulas.options import Options
from gp.formulas.selection.archive import Archive
from gp.formulas.selection.stability import probes_for
from gp.formulas.table import as_columns

ALL = ["+", "-", "*", "/", "sqrt", "square", "exp", "log", "sin", "cos"]
X = np.random.default_rng(0).uniform(0.5, 3, (300, 3))
THOROUGH = Tolerances(100, 1e-14, 0.0)


def space(functions=ALL, max_size=60):
    pset = gp.PrimitiveSet(["a", "b", "c"], functions, constants=(0.5, 2))
    return Formulas(gp.Trees(pset, max_size, 100))


def fitness_for(formulas, y, weights=None, table=X):
    weights = np.ones(len(y)) if weights is None else weights
    data = Dataset(as_columns(table, "abc"), y, weights)
    return Objective(formulas, data, probes_for(data, 8, formulas, np.random.default_rng(0)))


def simplified(formulas, programs):
    return [formulas.program(row) for row in formulas.simplified(formulas.pack(programs))]


@pytest.mark.parametrize(
    "functions", [ALL, ["+", "*"], ["+", "*", "/", "pow", "neg"], ["+", "-", "*", "cube", "max"]]
)
def test_simplifying_keeps_the_values_of_random_formulas(functions):
    formulas = space(functions, max_size=25)
    programs = gp.Trees(formulas.pset, 25).random(1500, seed=1)
    compared = 0
    for before, after in zip(programs, simplified(formulas, programs), strict=True):
        wanted, nudged = before(*X[:8].T), before(*(X[:8] * (1 + 1e-13)).T)
        with np.errstate(all="ignore"):  # rounding may be magnified without bound
            tame = (np.abs(wanted - nudged) < 1e-9) & (np.abs(wanted) < 1e6)
        got = after(*X[:8].T)
        if np.isfinite(got).all():
            np.testing.assert_allclose(
                got[tame], wanted[tame], rtol=1e-6, atol=1e-6, err_msg=str(before)
            )
            compared += tame.all()
    assert compared > 700


@pytest.mark.parametrize(
    ("written", "canonical"),
    [
        ("b*a*b/c/b", "a*b/c"),
        ("a + 2*a - b + b", "3*a"),
        ("a*a*b*b", "(a*b)**2"),
        ("exp(1.5*log(a))", "a*sqrt(a)"),
        ("exp(0.7*log(a))*a", "exp(1.7*log(a))"),
        ("b/sqrt(exp(3*a))", "b*exp(-1.5*a)"),
        ("sqrt(a**2)", "sqrt(a**2)"),
        ("c/(4*a + 2)", "0.25*c/(a + 0.5)"),
        ("2.5*(a + b)", "2.5*(a + b)"),
        ("cos(0)*a + 0*b", "a"),
    ],
)
def test_a_formula_has_one_spelling(written, canonical):
    assert str(simplified(space(), [written])[0]) == canonical


def test_fitted_constants_and_their_errors_are_scipys():
    rng, formulas = np.random.default_rng(1), space()
    a, b, _ = X.T
    weights = rng.uniform(0.2, 5, len(X))
    y = 3 * np.exp(-0.7 * a) / (b + 0.4) + rng.normal(0, 0.01, len(X)) / np.sqrt(weights)
    refiner = Refiner(fitness_for(formulas, y, weights))
    [fitted] = refiner.polished(formulas.pack(["1.5*exp(-0.3*a)/(b + 1.1)"]), THOROUGH)
    nodes, errors = quick_errors(fitted.row, fitted.loss, refiner.objective)

    oracle = least_squares(
        lambda p: np.sqrt(weights) * (p[0] * np.exp(p[1] * a) / (b + p[2]) - y), [3, -0.7, 0.4]
    )
    covariance = np.linalg.inv(oracle.jac.T @ oracle.jac) * 2 * oracle.cost / (len(y) - 3)
    np.testing.assert_allclose(fitted.row["value"][nodes], oracle.x, rtol=1e-6)
    np.testing.assert_allclose(errors, np.sqrt(np.diag(covariance)), rtol=1e-4)
    assert fitted.loss == pytest.approx(2 * oracle.cost / weights.sum())


def test_linear_coefficients_are_solved_in_the_first_step_whatever_their_scale():
    formulas = space()
    y = 1e12 * X[:, 0] * X[:, 1] - 3e11 * np.sin(X[:, 2])
    genes = formulas.pack(["2*a*b + 2*sin(c)"])
    loss = fitness_for(formulas, y).fit(genes, Tolerances(1, 0.0, 0.0))[0][0]
    assert loss < 1e-20 * y.var()


def test_the_penalised_loss_of_a_line_is_its_leave_one_out_loss():
    formulas, table = space(), X[:40]
    y = table[:, 0] + np.random.default_rng(2).normal(0, 0.5, 40)
    _, [penalised] = fitness_for(formulas, y, table=table).fit(formulas.pack(["2*a + 1"]), THOROUGH)
    residuals = [
        y[row]
        - np.polyval(np.polyfit(np.delete(table[:, 0], row), np.delete(y, row), 1), table[row, 0])
        for row in range(40)
    ]
    assert penalised == pytest.approx(np.mean(np.square(residuals)))


@pytest.mark.parametrize(
    "reckless", ["2*a + 1e-3/(b - 1.7)**2", "2*a + 2/(b - 3.3)", "2*a + 0.4*sin(90*b)"]
)
def test_a_pole_or_a_ripple_is_penalised(reckless):
    formulas, table = space(), X[:60]
    wanted = formulas.parse(reckless)(*table.T) + np.random.default_rng(3).normal(0, 0.5, 60)
    losses = fitness_for(formulas, wanted, table=table).fit(
        formulas.pack(["2*a", reckless]), THOROUGH
    )
    plain, risky = losses[1] / losses[0]
    assert plain < 1.1
    assert risky > 1.2


@pytest.mark.parametrize("functions", [ALL, ["+", "*", "sin"], ["+", "-", "*", "/", "pow", "min"]])
@pytest.mark.parametrize("max_size", [5, 40])
def test_mutated_and_fitted_formulas_are_sound_and_have_their_stated_loss(functions, max_size):
    formulas, y = space(functions, max_size), np.exp(X[:, 0] / X[:, 1]) * X[:, 2]
    fitness = fitness_for(formulas, y)
    mutation = formula_mutation(fitness, FOR_LAWS)
    genes = formulas.create(100, Context(formulas, 0))
    for generation in range(8):
        mutation.mutate(genes, np.arange(len(genes)), Context(formulas, 0, generation))
        fitness.score(genes)
        assert formulas.is_sound(genes)
    losses = fitness.losses(genes)
    assert np.isfinite(losses).sum() > 20
    for row, loss in zip(genes[np.isfinite(losses)], losses[np.isfinite(losses)], strict=True):
        assert loss == pytest.approx(np.mean((formulas.program(row)(*X.T) - y) ** 2))


def test_a_weighted_sample_stands_for_the_whole_and_holds_the_extremes():
    rng = np.random.default_rng(4)
    table = rng.lognormal(0, 2, (5000, 3))
    data = Dataset(as_columns(table, "abc"), np.log(table[:, 0]) ** 2, np.ones(5000))
    samples = [data.sample(128, rng) for _ in range(300)]
    assert all((sample.columns.max(axis=1) == table.max(axis=0)).all() for sample in samples)
    means = [sample.normalised_weights @ sample.target for sample in samples]
    assert np.mean(means) == pytest.approx(data.target.mean(), rel=0.03)


@pytest.mark.parametrize(
    ("value", "error", "simple"),
    [
        (0.3341, 1e-3, 1 / 3),
        (-6.2829, 4e-4, -2 * math.pi),
        (249.99, 0.02, 250),
        (0.07958, 1e-5, 0.25 / math.pi),
    ],
)
def test_a_constant_near_a_simple_number_is_named(value, error, simple):
    found, naming, misfit = simplest_near(value, error)
    assert found == pytest.approx(simple, rel=1e-15)
    assert naming + misfit < free_nats(value, error)


def test_an_arbitrary_constant_is_seldom_taken_for_an_irrational_one():
    rng = np.random.default_rng(6)
    values, shares = rng.uniform(0.3, 7, 4000), 10 ** rng.uniform(-5, -2, 4000)
    lucky = 0
    for value, error in zip(values, shares * values, strict=True):
        simple, naming, misfit = simplest_near(value, error)
        is_rational = float(Fraction(simple).limit_denominator(10**6)) == simple
        lucky += not is_rational and naming + misfit < free_nats(value, error)
    assert lucky < 0.002 * len(values)


def test_few_arbitrary_constants_pass_for_simple_ones():
    values = np.random.default_rng(5).lognormal(0, 1.5, 1000)
    passed = [sum(simplest_near(v, 1e-3 * v)[1:]) < free_nats(v, 1e-3 * v) for v in values]
    assert np.mean(passed) < 0.25


@pytest.mark.parametrize(
    ("long", "short"),
    [
        ("a/(b*(b + c/b))", "a/(c + b**2)"),
        ("a*b/sqrt((b + c)**2)", "a*b/(b + c)"),
        ("a*(1 - exp(-0.2*b)) - cos(1.5707963267948966 - 3*c)", "a*(1 - exp(-0.2*b)) - sin(3*c)"),
        ("b*sin(3.141592653589793 - 2*a)", "b*sin(2*a)"),
    ],
)
def test_an_exact_formula_is_rewritten_shorter(long, short):
    formulas = space()
    fitness = fitness_for(formulas, formulas.parse(long)(*X.T))
    probes = probes_for(fitness.data, 1, formulas, np.random.default_rng(0))
    archive = Archive(formulas, fitness.data, probes)
    archive.offer(formulas.pack([long]))
    assert formulas.program(with_plain_signs(archive.best.row, formulas)).infix(6) == short


@pytest.mark.parametrize(
    ("fitted", "plain"),
    [
        ("a + -2*b", "a - 2*b"),
        ("-2*b + a", "a - 2*b"),
        ("cos(-2*a)", "cos(2*a)"),
        ("-3*b*sin(-2*a)", "3*b*sin(2*a)"),
        ("sin(-2*a) + b", "b - sin(2*a)"),
        ("exp(-2*a)", "exp(-2*a)"),
    ],
)
def test_signs_are_written_as_a_person_would(fitted, plain):
    formulas = space()
    assert str(formulas.program(with_plain_signs(formulas.pack([fitted])[0], formulas))) == plain


def test_plain_signs_keep_the_values_of_random_formulas():
    pset = gp.PrimitiveSet(["a", "b", "c"], [*ALL, "tanh", "abs"], constants=(-2, 2))
    formulas = Formulas(gp.Trees(pset, 25))
    programs = gp.Trees(pset, 25).random(300, seed=2)
    after = [formulas.program(with_plain_signs(row, formulas)) for row in formulas.pack(programs)]
    assert sum(str(old) != str(new) for old, new in zip(programs, after, strict=True)) > 30
    for old, new in zip(programs, after, strict=True):
        np.testing.assert_allclose(new(*X[:4].T), old(*X[:4].T), rtol=1e-12, err_msg=str(old))


def test_signs_stay_where_moving_them_would_break_a_limit():
    formulas = Formulas(space(), Options(forbid_nesting={"exp": ["-"]}))
    [row] = formulas.pack(["exp(a + -2*b)"])
    assert with_plain_signs(row, formulas).tobytes() == row.tobytes()
