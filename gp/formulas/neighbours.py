"""A formula's look-alikes, which finishing tries one by one. None is simplified yet."""

from itertools import permutations

import numpy as np

from gp.engine.pareto import Floats
from gp.formulas.anatomy import combine, is_product, is_sum
from gp.formulas.language import Ops
from gp.trees.nodes import Integers, Nodes

_POWERS = (0.5, 2.0, -1.0, -0.5)
_ROUNDINGS = 12
_FURTHEST_ROUNDING = 6.0  # standard errors
_MOST_SIGNS = 5


def with_other_powers(row: Nodes, ops: Ops) -> Nodes:
    """A copy for each bracket and power.

    In noise, 2/(2 - u) fits as well as 1/sqrt(1 - u) and is shorter, so the search keeps only it.
    Which of them has simple constants shows only when both are finished.
    """
    drafts = []
    open_nodes: list[tuple[int, int]] = []
    for at, (op, span, _) in enumerate(row[: row[0]["span"]].tolist()):
        open_nodes = [(parent, end) for parent, end in open_nodes if end > at]
        if is_sum(op, ops) and (not open_nodes or is_product(open_nodes[-1][0], ops)):
            for power in _POWERS:
                drafts.append(row.copy())
                combine(drafts[-1], at, ops.raised, ops.fixed, power)
        open_nodes.append((op, at + span))
    return np.array(drafts, row.dtype).reshape(-1, len(row))


def with_rounded_constant(row: Nodes, nodes: Integers, errors: Floats) -> Nodes:
    """A copy for each of the constants at `nodes` that could most easily be 0, 1 or a half."""
    values = row["value"][nodes]
    wholes = np.stack([np.zeros_like(values), np.sign(values), np.rint(2 * values) / 2])
    with np.errstate(all="ignore"):
        distance = np.nan_to_num(np.abs(wholes - values) / errors, nan=np.inf)
    distance[2, (wholes[2] == wholes[0]) | (wholes[2] == wholes[1])] = np.inf
    likely = np.argsort(distance, axis=None, kind="stable")[:_ROUNDINGS]
    kinds, which = np.unravel_index(
        likely[distance.flat[likely] < _FURTHEST_ROUNDING], wholes.shape
    )
    drafts = np.repeat(row[None], len(which), axis=0)
    drafts["value"][np.arange(len(which)), nodes[which]] = wholes[kinds, which]
    return drafts


def with_other_signs(row: Nodes, nodes: Integers) -> Nodes:
    """Copies with one constant dropped and another negated, as from sin(pi - 2*x) to sin(2*x)."""
    pairs = list(permutations(nodes.tolist(), 2)) if len(nodes) <= _MOST_SIGNS else []
    drafts = np.repeat(row[None], len(pairs), axis=0)
    for values, (dropped, negated) in zip(drafts["value"], pairs, strict=True):
        values[dropped] = np.isclose(values[dropped], -1)  # 1 for a factor of -1, else 0
        values[negated] *= -1
    return drafts
