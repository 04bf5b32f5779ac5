"""Telling when a formula has been fitted before."""

import math

import numpy as np
from numpy.typing import NDArray

from gp.engine.utils.streams import scramble
from gp.formulas.expression.editing import mark_linear
from gp.formulas.expression.workspace import Workspace
from gp.trees.nodes import Nodes
from primitives.compiler.jit import kernel

_STEPS_PER_DOUBLING = 4  # starts within a fifth of each other nearly always reach one minimum


@kernel
def fingerprints(genes: Nodes, workspace: Workspace) -> NDArray[np.uint64]:
    """Hashes of the forms and of the rough sizes of the inner constants.

    The coefficients of top-level terms do not count, as a fit solves for them.
    """
    keys, linear = np.zeros(len(genes), np.uint64), workspace.marks
    for row in range(len(genes)):
        tree = genes[row]
        mark_linear(tree, workspace.ops, linear, True)
        for index in range(tree[0]["span"]):
            value, code = tree[index]["value"], np.int64(tree[index]["op"])
            if 0 < abs(value) < math.inf and not linear[index]:
                size = math.floor(_STEPS_PER_DOUBLING * math.log2(abs(value)) + 0.5)
                code += (2 * size + (value < 0)) << 32
            keys[row] = scramble(keys[row] + np.uint64(code) + np.uint64(1))
    return keys
