"""Minimum description length: the one criterion by which formulas of any size are compared.

It is the nats needed to write down a formula, its constants and its residuals (Rissanen, 1978).
Unless the loss is a likelihood, the noise is estimated from the formula's own residuals, so the
target's units do not matter.
"""

import math
from typing import NamedTuple

import numpy as np

from gp.engine.genome import Floats
from gp.formulas.dataset import Dataset
from gp.formulas.expression.genome import Formulas
from gp.formulas.selection import tuning
from gp.trees.nodes import Nodes
from primitives.compiler.jit import inner, kernel


class Criterion(NamedTuple):
    rows: float
    """How many rows of equal weight the data is worth."""
    baseline: float
    """The loss of the best constant."""
    floor: float
    """A loss that counts as an exact fit."""
    is_likelihood: bool
    degree: float
    node_nats: Floats
    """By op, what it takes to write one node."""
    value_price: float
    """A constant's value takes this times the logarithm of `rows`."""


def criterion_for(data: Dataset, formulas: Formulas) -> Criterion:
    loss, weights = formulas.loss, data.normalised_weights
    floor = loss.floor(data.target, weights)
    price = loss.complexity_price * (tuning.NODE_PRICE + tuning.SMALL_TABLE_PRICE / len(data))
    return Criterion(
        rows=float(len(data)),
        baseline=max(loss.baseline(data.target, weights), floor),
        floor=floor,
        is_likelihood=loss.is_likelihood,
        degree=float(loss.degree),
        node_nats=price * _node_nats(formulas),
        value_price=loss.complexity_price / 2,
    )


def _node_nats(formulas: Formulas) -> Floats:
    """An input costs more the more there are, and any function more than plain arithmetic."""
    nats, ops = np.full(formulas.ops.fixed + 1, tuning.NUMBER_NATS), formulas.ops
    nats[: ops.constant] = 1 + math.log(ops.constant)
    for op, symbol in enumerate(formulas.vocabulary.symbols[ops.constant :], ops.constant):
        if symbol.takes and symbol.built_in not in tuning.PLAIN_FUNCTIONS:
            nats[op] = formulas.loss.function_nats.get(str(symbol.built_in), tuning.FUNCTION_NATS)
    return nats


@inner
def residual_nats(loss: float, constants: int, criterion: Criterion) -> float:
    """The residuals' negative log-likelihood, less that of the best constant's.

    Where the noise is estimated, each constant takes one degree of freedom.
    """
    rows, loss = criterion.rows, max(loss, criterion.floor)
    if criterion.is_likelihood:
        return rows * (loss - criterion.baseline)
    freedom = max(rows - constants, 0.0) if loss < criterion.baseline else rows
    return freedom / criterion.degree * math.log(loss / criterion.baseline)


def constant_nats(loss: float, criterion: Criterion) -> float:
    """What one fitted constant adds to the description of a formula with this loss."""
    lost_freedom = residual_nats(loss, 1, criterion) - residual_nats(loss, 0, criterion)
    return criterion.value_price * math.log(criterion.rows) + lost_freedom


@kernel
def description_lengths(
    genes: Nodes, losses: Floats, constant: int, criterion: Criterion
) -> Floats:
    lengths = np.empty(len(genes))
    for row in range(len(genes)):
        tree, constants, nats = genes[row], 0, 0.0
        for index in range(tree[0]["span"]):
            constants += tree[index]["op"] == constant
            nats += criterion.node_nats[tree[index]["op"]]
        nats += constants * criterion.value_price * math.log(criterion.rows)
        failed = not losses[row] < math.inf
        lengths[row] = (
            math.inf if failed else nats + residual_nats(losses[row], constants, criterion)
        )
    return lengths
