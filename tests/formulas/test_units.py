"""Units, against pint's own arithmetic on quantities."""

import operator

import numpy as np
import pandas as pd
import pytest

import gp
from gp.formulas.dataset import Dataset
from gp.formulas.expression.genome import Formulas
from gp.formulas.table import as_columns
from gp.formulas.units.arguments import unit_constraints
from gp.formulas.units.buckingham import DimensionlessGroups

Quantity = pytest.importorskip("pint").UnitRegistry().Quantity

FUNCTIONS = ["+", "-", "*", "/", "sqrt", "square", "exp", "log", "sin", "min", "step"]
ON_QUANTITIES = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
ON_QUANTITIES |= {
    "min": np.minimum,
    "pow": operator.pow,
    "step": lambda x: Quantity(1.0 * (x.m > 0)),
}
UNITS = {"x": "m", "d": "m", "t": "s", "v": "m/s"}
TREES = gp.Trees(gp.PrimitiveSet(list(UNITS), FUNCTIONS, constants=(-2, 2)), 40, 100)
RNG = np.random.default_rng(0)
COLUMNS, NOISE = as_columns(RNG.uniform(1, 3, (200, 4)), list(UNITS)), RNG.normal(size=200)
X, D, T, V = COLUMNS

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def with_pint(program, units, of_constants, target):
    """The formula's values in the target's unit. Raises a TypeError if the units clash."""
    nodes, of_constants = iter(program.row.tolist()), iter(of_constants)
    labels = [each.label for each in program.vocabulary.symbols]

    def value(nodes):
        op, _, number = next(nodes)
        if op < len(units):
            return Quantity(COLUMNS[op], units[labels[op]])
        if op == program.vocabulary.constant:
            return Quantity(np.float64(number), next(of_constants))
        function = ON_QUANTITIES.get(labels[op]) or getattr(np, labels[op])
        return function(*[value(nodes) for _ in range(program.vocabulary.arities[op])])

    return value(nodes).m_as(target)


def has_spelled_power(program):
    return "(exp (* " in program.prefix() and "(log" in program.prefix()


def is_dimensionless(text):
    return all(abs(power) < 1e-12 for power in Quantity(1, text).dimensionality.values())


def units_of(target, strict=False, units=UNITS):
    return unit_constraints(units, target, strict, list(UNITS))[0]


def test_with_dimensionless_constants_it_admits_just_what_pint_does():
    formulas, admitted = Formulas(TREES), 0
    programs = gp.Trees(TREES.vocabulary, 7).random(600, seed=0)
    for target in ("m", ""):
        found = units_of(target, True).admits(formulas.pack(programs), formulas)
        for program, is_admitted in zip(programs, found, strict=True):
            try:
                is_right = with_pint(program, UNITS, [""] * 7, target) is not None
            except TypeError:
                is_right = False
            assert is_right == is_admitted or has_spelled_power(program), str(program)
        admitted += found.sum()
    assert admitted > 50


@pytest.mark.parametrize("strict", [False, True])
def test_the_constants_units_make_a_formula_right_and_leave_its_values(strict):
    units, formulas = UNITS | {"d": "km", "v": "km/h"}, Formulas(TREES)
    constraint = units_of(target := "" if strict else "cm", strict, units)
    genes = formulas.pack(gp.Trees(TREES.vocabulary, 9).random(400, seed=1))
    right = genes[constraint.admits(genes, formulas)]
    assert 10 < len(right) < len(genes) / 2
    for row in right:
        program, texts = formulas.program(row), constraint.of_constants(row, formulas)
        if not has_spelled_power(program):
            found = with_pint(program, units, texts, target)
            np.testing.assert_allclose(found, program(*COLUMNS), 1e-7, 1e-9, err_msg=str(program))
        assert not strict or all(map(is_dimensionless, texts)), texts


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("3*x*d/t**2", ["N*s**2/m/km"]),
        ("2*(x + 3*d)*exp(-4*t)", ["N/m", "m/km", "1/s"]),
        ("2*exp(1.25*log(x))", ["N/m**1.25", ""]),
        ("2*sin(3*v*t/x)", ["N", ""]),
        ("2*(x + d)", None),
        ("2*sin(t)", None),
        ("x*sin(2*t)", None),
    ],
)
def test_units_are_written_in_the_users_own(text, expected):
    constraint, formulas = units_of("N", units=UNITS | {"d": "km"}), Formulas(TREES)
    genes = formulas.pack([text])
    assert constraint.admits(genes, formulas)[0] == (expected is not None)
    assert expected is None or constraint.of_constants(genes[0], formulas) == expected


@pytest.mark.parametrize("repeating", [[0, 2], [1, 3], [2, 3]])
def test_formulas_of_groups_are_written_out_and_read_in_with_their_values(repeating):
    formulas, constraint = Formulas(TREES), units_of("m/s**2", True, UNITS | {"d": "km"})
    groups, data = (
        DimensionlessGroups(formulas, constraint._table, repeating),
        Dataset(COLUMNS, X, np.ones(200)),
    )
    reduced, inner = groups.transformed(data), groups.formulas
    genes = inner.pack(gp.Trees(inner.vocabulary, 7).random(60, seed=2))
    genes = genes[[np.ptp(inner.values(row, reduced)) < 1e6 for row in genes]]
    written = groups.written_out(genes)
    assert len(genes) > 30
    for row, out, back in zip(genes, written, groups.read_in(written), strict=True):
        wanted = inner.values(row, reduced)
        np.testing.assert_allclose(
            formulas.values(out, data) * reduced.target / X, wanted, 1e-6, 1e-9
        )
        np.testing.assert_allclose(inner.values(back, reduced), wanted, 1e-6, 1e-9)


def test_units_come_from_headers_when_asked():
    names, stated = ["speed (m/s)", "dose [µM]", "rate (1/(m s))", "n", "t"], {"t": "min"}
    units = dict(zip(names, ["m/s", "uM", "1/m/s", "", "minute"], strict=True))
    found = unit_constraints("header", None, False, names, stated, "force (N)")
    assert found == unit_constraints(units, "N", False, names)
    assert unit_constraints(None, None, False, names, stated, "force (N)") == []


@pytest.mark.parametrize(
    ("units", "target", "strict", "message"),
    [
        ({"x": "kg*metr/s"}, "", False, r"units\['x'\] has the unknown unit 'metr' at position 3"),
        ({"x": "m"}, "m/s**", False, r"target_unit has a mistake at position 3.*\n.*\n {7}\^"),
        ({"x": "m s-1"}, "", False, "position 3"),
        ({"x": 3}, "", False, r"units\['x'\] must be text"),
        ({"xx": "m"}, "", False, "'xx', which is not an input. Did you mean 'x'"),
        (["m"], "", False, "units must be a dict"),
        ({"x": "m"}, None, False, "units needs target_unit"),
        ("header", "", False, r"a name such as 'speed \(m/s\)'"),
        (None, None, True, "needs units and target_unit"),
        ({"x": "degC"}, "K", True, "such as K, but units"),
    ],
)
def test_bad_arguments_are_pointed_at(units, target, strict, message):
    with pytest.raises((TypeError, ValueError), match=message):
        unit_constraints(units, target, strict, ["x"])


TABLE = pd.DataFrame(COLUMNS.T, columns=list(UNITS))


def fitted(y, target, strict=False, units=UNITS, table=TABLE, **options):
    """The model, once pint has seen that every formula on its front is right."""
    options |= {"units": units, "target_unit": target, "dimensionless_constants": strict}
    model = gp.SymbolicRegressor(FUNCTIONS, random_state=0, n_jobs=1, **options).fit(table, y)
    for program, _, constants, *_ in model.findings_.front if table is TABLE else ():
        texts = [each.unit for each in constants]
        if not has_spelled_power(program):
            np.testing.assert_allclose(with_pint(program, units, texts, target), program(*COLUMNS))
        assert not strict or model.template or all(map(is_dimensionless, texts)), texts
    return model


@pytest.mark.parametrize(
    ("y", "target", "strict", "others", "generations"),
    [
        (2.5 * X * np.exp(-0.7 * T) + D, "N", False, {}, 60),
        (X + T, "m", False, {}, 10),  # its factor of 1 has a unit
        ((1000 * D / 900 + X) / T, "m/s", True, {"d": "km"}, 40),
        (0.23 * V * (V * T / X) ** 0.83, "m/s", True, {}, 60),  # one exponent for a whole group
        (X ** (1 / 3) * (1 + V * T / D), "cm", True, {"x": "L", "d": "N", "v": "N/s"}, 20),
    ],
)
def test_laws_are_found(y, target, strict, others, generations):
    model = fitted(y, target, strict, UNITS | others, generations=generations)
    assert model.score(TABLE, y) > 1 - 1e-12


def test_dimensionless_constants_find_a_law_in_noise():
    law = np.hypot(X, D) / T**2
    model = fitted(law + 0.05 * NOISE, "m/s**2", True, generations=80)
    assert np.ptp(model.predict(TABLE) / law) < 1e-9


def test_inputs_of_either_sign_may_repeat():
    y = np.hypot(X - 2, D - 2)
    assert fitted(y, "m", True, table=TABLE - 2, generations=100).score(TABLE - 2, y) > 1 - 1e-12


def test_units_that_cannot_give_the_targets_are_refused():
    with pytest.raises(ValueError, match="no product of powers of the inputs has the target_unit"):
        fitted(X, "kg", True)


def test_a_templates_parameters_get_their_units():
    y, text = 3 * (1 - np.exp(-0.7 * T)) + 0.5 * X + 1.5, "a*(1 - exp(-k*t)) + 2*k*x*b + 1.5"
    model = fitted(y, "N", True, template=text, parameters=dict.fromkeys("akb", 1))
    assert model.parameters_["unit"].to_dict() == {"a": "N", "k": "1/s", "b": "N*s/m"}


@pytest.mark.parametrize("strict", [False, True])
def test_unknown_functions_make_up_the_targets_unit(strict):
    y, text = np.exp(-0.7 * T) * (X + 0.3 * D) * V**2, "exp(-k*t)*f(x, d)*g(v)"
    model = fitted(y, "m**3/s**2", strict, template=text, parameters={"k": 1}, generations=60)
    assert model.predict(TABLE) == pytest.approx(y) and model.parameters_["unit"]["k"] == "1/s"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a*(2*x + t)", r"do not match in '2\*x \+ t'"),
        ("exp(a*t)*x + sin(a*x)*x", "do not match in 'exp"),
        ("sin(a*t)*v", "cannot have the target_unit"),
        ("sin(a*t)*f(t)", "no product of powers .* within the template"),
    ],
)
def test_a_template_that_cannot_be_right_is_refused(text, message):
    with pytest.raises(ValueError, match=message):
        fitted(X, "m", True, template=text, parameters={"a": 1})


def test_headers_give_units_to_the_constants_of_groups():
    table = pd.DataFrame({"site": ["a (dry)", "b"] * 100, "fall (cm)": X, "t": T})
    table.attrs["units"] = {"t": "min"}
    y = pd.Series(np.tile([2.3, 5.7], 100) * X / T, name="pull [N]")
    model = fitted(y, None, False, "header", table, groups="site", generations=20)
    assert [each.unit for each in model.findings_.front[-1].by_group] == ["N*min/cm"]
