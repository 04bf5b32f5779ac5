"""Users' own functions in exported source, against Python's answers."""

import math
from itertools import product

import numpy as np
import pytest

import gp


@pytest.mark.parametrize(
    "function",
    [
        lambda x, y: max(x, 0.0),
        lambda x, y: max(0, x) + min(1.5, y),
        lambda x, y: max(-1.0, min(x, y)),
        lambda x, y: min(x, y, 1) * 2,
        lambda x, y: max((y, x)),
        lambda x, y: np.maximum(0.0, np.minimum(x, y)),
        lambda x, y: np.fmax(x, y),
    ],
)
def test_max_and_min_are_exported_with_their_treatment_of_nan(function):
    cases = np.array(list(product([-math.inf, -2, 0.5, 3, math.inf, math.nan], repeat=2)))
    trees, scope = gp.Trees(gp.PrimitiveSet(["x", "y"], {"f": function})), {}
    exec(trees.parse("f(x, y)").python(), scope)
    wanted = [function(*case) for case in cases.tolist()]
    np.testing.assert_array_equal(scope["formula"](*cases.T), wanted)
