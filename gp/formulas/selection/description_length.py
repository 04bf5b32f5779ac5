"""Description length: the one criterion by which formulas of different sizes are compared.

It is the nats needed to write down a formula, its constants and what it leaves unexplained. The
noise is estimated from the formula's own misses, so the target's units do not matter.
"""

import math
from typing import NamedTuple

import numpy as np

from gp.engine.genome import Floats
from gp.formulas.dataset import Dataset
from gp.formulas.losses import Loss
from gp.trees.nodes import Nodes
from gp.trees.symbols import Kind
from gp.trees.vocabulary import Vocabulary
from primitives.compiler.jit import inner, kernel

_ROUNDING = 4 * np.finfo(np.float64).eps
_NEGLIGIBLE = 1e-13  # of the target's spread: what rounding inside a formula can add up to
_NODE_PRICE = 0.4  # of a node's nats, since many spellings give nearly the same function
_SMALL_TABLE_PRICE = 3.0  # over the number of rows: among few, some term always fits by luck
_PRICE_FOR_LABELS = 0.5  # a label says so little that the full price would keep useful terms out
_WAVES = ("sin", "cos", "tan")
_WAVE_NATS = (
    30.0  # in log-odds, a wave mostly serves to level off, and turns back just past the data
)
_PLAIN = ("+", "-", "*", "/", "neg", "square", "sqrt")


class Criterion(NamedTuple):
    rows: float
    """How many rows of equal weight the data is worth."""
    baseline: float
    """The loss of the best constant."""
    floor: float
    """A loss that is as good as none."""
    degree: float
    node_nats: Floats
    """By op, what it takes to write one node."""
    value_price: float
    """A constant's value takes this times the logarithm of `rows`."""


def criterion_for(data: Dataset, loss: Loss, node_nats: Floats) -> Criterion:
    shares, target = data.shares, data.target
    centre = float(shares @ target)
    guess = centre if loss.degree else math.log((centre + 1e-12) / (1 - centre + 1e-12))
    baseline = float(shares @ loss.each(np.full(len(data), guess), target))
    floor = 1e-6 / len(data)
    if loss.degree:
        blur = _ROUNDING * np.abs(target) + _NEGLIGIBLE * np.abs(target - centre)
        floor = max(float(shares @ loss.each(target + blur, target)), 1e-300)
    discount = 1.0 if loss.degree else _PRICE_FOR_LABELS
    node_nats = discount * (_NODE_PRICE + _SMALL_TABLE_PRICE / len(data)) * node_nats
    baseline = max(baseline, floor)
    return Criterion(float(len(data)), baseline, floor, loss.degree, node_nats, discount / 2)


def node_nats_for(vocabulary: Vocabulary, loss: Loss) -> Floats:
    """An input costs more the more there are, and any function more than plain arithmetic."""
    nats = np.full(len(vocabulary.symbols) + 1, 1.5)  # the last is `Ops.fixed`
    for op, symbol in enumerate(vocabulary.symbols):
        if symbol.kind is Kind.INPUT:
            nats[op] = 1 + math.log(len(vocabulary.inputs))
        elif symbol.takes and symbol.built_in not in _PLAIN:
            nats[op] = 4.0 if loss.degree or symbol.built_in not in _WAVES else _WAVE_NATS
    return nats


@inner
def misfit_nats(loss: float, constants: int, criterion: Criterion) -> float:
    """Nats for the misses, less the plain target's. A constant uses up one row's evidence."""
    rows, loss = criterion.rows, max(loss, criterion.floor)
    if not criterion.degree:
        return rows * (loss - criterion.baseline)
    evidence = max(rows - constants, 0.0) if loss < criterion.baseline else rows
    return evidence / criterion.degree * math.log(loss / criterion.baseline)


def constant_nats(loss: float, criterion: Criterion) -> float:
    """What one fitted constant adds to the description of a formula with this loss."""
    evidence = misfit_nats(loss, 1, criterion) - misfit_nats(loss, 0, criterion)
    return criterion.value_price * math.log(criterion.rows) + evidence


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
        lengths[row] = (
            nats + misfit_nats(losses[row], constants, criterion)
            if losses[row] < math.inf
            else math.inf
        )
    return lengths
