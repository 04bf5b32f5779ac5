import inspect

import pytest

import gp
from gp.engine.warnings import warn


def test_a_warning_names_the_line_that_called_the_library():
    problem = gp.Problem(gp.Bits(4), sum, "max", constraints=lambda bits: 1)
    with pytest.warns(UserWarning) as caught:
        line = inspect.currentframe().f_lineno
        warn("called directly", UserWarning)
        gp.evolve(problem, generations=1)
    places = [(each.filename, each.lineno) for each in caught]
    assert places == [(__file__, line + 1), (__file__, line + 2)]
