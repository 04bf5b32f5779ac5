"""A DEAP set without types gives DEAP's answers on arrays too."""

import operator

import numpy as np
import pytest
from deap import gp as deap_gp

import gp
from gp.problems import regression


def parsed(text, *functions):
    pset = deap_gp.PrimitiveSet("main", 2)
    for function, arity in functions:
        pset.addPrimitive(function, arity)
    pset.addTerminal(0)
    pset.addTerminal(1)
    return gp.Trees(pset).parse(text), deap_gp.compile(text, pset), pset


def divided(a, b):
    with np.errstate(all="ignore"):
        return np.where(b == 0, 1.0, a / b)


@pytest.mark.parametrize("given", [[divided], [divided, np.sin]])
def test_a_saved_program_keeps_numpys_functions(tmp_path, given):
    program, oracle, _ = parsed("divided(ARG0, sin(ARG1))", (divided, 2), (np.sin, 1))
    gp.save(program, tmp_path / "program.json")
    x = np.arange(3.0)
    loaded = gp.load(tmp_path / "program.json", functions=given)
    assert loaded(x, x).tolist() == oracle(x, x).tolist()


@pytest.mark.parametrize("add", [np.add, operator.add])
def test_numpys_truth_values_add_up_as_in_deap(add):
    text = "add(greater(ARG0, 0), greater(ARG1, 0))"
    program, oracle, pset = parsed(text, (add, 2), (np.greater, 2))
    table = np.array([[1.0, 1.0], [1.0, -1.0], [-1.0, -1.0]])
    wanted = [float(oracle(*row)) for row in table.tolist()]
    assert program(*table.T).tolist() == wanted == [1, 1, 0]
    assert regression(pset, table, wanted).evaluate([text]).tolist() == [0]
    with pytest.raises(TypeError, match="truth values of greater"):
        program.python()


@pytest.mark.parametrize("kind", [int, bool])
def test_a_boolean_set_takes_arrays_and_is_exported(kind):
    gates = (operator.and_, 2), (operator.or_, 2), (operator.xor, 2), (operator.not_, 1)
    program, oracle, _ = parsed("or_(and_(not_(ARG0), ARG1), xor(ARG1, 1))", *gates)
    table = np.array([[0, 0], [0, 1], [1, 0], [1, 1]], kind)
    wanted, scope = [oracle(*row) for row in table.tolist()], {}
    exec(program.python(), scope)
    assert program(*table.T).tolist() == scope["formula"](*table.T).tolist() == wanted
