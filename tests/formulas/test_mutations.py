"""Each mutation does what its name says, so its test fails if it does nothing."""

import numpy as np
import pytest

import gp
from gp.engine.context import Context
from gp.formulas.dataset import Dataset
from gp.formulas.expression.genome import Formulas
from gp.formulas.fitting.objective import Objective
from gp.formulas.mutation import reshape as reshaping
from gp.formulas.mutation.graft import graft
from gp.formulas.mutation.operator import formula_crossover, formula_mutation
from gp.formulas.mutation.rearrange import rearrange
from gp.formulas.mutation.weights import FOR_LAWS, MutationWeights
from gp.formulas.selection.stability import probes_for
from gp.formulas.table import as_columns

X = np.random.default_rng(0).uniform(0.5, 3, (128, 3))
FUNCTIONS = ["+", "-", "*", "/", "sqrt", "square", "exp", "log", "sin", "cos"]
FORMULAS = Formulas(gp.Trees(gp.PrimitiveSet(list("abc"), FUNCTIONS, constants=(-2, 2)), 60, 100))


def children(parent, law, weights, count=1000):
    """The fitted children, and whether each fits the law exactly."""
    data = Dataset(as_columns(X, "abc"), FORMULAS.parse(law)(*X.T), np.ones(len(X)))
    objective = Objective(FORMULAS, data, probes_for(data, 1, FORMULAS, np.random.default_rng(0)))
    genes = FORMULAS.pack([parent]).repeat(count, axis=0)
    formula_mutation(objective, weights).mutate(genes, np.arange(count), Context(FORMULAS, 0))
    exact = objective.score(genes) < 1e-12
    return [FORMULAS.program(row) for row in genes], exact


def only(mutation):
    return MutationWeights({mutation: 1.0}, exponents=0.0)


def nothing(genes, rows, material):
    pass


def test_a_graft_adds_the_missing_term():
    assert children("2*a", "2*a + 3*b*c", only(graft))[1].mean() > 0.02
    assert not children("2*a", "2*a + 3*b*c", only(nothing))[1].any()


def test_fitting_exponents_finds_the_powers():
    fitting = MutationWeights({nothing: 1.0}, exponents=1.0)
    assert children("2*a", "2*a**2*sqrt(b)/c", fitting, 100)[1].mean() > 0.3


@pytest.mark.parametrize(
    ("parent", "shorter"), [("2*a*b + 2*a*c", 7), ("3*a*(b/a + c)", 7), ("a*exp(1.02*log(b))", 5)]
)
def test_rearranging_shortens(parent, shorter):
    assert min(map(len, children(parent, parent, only(rearrange))[0])) <= shorter
    assert min(map(len, children(parent, parent, only(nothing), 1)[0])) > shorter


@pytest.mark.parametrize(
    ("name", "parent", "law"),
    [
        ("remove", "2*a*sin(b)", "2*a*b"),
        ("replace", "2*a*b", "2*a*c"),
        ("swap_function", "2*sin(a)", "2*exp(a)"),
        ("apply_function", "2*a*b", "2*a*sin(b)"),
        ("shift_and_raise", "2*a*b", "2*a/(b + 0.7)"),
        ("extend", "2*a", "2*a/(1 + 0.3*b)"),
        ("extend_by_own_part", "2*sin(a*b)", "2*sin(a*b) + 0.5*a*b"),
    ],
)
def test_each_reshaping_reaches_its_kind_of_law(name, parent, law, monkeypatch):
    weights = [float(each == name) for each in reshaping.Reshapings._fields]
    monkeypatch.setattr(reshaping, "_CUMULATIVE", np.cumsum([weights] * 4, axis=1))
    assert children(parent, law, only(reshaping.reshape), 3000)[1].any()
    assert not children(parent, law, only(nothing), 1)[1].any()


def test_the_chances_of_the_reshapings_add_up():
    assert np.sum(reshaping.WEIGHTS, axis=1) == pytest.approx(1)


def test_crossover_exchanges_subtrees():
    genes = FORMULAS.pack(["sin(a) + a", "exp(b)*b"] * 20)
    formula_crossover().cross(genes, np.arange(40).reshape(20, 2), Context(FORMULAS, 0))
    assert any({"a", "b"} <= set(str(FORMULAS.program(row))) for row in genes)


def test_further_mutations_take_their_share_from_the_others():
    shares = FOR_LAWS.with_more({nothing: 0.25}).shares
    assert ([*shares.values()][-1], shares[graft]) == (0.25, 0.75 * FOR_LAWS.shares[graft])
    with pytest.raises(ValueError, match="at most 1"):
        FOR_LAWS.with_more({nothing: 1.5})
