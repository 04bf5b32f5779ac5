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
from gp.formulas.search.symmetries import substitution_for
from gp.formulas.search.transforms import Exchange, random_part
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


def tree_of(text):
    [row] = rows_of(text)
    return row[: row[0]["span"]]


FOR_A = Exchange(FORMULAS, 0)


@pytest.mark.parametrize(
    "text",
    [
        "b/(c - log(a))",
        "(b - a/c)**2",
        "sqrt(exp(a - b) + c)*b",
        "sin(c) + b*a",
        "b/(a*a**2)",
        "(a - b)/(a*c + 1)",
        "sqrt(a**2 + b**2 - 2*a*b*cos(c))",
        "a + b*sqrt(a*c)",
        "a**2*b + c/a**2",
    ],
)
def test_solving_for_an_input_gives_it_back(text):
    data = data_of(text)
    solutions = FOR_A.written_out(rows_of(text))
    misses = [
        abs(FORMULAS.values(each, FOR_A.transformed(data)) - data.columns[0]) for each in solutions
    ]
    assert np.nanmin(misses, axis=0).max() < 1e-8


def test_a_law_of_the_transformed_data_is_written_out_as_the_law():
    data, transform, found = data_of("c/(a + b)"), Exchange(FORMULAS, 2), "c*(a + b)"
    assert errors(rows_of(found), transform.transformed(data)) == [pytest.approx(0, abs=1e-12)]
    assert errors(transform.written_out(rows_of(found)), data) == [pytest.approx(0, abs=1e-12)]


def test_what_cannot_be_undone_is_left_out():
    unsolvable = rows_of("a + exp(a)", "sin(a)", "b", "a*a**2 + a", "sqrt(a + 1) + a")
    assert not len(FOR_A.written_out(unsolvable))


@pytest.mark.parametrize("seed", range(12))
def test_a_part_has_the_target_that_fills_its_hole(seed):
    tree = tree_of("b*sqrt(a + exp(c/b - 1)) - log(a*c + 2)/(9 - b*c/a)")
    part, filling = random_part(tree, FORMULAS, np.random.default_rng(seed)), rows_of("0.1/(a + c)")
    with np.errstate(all="ignore"):
        data = data_of(FORMULAS.program(part.written_out(filling)[0]).infix())
        assert errors(filling, part.transformed(data))[0] < 1e-9


@pytest.mark.parametrize(
    ("law", "count"),
    [
        ("c*cos(a/b**2)/b", 1),
        ("exp(sin(a - 2.5*b))/sqrt(c)", 1),
        ("log(a**2 + b**2 + c**2)", 1),
        ("sin(a*b) + exp(c/2)", 2),
    ],
)
def test_inputs_that_enter_together_become_one_variable(law, count):
    data = data_of(law)
    with np.errstate(all="ignore"):
        merged = substitution_for(rows_of(law)[0], FORMULAS, data, np.random.default_rng(3))
    assert len(merged.inputs) == count
    reduced = merged.transformed(data)
    if count == 1:  # then the target must be a smooth curve
        order = np.argsort(reduced.columns[merged.inputs[0]])
        assert np.median(abs(np.diff(reduced.target[order]))) < 0.02 * reduced.target.std()
    [written] = merged.written_out(rows_of("a*b*c"))
    ratios = reduced.columns.prod(axis=0) / reduced.target
    np.testing.assert_allclose(FORMULAS.values(written, data), ratios * data.target)


def test_inputs_that_enter_apart_stay_apart():
    law = "sin(2*a) + exp(b) + a*b*cos(3*c)"
    rng = np.random.default_rng(3)
    with np.errstate(all="ignore"):
        assert substitution_for(rows_of(law)[0], FORMULAS, data_of(law), rng) is None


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
        ("c/(a*sin(b) + 2)", "c/(800*a*(exp(sin(b)/800) - 1) + 2)"),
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


def test_a_set_without_division_is_offered_no_ratio_and_runs_none():
    pset = gp.PrimitiveSet(["a", "b", "c"], ["+", "*", "sin"], constants=(-2, 2))
    formulas, data = Formulas(gp.Trees(pset, 60)), data_of("c + a/b")
    [row], build = formulas.pack([formulas.parse("c + a*sin(0.3*b + 2)")]), Builder(formulas.ops)
    with np.errstate(all="ignore"):
        assert scanned(row, formulas, data, np.random.default_rng(0))["op"].min() >= 0
    assert np.isnan(formulas.values(build.call("div", build.input(0), 2.0), data)).all()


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
