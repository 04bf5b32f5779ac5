"""The scratch memory of one thread's formula kernels."""

from typing import Annotated, Any

import numpy as np

from gp.engine.genome import Floats
from gp.formulas.expression.ops import MAX_ARGUMENTS, Ops
from gp.formulas.expression.records import Record
from gp.trees.nodes import Integers

LARGEST_FORMULA = 500
SLACK = 192
"""Nodes that a formula may have over its limit between a mutation and `simplify`."""

MAX_CONSTANTS = 256
"""Only functions of three or more arguments could bring a formula past this."""

_NODES = 2 * LARGEST_FORMULA + SLACK + 1
_SIDE = MAX_CONSTANTS + 8


class Tiles(Record):
    """For automatic differentiation. A tile holds one node's values on a block of rows."""

    memory: int
    """The address of the first tile."""
    values: Annotated[Integers, _NODES]
    """By node, the address of its values."""
    adjoints: Annotated[Integers, _NODES]
    """By node, the address of the weighted derivative of the formula by it."""
    wanted: Annotated[Integers, _NODES]
    """By node, whether the reverse pass has to reach it."""
    operands: Annotated[Integers, MAX_ARGUMENTS + 3]
    has_gaps: int
    """Whether some derivative is not finite on a row where the formula is, as for x**k at 0."""
    repeats: int
    """How many nodes refer to a parameter that an earlier node refers to as well."""
    repeated: Annotated[Integers, LARGEST_FORMULA, 2]
    """Each such node, and the first."""


class Equations(Record):
    """The normal equations of a formula's parameters."""

    count: int
    nodes: Annotated[Integers, _SIDE]
    """Where each parameter first stands in the tree."""
    jacobian: Annotated[Integers, _SIDE]
    """The address of each one's tile of derivatives, and then that of the residuals."""
    normal: Annotated[Floats, 2, _SIDE, _SIDE]
    """Two lower triangles of dot products, accepted and on trial. Row `count` is the gradient."""
    factor: Annotated[Floats, _SIDE, _SIDE]
    scales: Annotated[Floats, _SIDE]
    """What brings each parameter's derivatives to unit length; 0 for one that is held still."""
    step: Annotated[Floats, _SIDE]
    before: Annotated[Floats, _SIDE]
    """The parameters' values before the step."""


class Item(Record):
    """A factor with its exponent, or a term with its coefficient."""

    subtree: int
    amount: float


Items = np.ndarray[Any, np.dtype[Item]]  # type: ignore[type-var]


class Lists(Record):
    """The lists and stacks of `simplify`."""

    factors: Annotated[Items, 4 * _NODES]
    terms: Annotated[Items, 4 * _NODES]
    factor_stack: Annotated[Items, 4 * _NODES]
    term_stack: Annotated[Items, 4 * _NODES]
    done: Annotated[Integers, _NODES]


class Workspace(Record):
    ops: Ops
    tiles: Tiles
    equations: Equations
    lists: Lists
    bounds: Annotated[Floats, MAX_CONSTANTS, 2]
    """The least and the greatest value of each named parameter. They are equal if it is fixed."""
    marks: Annotated[Integers, _NODES]
    """A word for each node."""
