"""Finding exponents by fitting them.

Each term is multiplied by every input to a power that starts at 0, and each bracket gets a free
exponent. One fit then settles which input belongs where, which mutation would need many lucky
steps for. The exponents are rounded one by one, each time letting the others make up for it.
"""

import math
from typing import NamedTuple

import numpy as np

from gp.engine.genome import Floats
from gp.engine.utils.streams import Stream, below, new_stream, restart, uniform
from gp.formulas.expression.editing import append_leaf, combine, find_parent_ops, is_product, is_sum
from gp.formulas.expression.ops import Ops
from gp.formulas.expression.workspace import Workspace
from gp.formulas.fitting.autodiff import KernelData, forward, magnitude
from gp.formulas.fitting.levenberg_marquardt import Tolerances, fit_parameters
from gp.formulas.fitting.normal_equations import invert
from gp.formulas.mutation import tuning
from gp.trees.nodes import NODE, Integers, Nodes, copy_subtree, replace_subtree
from primitives.compiler.jit import inner, int64, kernel

_GROWTH = 4 * tuning.MAX_EXPONENTS + 60  # the most nodes that exponents add


class Bases(NamedTuple):
    """The inputs that can be raised to a power."""

    inputs: Integers
    centres: Floats
    """By input, the geometric mean of its size."""


@inner
def _add_exponents(
    tree: Nodes, inputs: Integers, data: KernelData, workspace: Workspace, stream: Stream
) -> None:
    """Add free exponents, all 0."""
    ops, parents, count = workspace.ops, workspace.marks, min(len(data.target), tuning.SCALE_ROWS)
    forward(tree, data.op_table, workspace.tiles, int64(0), count)
    find_parent_ops(tree, parents)
    sites = 0
    for index in range(tree[0]["span"]):
        sites += not (is_sum(tree[index]["op"], ops) or is_product(parents[index], ops))
    places = tuning.MAX_EXPONENTS // len(inputs)
    for index in range(tree[0]["span"] - 1, -1, -1):
        op, in_product = tree[index]["op"], is_product(parents[index], ops)
        if in_product and tree[index]["span"] > 1 and not is_product(op, ops):
            if uniform(stream) < tuning.FREE_BRACKET and tree[0]["span"] + _GROWTH < len(tree):
                combine(tree, index, ops.stretched, ops.constant, 0.0)
                append_leaf(tree, index, ops.fixed, magnitude(workspace.tiles.values[index], count))
        elif not (in_product or is_sum(op, ops)):
            sites -= 1
            if below(stream, sites + 1) < places and uniform(stream) < (
                tuning.FREE_CONSTANT if op == ops.constant else tuning.FREE_TERM
            ):
                places -= 1 if len(inputs) > 2 else 2
                logarithm = combine(tree, index, ops.scaled, ops.constant, 0.0)
                for base in inputs:
                    term = combine(tree, logarithm, ops.add, ops.constant, 0.0)
                    combine(tree, term, ops.mul, ops.first_log + base, 0.0)


@inner
def _is_exponent(tree: Nodes, at: int, ops: Ops) -> bool:
    """Whether the constant at `at` is one that `_add_exponents` added."""
    if at + 1 >= tree[0]["span"]:
        return False
    return tree[at + 1]["op"] >= ops.first_log or tree[at + 1]["op"] == ops.fixed


@inner
def _round_exponents(tree: Nodes, budget: float, grid: float, workspace: Workspace) -> None:
    """Round those that cost least first, while the loss is expected to rise by under `budget`."""
    ops, equations = workspace.ops, workspace.equations
    count, nodes, covariance = equations.count, equations.nodes, equations.normal[1]
    invert(equations, tuning.EXPONENT_DAMPING, covariance)
    while True:
        chosen, least = -1, math.inf
        for index in range(count):
            value = tree[nodes[index]]["value"]
            if covariance[index, index] > 0 and _is_exponent(tree, nodes[index], ops):
                cost = (value - np.rint(value / grid) * grid) ** 2 / covariance[index, index]
                chosen, least = (index, cost) if cost < least else (chosen, least)
        if chosen < 0 or least > budget:
            return
        budget -= least
        value, pivot = tree[nodes[chosen]]["value"], covariance[chosen]
        rounded = np.rint(value / grid) * grid
        for index in range(count):
            share = pivot[index] / pivot[chosen]
            if index != chosen and share != 0:
                tree[nodes[index]]["value"] += share * (rounded - value)
                for other in range(count):
                    covariance[index, other] -= share * pivot[other]
                covariance[index, chosen] = 0.0
        tree[nodes[chosen]]["value"], pivot[chosen] = rounded, 0.0


@inner
def _write_as_powers(tree: Nodes, centres: Floats, ops: Ops, subtree: Nodes) -> bool:
    """Write the exponents as plain powers. False if one has run away."""
    for index in range(tree[0]["span"] - 1, -1, -1):
        op = tree[index]["op"]
        if op != ops.scaled and op != ops.stretched:
            continue
        logarithm = 0.0
        for at in range(
            index + 1 + copy_subtree(tree, index + 1, subtree, 0), index + tree[index]["span"]
        ):
            value = tree[at]["value"]
            if tree[at]["op"] != ops.constant or value == 0:
                continue
            if not _is_exponent(tree, at, ops):
                logarithm += value
            elif not abs(value) < tuning.LARGEST_EXPONENT:
                return False
            elif op == ops.stretched:
                combine(subtree, 0, ops.raised, ops.fixed, 1 + value)
                logarithm -= value * math.log(tree[at + 1]["value"])
            else:
                base = tree[at + 1]["op"] - ops.first_log
                combine(
                    subtree, combine(subtree, 0, ops.mul, base, 0.0), ops.raised, ops.fixed, value
                )
                logarithm -= value * math.log(centres[base])
        combine(subtree, 0, ops.mul, ops.constant, math.exp(logarithm))
        if tree[0]["span"] + subtree[0]["span"] - tree[index]["span"] > len(tree):
            return False
        replace_subtree(tree, index, subtree)
    return True


@kernel
def fit_exponents(
    genes: Nodes,
    rows: Integers,
    bases: Bases,
    data: KernelData,
    workspace: Workspace,
    tolerances: Tolerances,
    key: int,
) -> None:
    """`data` must hold the inputs' logarithms too."""
    stream, drafts = new_stream(), np.empty((2, genes.shape[1]), NODE)
    draft, inputs = drafts[0], np.empty(len(bases.inputs), np.int64)
    for row in rows:
        restart(stream, key, row)
        for index in range(len(inputs)):
            other = below(stream, index + 1)
            inputs[index], inputs[other] = inputs[other], bases.inputs[index]
        if copy_subtree(genes[row], 0, draft, 0) + _GROWTH > len(draft):
            continue
        _add_exponents(draft, inputs[: tuning.EXPONENT_INPUTS], data, workspace, stream)
        loss = fit_parameters(draft, data, workspace, tolerances, math.inf)
        if loss < math.inf:
            all_of_them = uniform(stream) < tuning.ROUND_ALL_EXPONENTS
            budget = math.inf if all_of_them else max(loss, tolerances.floor) * uniform(stream)
            _round_exponents(
                draft, budget, 1.0 if uniform(stream) < tuning.ROUND_TO_WHOLES else 0.5, workspace
            )
            if _write_as_powers(draft, bases.centres, workspace.ops, drafts[1]):
                copy_subtree(draft, 0, genes[row], 0)
