"""A loss, parameters, a structure, a constraint and a mutation, each given to the one search."""

import math
import pickle
from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import least_squares, minimize
from sklearn.base import clone
from sklearn.linear_model import PoissonRegressor

import gp
from gp.formulas.constraints import Constraint
from gp.formulas.dataset import Dataset
from gp.formulas.expression.editing import enclose
from gp.formulas.expression.genome import Formulas
from gp.formulas.expression.template import Template
from gp.formulas.fitting.parameters import Parameter
from gp.formulas.losses import Loss
from gp.formulas.options import Options
from gp.formulas.search.budget import Budget
from gp.formulas.search.loop import Search
from gp.formulas.table import as_columns

RNG = np.random.default_rng(0)
X, NOISE = RNG.uniform(0.5, 3, (200, 3)), RNG.normal(size=200)
A, B, C = X.T
FUNCTIONS = ["+", "-", "*", "/", "sqrt", "square", "exp", "log", "sin", "cos"]
TREES = gp.Trees(gp.PrimitiveSet(list("abc"), FUNCTIONS, constants=(-2, 2)), 40, 100)


def chosen(y, generations=30, n_jobs=1, **options):
    options = Options(**options)
    formulas, data = Formulas(TREES, options), Dataset(as_columns(X, "abc"), y, np.ones(len(y)))
    with np.errstate(all="ignore"):
        result = Search(formulas, data, None, Budget(generations), 0, n_jobs, options).run(False)
    return result.front[result.chosen]


def template(text, unknowns=(), **parameters):
    return Template(TREES.vocabulary, text, parameters, dict(unknowns))


def values_and_errors(formula):
    return np.array([each[:2] for each in formula.constants]).T


class Poisson(Loss):
    name, is_likelihood, valid_targets = "poisson", True, (0.0, math.inf)
    link = staticmethod(math.log)

    @staticmethod
    def value(log_mean, count):
        return math.exp(log_mean) - count - count * (log_mean - math.log(max(count, 1e-300)))

    @staticmethod
    def gradient(log_mean, count):
        return math.exp(log_mean) - count

    @staticmethod
    def curvature(log_mean, count):
        return math.exp(log_mean)


def test_a_likelihood_has_the_estimates_and_errors_of_a_generalised_linear_model():
    counts = np.random.default_rng(1).poisson(np.exp(0.7 * A + 0.4)).astype(float)
    line = template("p*a + q", p=Parameter(0.1), q=Parameter(0.1))
    values, errors = values_and_errors(chosen(counts, 1, loss=Poisson(), structure=line))
    oracle = PoissonRegressor(alpha=0, tol=1e-12).fit(X[:, :1], counts)
    design = np.c_[A, np.ones(len(A))]
    information = design.T * oracle.predict(X[:, :1]) @ design
    assert values == pytest.approx([*oracle.coef_, oracle.intercept_], rel=1e-5)
    assert errors == pytest.approx(np.sqrt(np.diag(np.linalg.inv(information))), rel=1e-4)
    with pytest.raises(ValueError, match=r"from 0\.0 to inf for poisson, not -"):
        chosen(-counts, loss=Poisson())


class LogCosh(Loss):
    name = "log_cosh"

    @staticmethod
    def value(prediction, target):
        return math.log(math.cosh(target - prediction))

    @staticmethod
    def curvature(prediction, target):
        size = max(abs(target - prediction), 1e-9)
        return math.tanh(size) / size


def test_the_regressor_minimises_a_loss_object():
    y = 1.7 * A + 0.6 + NOISE**3
    model = gp.SymbolicRegressor(loss=LogCosh(), initial="2*x0 + 0.5", generations=0).fit(X, y)
    oracle = minimize(lambda p: np.log(np.cosh(p[0] * A + p[1] - y)).mean(), [2, 0.5], tol=1e-10)
    assert model.loss_ == "log_cosh"
    assert model.constants_["value"].tolist() == pytest.approx(oracle.x, abs=1e-4)
    again = clone(pickle.loads(pickle.dumps(model))).fit(X, y)
    assert again.predict(X) == pytest.approx(model.predict(X))


def test_a_loss_that_goes_negative_is_refused():
    class Shifted(LogCosh):
        value = staticmethod(lambda prediction, target: (prediction - target) ** 2 - 1)

    with pytest.raises(ValueError, match="may not be negative, but log_cosh gives -1"):
        gp.SymbolicRegressor(loss=Shifted()).fit(X, A)


@pytest.mark.parametrize("high", [math.inf, 0.6])
def test_shared_and_bounded_parameters_are_scipys(high):
    y = 3 * np.exp(-0.7 * A) + 0.7 * B + 2 + 0.02 * NOISE
    known = template("p*exp(-1*k*a) + k*b + 2", p=Parameter(1), k=Parameter(0.2, 0, high))
    values, errors = values_and_errors(chosen(y, 1, structure=known))
    oracle = least_squares(
        lambda v: v[0] * np.exp(-v[1] * A) + v[1] * B + 2 - y,
        [1, 0.2],
        bounds=([-np.inf, 0], [np.inf, high]),
    )
    p, k = oracle.x
    assert values == pytest.approx([p, -1, k, k, 2], rel=1e-5)
    covariance = np.linalg.inv(oracle.jac.T @ oracle.jac) * 2 * oracle.cost / (len(y) - 2)
    p, k = np.sqrt(np.diag(covariance))
    assert errors == pytest.approx([p, 0, k, k, 0], rel=1e-2)


def test_a_parameter_that_does_not_vary_keeps_its_value():
    known = template("p*a + q", p=Parameter(1.5, vary=False), q=Parameter(0))
    values, _ = values_and_errors(chosen(2 * A, 1, structure=known))
    assert values == pytest.approx([1.5, 0.5 * A.mean()])


def test_the_search_fills_only_the_unknown_functions():
    y = np.exp(-0.7 * A) * B * np.sin(C) + 1.5
    known = template("exp(k*a)*f + 1.5", {"f": ["b", "c"]}, k=Parameter(-0.1))
    assert chosen(y, 100, structure=known).program.infix(4) == "exp(-0.7*a)*(b*sin(c)) + 1.5"


def test_an_unknown_function_reads_only_its_own_inputs():
    known = template("f + g", {"f": ["a"], "g": ["b"]})
    found = chosen(A * B * C, structure=known).program.sympy()
    assert all(len(term.free_symbols) < 2 for term in found.expand().args)
    assert "c" not in map(str, found.free_symbols)


class WithoutB(Constraint):
    def admits(self, genes, formulas):
        return np.array([1 not in row["op"][: row[0]["span"]] for row in genes])


class Positive(Constraint):
    def penalised(self, genes, losses, objective):
        programs = map(objective.formulas.program, genes)
        fitted = zip(programs, losses, strict=True)
        bad = [loss < math.inf and each(*X.T).min() <= 0 for each, loss in fitted]
        return np.where(bad, math.inf, losses)


def test_a_constraint_bars_a_form():
    assert str(chosen(A * B).program) == "a*b"
    assert "b" not in str(chosen(A * B, constraints=[WithoutB()]).program)


def test_a_constraint_bars_a_behaviour():
    assert chosen(A - 1, 10).program(*X.T).min() < 0
    assert chosen(A - 1, 10, constraints=[Positive()]).program(*X.T).min() > 0


def test_a_mutation_in_python_is_used_and_threads_change_nothing():
    law = "sin(exp(cos(a*b)) + c*c)*cos(a*c + exp(b))"

    def reveal(genes, rows, material):
        for row in rows:
            if material.rng(row).random() < 0.1:
                genes[row] = material.formulas.pack([law])[0]

    y = TREES.parse(law)(*X.T)
    one, two = (chosen(y, 12, n_jobs, mutations={reveal: 0.2}) for n_jobs in (1, 2))
    assert one == two and one.loss < 1e-20 < chosen(y, 12).loss


def test_a_child_that_the_set_cannot_express_is_undone_and_a_malformed_one_is_refused():
    def cube(genes, rows, material):
        for row in rows:
            enclose(genes[row], 0, material.formulas.ops.cube)

    def cut_short(genes, rows, material):
        genes["op"][rows, 0] = material.formulas.ops.add
        genes["span"][rows, 0] = 1

    assert str(chosen(A * B, mutations={cube: 0.5}).program) == "a*b"
    with pytest.raises(ValueError, match="cut_short made a malformed tree"):
        chosen(A * np.sin(B), mutations={cut_short: 0.5})


def test_a_checkpoint_knows_its_constraints(tmp_path):
    class Constrained(gp.SymbolicRegressor):
        def _options(self):
            return replace(super()._options(), constraints=[WithoutB()])

    settings = {"generations": 10, "checkpoint": tmp_path / "fit.ckpt", "resume": True}
    assert "x1" not in str(Constrained(**settings).fit(X, A * B).program_)
    with pytest.raises(ValueError, match="WithoutB"):
        gp.SymbolicRegressor(**settings).fit(X, A * B)
