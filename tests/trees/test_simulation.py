"""A compiled fitness that calls the program in its own loop."""

import numba
import numpy as np
import pytest

import gp

PSET = gp.PrimitiveSet(["x", "y"], ["+", "*", "/"], constants=(-1, 1))
TREES = gp.Trees(PSET, max_size=15)


@numba.njit
def drive(program):
    state = 0.5
    for step in range(5):
        state = min(10.0, program(state, step))
    if state == 7:
        raise ValueError("seven")
    return state, program(np.arange(300)[::2], 2.0).sum()


@pytest.mark.filterwarnings("ignore::gp.NonFiniteWarning")
@pytest.mark.parametrize("genome", [TREES, gp.Subroutines(PSET, max_size=15)])
def test_it_gives_what_the_plain_function_gives(genome):
    programs = genome.random(60, seed=0)
    with np.errstate(all="ignore"):
        wanted = np.array(list(map(drive.py_func, programs)))
    finite = np.isfinite(wanted).all(axis=1)
    values = gp.Problem(genome, drive, ("min", "min")).evaluate(programs)
    np.testing.assert_allclose(values[finite], wanted[finite], rtol=1e-9)
    assert finite.sum() > 20


def test_a_run_says_once_that_values_were_not_finite(recwarn):
    problem = gp.Problem(TREES, drive, ("min", "min"))
    problem.evaluate(["x + y"])
    assert not recwarn
    with pytest.warns(gp.NonFiniteWarning, match="drive") as caught:
        gp.evolve(problem, population=40, generations=3, seed=0)
    assert len(caught) == 1


def test_an_error_names_the_program():
    with pytest.raises(ValueError, match="seven") as caught:
        gp.Problem(TREES, drive, ("min", "min")).evaluate(["x", "3 + 4", "y"])
    assert caught.value.__notes__[0].endswith(" 3 + 4")


def test_a_wrong_call_is_refused_before_the_run():
    with pytest.raises(TypeError, match="takes 2 numbers"):
        gp.Problem(TREES, numba.njit(lambda program: program(1.0)), "min")


def test_python_can_hand_a_program_to_the_compiled_function():
    program = TREES.parse("x/2 + y")
    assert drive(program) == drive.py_func(program)


def test_pruning_warns_only_of_the_given_program_and_at_the_callers_line(recwarn):
    problem = gp.Problem(TREES, drive, ("min", "min"))
    gp.prune(TREES.parse("x/(y + 1) + x/(y + 2)"), problem)  # x/y is tried
    assert not recwarn
    gp.prune(TREES.parse("x/y + x/(y + 2)"), problem)
    assert [each.filename for each in recwarn] == [__file__]
