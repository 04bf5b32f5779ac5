"""Units, against pint's own arithmetic on quantities."""

import operator

import numpy as np
import pytest

import gp
from gp.formulas.dataset import Dataset
from gp.formulas.expression.genome import Formulas
from gp.formulas.table import as_columns
from gp.formulas.units.arguments import unit_constraints
from gp.formulas.units.buckingham import Groups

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
    groups, data = Groups(formulas, constraint._table, repeating), Dataset(COLUMNS, X, np.ones(200))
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
