"""A loss, parameters, a structure, a constraint and a mutation, each given to the one search."""

import math
import pickle
from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize
from sklearn.base import clone

import gp
from gp.formulas.constraints import Constraint
from gp.formulas.dataset import Dataset
from gp.formulas.expression.editing import enclose
from gp.formulas.expression.genome import Formulas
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
