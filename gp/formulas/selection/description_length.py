"""Minimum description length: the one criterion by which formulas of any size are compared.

It is the nats needed to write down a formula, its constants and its residuals (Rissanen, 1978).
Unless the loss is a likelihood, the noise is estimated from the formula's own residuals, so the
target's units do not matter.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gp.engine.genome import Floats
from gp.formulas.dataset import Dataset
from gp.formulas.expression.editing import find_hidden_factors, is_sum
from gp.formulas.expression.genome import Formulas
from gp.formulas.expression.ops import Ops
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
    is_curved: NDArray[np.bool_]
    """By op, whether it is more than plain arithmetic."""
    value_price: float
    """A constant's value takes this times the logarithm of `rows`."""
    hidden_price: float
    """What a factor of 1 takes in a noisy fit, as a share of a constant's nats."""


def criterion_for(data: Dataset, formulas: Formulas) -> Criterion:
    loss, weights = formulas.loss, data.normalised_weights
    floor = loss.floor(data.target, weights)
    # A weight makes a label count for more, but adds no evidence: Kish's effective sample size.
    rows = float(1 / (weights @ weights)) if loss.is_likelihood else float(len(data))
    price = loss.complexity_price * (tuning.NODE_PRICE + tuning.SMALL_TABLE_PRICE / rows)
    nats = _node_nats(formulas)
    return Criterion(
        rows=rows,
        baseline=max(loss.baseline(data.target, weights), floor),
        floor=floor,
        is_likelihood=loss.is_likelihood,
        degree=float(loss.degree),
        node_nats=price * nats,
        is_curved=(nats >= tuning.FUNCTION_NATS) & (np.arange(len(nats)) > formulas.ops.constant),
        value_price=loss.complexity_price / 2,
        hidden_price=0.0 if formulas.options.simple_constants else tuning.HIDDEN_PRICE,
    )


def _node_nats(formulas: Formulas) -> Floats:
    """An input costs more the more there are, and any function more than plain arithmetic."""
    nats, ops = np.full(formulas.ops.fixed + 1, tuning.NUMBER_NATS), formulas.ops
    nats[: ops.constant] = 1 + math.log(ops.constant)
    known = tuning.BUILT_IN_NATS | dict(formulas.loss.function_nats)
    for op, symbol in enumerate(formulas.vocabulary.symbols[ops.constant :], ops.constant):
        if symbol.takes:
            nats[op] = known.get(str(symbol.built_in), tuning.FUNCTION_NATS)
    return nats


@inner
def residual_nats(loss: float, constants: float, criterion: Criterion) -> float:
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


@inner
def _form_nats(tree: Nodes, ops: Ops, criterion: Criterion) -> float:
    """Its nodes, each function within another, and the choice of its inputs out of all."""
    nats, used, curved_until, raised_until, squared_until = 0.0, 0, 0, 0, 0
    for index in range(tree[0]["span"]):
        op = tree[index]["op"]
        nats += criterion.node_nats[op]
        if criterion.is_curved[op]:
            nats += tuning.NESTING_NATS * (index < curved_until)
            curved_until = max(curved_until, index + tree[index]["span"])
        if op == ops.square or op == ops.sqrt:
            has_sum = False
            for inside in range(index + 1, index + tree[index]["span"]):
                has_sum |= is_sum(tree[inside]["op"], ops)
            # A plain square under a root or a function, as in sqrt(a**2 + b**2), is common in laws.
            limit = max(curved_until, raised_until) if has_sum else squared_until
            nats += tuning.NESTED_POWER_NATS * (index < limit)
            squared_until = max(squared_until, (index + tree[index]["span"]) * (op == ops.square))
            raised_until = max(raised_until, index + tree[index]["span"])
        is_new = op < ops.constant
        for earlier in range(index if is_new else 0):
            is_new &= tree[earlier]["op"] != op
        if is_new:  # the logarithm of a binomial coefficient, as in the extended BIC
            nats += tuning.INPUT_PRICE * max(0.0, math.log((ops.constant - used) / (used + 1)))
            used += 1
    return nats


@kernel
def description_lengths(genes: Nodes, losses: Floats, ops: Ops, criterion: Criterion) -> Floats:
    lengths, scratch = np.empty(len(genes)), np.empty((2, genes.shape[1]), np.int64)
    parents, places = scratch[0], scratch[1]
    value_nats = criterion.value_price * math.log(criterion.rows)
    for row in range(len(genes)):
        tree, loss, constants = genes[row], losses[row], 0
        lengths[row] = math.inf
        if not loss < math.inf:
            continue
        for index in range(tree[0]["span"]):
            constants += tree[index]["op"] == ops.constant
        doubt = min(1.0, loss / criterion.baseline / tuning.TRUSTED_ERROR)
        hidden = doubt * criterion.hidden_price * find_hidden_factors(tree, ops, parents, places)
        nats = _form_nats(tree, ops, criterion) + constants * value_nats
        nats += hidden * (value_nats + criterion.node_nats[ops.constant])
        lengths[row] = nats + residual_nats(loss, constants + hidden, criterion)
    return lengths
