"""Transformed equations, the chordal distance and the scans."""

import numpy as np
import pytest

import gp
from gp.formulas.dataset import Dataset
from gp.formulas.expression.building import Builder
from gp.formulas.expression.genome import Formulas
from gp.formulas.fitting.covariance import covariance_of
from gp.formulas.fitting.levenberg_marquardt import Tolerances
from gp.formulas.fitting.objective import Objective
from gp.formulas.losses.chordal import ChordalDistance
from gp.formulas.mutation.scan import scanned
from gp.formulas.search.transforms import Transform, solved_for
from gp.formulas.selection.robust import RobustArchive
from gp.formulas.selection.stability import Stability, probes_for

FUNCTIONS = ["+", "-", "*", "/", "sqrt", "square", "exp", "log", "sin", "cos"]
FORMULAS = Formulas(gp.Trees(gp.PrimitiveSet(["a", "b", "c"], FUNCTIONS, constants=(-2, 2)), 60))


def rows_of(*texts):
    return FORMULAS.pack([FORMULAS.parse(each) for each in texts])


def data_of(text, low=1.0, high=3.0, rows=300):
    columns = np.random.default_rng(0).uniform(low, high, (3, rows))
    return Dataset(columns, FORMULAS.parse(text)(*columns), np.ones(rows))[slice(None)]


def errors(genes, data):
    return [np.abs(FORMULAS.values(row, data) - data.target).max() for row in genes]


@pytest.mark.parametrize(
    "text", ["b/(c - log(a))", "(b - a/c)**2", "sqrt(exp(a - b) + c)*b", "sin(c) + b*a"]
)
def test_solving_for_an_input_gives_it_back(text):
    data, [row] = data_of(text), rows_of(text)
    build = Builder(FORMULAS.ops)
    solutions = solved_for(0, row[: row[0]["span"]], build.input(0), build)
    swapped = Transform(FORMULAS, 0).transformed(data)
    misses = [abs(FORMULAS.values(each, swapped) - data.columns[0]) for each in solutions]
    assert np.min(misses, axis=0).max() < 1e-9


@pytest.mark.parametrize(
    ("name", "law", "found"),
    [
        ("square", "sqrt(a + b)", "a + b"),
        ("log", "exp(a/b)", "a/b"),
        ("exp", "log(a + b)", "a + b"),
        ("reciprocal", "1/(a + b)", "a + b"),
        (2, "c/(a + b)", "c*(a + b)"),
    ],
)
def test_a_law_of_the_transformed_data_is_written_out_as_the_law(name, law, found):
    data, transform = data_of(law), Transform(FORMULAS, name)
    assert errors(rows_of(found), transform.transformed(data)) == [pytest.approx(0, abs=1e-12)]
    assert errors(transform.written_out(rows_of(found)), data) == [pytest.approx(0, abs=1e-12)]


def test_what_cannot_be_undone_is_left_out():
    assert not len(Transform(FORMULAS, 0).written_out(rows_of("a + exp(a)", "sin(a)", "b")))
    with np.errstate(all="ignore"):
        for name in ("square", "log"):
            assert Transform(FORMULAS, name).transformed(data_of("a - b")) is None


def test_the_chordal_distance_is_the_sine_between_angles():
    prediction, target = np.tan(angles := np.random.default_rng(0).uniform(-1.57, 1.57, (2, 50)))
    loss, difference = ChordalDistance(), angles[1] - angles[0]
    np.testing.assert_allclose(loss.per_row(prediction, target), abs(np.sin(difference)))
    steps = loss.linearised(prediction, target)[1] / (1 + prediction**2)
    np.testing.assert_allclose(steps, np.sin(2 * difference) / 2)


def test_the_robust_archive_moves_a_pole_that_least_squares_cannot():
    data, start = data_of("40*c/(a + 0.7*b - 3.3)"), rows_of("30*c/(a + 0.9*b - 3.5)")
    robust = RobustArchive(FORMULAS, data)
    robust.offer(robust.read_in(start))
    assert errors(robust.written_out(robust.leaders(1)), data)[0] < 1e-4 * abs(data.target).max()
    Objective(FORMULAS, data).fit(start, Tolerances(100, 0.0, 0.0))
    assert errors(start, data)[0] > 0.1 * abs(data.target).max()


@pytest.mark.parametrize(
    ("law", "start"),
    [
        ("c/(a*b + 2)", "c/(900*exp(a*b/900) - 898)"),
        ("b*sin(cos(a)) + c", "b*(0.97*cos(a) - 0.14*cos(a)*cos(a)**2) + c"),
        ("a*(b + 0.3*sin(47*c + 1))", "a*b"),
        ("a + b*(1 + 0.5*sin(11*a*c))", "a + b"),
    ],
)
def test_a_scan_offers_the_law(law, start):
    data = data_of(law)
    with np.errstate(all="ignore"):
        drafts = scanned(rows_of(start)[0], FORMULAS, data, np.random.default_rng(0))
    losses, _ = Objective(FORMULAS, data).fit(drafts, Tolerances(40, 0.0, 0.0))
    assert np.nanmin(losses) < 1e-20


def with_a_pole():
    X = np.random.default_rng(0).uniform(-10, 10, (500, 3))
    return X, X[:, 0] + (X[:, 2] + 1.8) / (X[:, 0] * X[:, 1] - 1.4 * X[:, 2] - 3.7)


@pytest.mark.filterwarnings("ignore::gp.OutlierWarning")
def test_a_law_with_a_pole_amid_the_rows_is_found_and_resumes_alike(tmp_path):
    def fit(generations, **settings):
        model = gp.SymbolicRegressor(generations=generations, random_state=0, **settings)
        return model.fit(*with_a_pole())

    unbroken, file = fit(1000, n_jobs=1), {"checkpoint": tmp_path / "fit.ckpt", "resume": True}
    assert unbroken.verdict_ == "exact"
    history = list(unbroken.findings_.history)
    exact_at = next(each["gen"] for each in history if each["best"] < 1e-20)
    fit(exact_at - 1, **file)
    assert list(fit(1000, n_jobs=2, **file).findings_.history) == history


def test_a_term_that_huge_values_hide_is_not_left_out():
    X = np.random.default_rng(0).uniform([1, -1], [3, 4.3], (300, 2))
    X[:, 1] = np.exp(X[:, 1]) * np.resize([1, -1], 300)
    y = X[:, 0] * (np.exp(X[:, 1]) - 1)
    model = gp.SymbolicRegressor(generations=300, random_state=0).fit(X, y)
    np.testing.assert_allclose(model.predict(X), y, rtol=1e-6)


def test_a_step_that_never_switches_excuses_no_ripple():
    functions = gp.PrimitiveSet(["a", "b", "c"], [*FUNCTIONS, "step"], constants=(-2, 2))
    formulas, data = Formulas(gp.Trees(functions, 60)), data_of("a/b**2 + 0.2*sin(90*c)")
    objective = Objective(formulas, data, probes_for(data, 4, formulas, np.random.default_rng(0)))
    genes = formulas.pack([formulas.parse(each) for each in ("a/b**2", "step(a)*a/b**2")])
    plain, with_a_step = Stability().penalised(genes, objective.losses(genes), objective)
    assert with_a_step == pytest.approx(plain, rel=1e-12)


def test_residuals_whose_squares_overflow_give_infinite_errors():
    jacobian = np.random.default_rng(0).normal(size=(3, 50))
    with np.errstate(all="ignore"):
        assert np.isinf(covariance_of(jacobian, 1.0, np.full(50, 1e200)).errors).all()
