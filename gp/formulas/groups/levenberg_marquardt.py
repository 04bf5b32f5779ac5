"""Levenberg-Marquardt for constants of which some are shared and some differ among the groups.

Each group's own constants are eliminated from its normal equations (the Schur complement), so a
step's time grows linearly with the number of groups.
"""

import math
from typing import NamedTuple

from gp.engine.genome import Floats
from gp.formulas.constraints import Mask
from gp.formulas.expression.ops import OpTable, is_parameter
from gp.formulas.expression.workspace import Workspace
from gp.formulas.fitting import tuning as fitting
from gp.formulas.fitting.autodiff import KernelData
from gp.formulas.fitting.levenberg_marquardt import Tolerances, linearise
from gp.formulas.fitting.parameters import set_parameter
from gp.formulas.groups import tuning
from gp.trees.nodes import Integers, Nodes
from primitives.compiler.jit import inner


class GroupFit(NamedTuple):
    """One formula's fit. Its tree is scratch memory."""

    tree: Nodes
    data: KernelData
    """Sorted by group."""
    starts: Integers
    """Where each group's rows begin, and where the last one's end."""
    op_table: OpTable
    """Scratch memory for one group's columns."""
    differs: Mask
    """By parameter."""
    values: Floats
    """By group and parameter: accepted, and on trial."""
    normal: Floats
    """By group: accepted, on trial, and eliminated. The last row is the gradient, then the loss."""
    shared: Floats
    """The sum of the eliminated equations, and below it the sum of the diagonals."""


@inner
def point_at(op_table: OpTable, data: KernelData, start: int, workspace: Workspace) -> None:
    """Let a copy of the data's op table read the inputs from this row on."""
    for op in range(workspace.ops.constant):
        op_table[op].column = data.op_table[op].column + 8 * start


@inner
def _try_group(fit: GroupFit, group: int, workspace: Workspace) -> float:
    data, count = fit.data, len(fit.differs)
    start, end = fit.starts[group], fit.starts[group + 1]
    for index in range(count):
        set_parameter(fit.tree, index, fit.values[1, group, index], workspace)
        fit.values[1, group, index] = fit.tree[workspace.equations.nodes[index]]["value"]
    point_at(fit.op_table, data, start, workspace)
    rows = KernelData(fit.op_table, data.target[start:end], data.root_weights[start:end], data.loss)
    lower, normal = workspace.equations.normal[1], fit.normal[1, group]
    loss = linearise(fit.tree, rows, workspace, math.inf, lower)
    for index in range(count + 1):
        for other in range(index + 1):
            normal[index, other] = normal[other, index] = lower[index, other]
    normal[count, count] = loss
    return loss


@inner
def _try(fit: GroupFit, workspace: Workspace, is_first: bool) -> float:
    """The loss at the values on trial. One group that overshoots need not hold up the others."""
    count, total = len(fit.differs), 0.0
    for group in range(len(fit.starts) - 1):
        loss = _try_group(fit, group, workspace)
        for _ in range(0 if is_first else tuning.HALVINGS):
            if loss <= 2 * fit.normal[0, group, count, count]:
                break
            for index in range(count):
                step = fit.values[1, group, index] - fit.values[0, group, index]
                fit.values[1, group, index] -= 0.5 * step * fit.differs[index]
            loss = _try_group(fit, group, workspace)
        total += loss
    return total


@inner
def _eliminate(
    fit: GroupFit, normal: Floats, index: int, value: float, damping: float, workspace: Workspace
) -> None:
    """A Gauss-Jordan step. A parameter that presses on its bound, or is idle, stays still."""
    count, op = len(fit.differs), fit.tree[workspace.equations.nodes[index]]["op"]
    pivot = normal[index, index] + damping
    is_free = 1e-300 < pivot < 1e300
    if is_parameter(op, workspace.ops):
        named = op - workspace.ops.first_parameter
        is_free &= value != workspace.bounds[named, int(normal[index, count] > 0)]
    for column in range(count + 1):
        normal[index, column] = normal[index, column] / pivot if is_free else 0.0
    for row in range(count + 1):
        factor = normal[row, index]
        for column in range(count + 1 if row != index and is_free else 0):
            normal[row, column] -= factor * normal[index, column]


@inner
def solve(fit: GroupFit, damping: float, workspace: Workspace) -> float:
    """Put a step from the accepted values on trial. Returns the loss that it promises."""
    count, groups, shared = len(fit.differs), len(fit.starts) - 1, fit.shared
    for row in range(count + 2):
        for column in range(count + 1):
            shared[row, column] = 0.0
    for group in range(groups):
        for index in range(count):
            shared[count + 1, index] += fit.normal[0, group, index, index]
    for group in range(groups):
        accepted, normal = fit.normal[0, group], fit.normal[2, group]
        for row in range(count + 1):
            for column in range(count + 1):
                normal[row, column] = accepted[row, column]
        for index in range(count):
            if fit.differs[index]:
                usual = tuning.BORROWED_DAMPING * shared[count + 1, index] / groups
                extra = damping * (accepted[index, index] + usual)
                _eliminate(fit, normal, index, fit.values[0, group, index], extra, workspace)
        for row in range(count + 1):
            for column in range(count + 1):
                shared[row, column] += normal[row, column]
    for index in range(count):
        if not fit.differs[index]:
            extra = damping * shared[count + 1, index]
            _eliminate(fit, shared, index, fit.values[0, 0, index], extra, workspace)
    for group in range(groups):
        normal = fit.normal[2, group]
        for index in range(count):
            step = normal[index, count] if fit.differs[index] else shared[index, count]
            for other in range(count if fit.differs[index] else 0):
                step -= 0.0 if fit.differs[other] else normal[index, other] * shared[other, count]
            fit.values[1, group, index] = fit.values[0, group, index] + step
    return shared[count, count]


@inner
def minimise(fit: GroupFit, workspace: Workspace, tolerances: Tolerances) -> float:
    """Start from the values on trial, and leave the best as the accepted ones. Returns its loss."""
    count, loss, damping = len(fit.differs), math.inf, fitting.FIRST_DAMPING
    for attempt in range(tolerances.steps + 1):
        if attempt and not loss - solve(fit, damping, workspace) > tolerances.tolerance * loss:
            if not fitting.VALLEY_DAMPING < damping <= fitting.FIRST_DAMPING:
                break
            damping *= fitting.DAMPING_IN_A_VALLEY
            continue
        tried = _try(fit, workspace, attempt == 0)
        if tried < loss:
            loss, damping = tried, max(damping * fitting.DAMPING_AFTER_SUCCESS, fitting.MIN_DAMPING)
            for group in range(len(fit.starts) - 1):
                for row in range(count + 1):
                    for column in range(count + 1):
                        fit.normal[0, group, row, column] = fit.normal[1, group, row, column]
                for index in range(count):
                    fit.values[0, group, index] = fit.values[1, group, index]
        else:
            damping *= fitting.DAMPING_AFTER_FAILURE
            damping = max(damping, fitting.MIN_DAMPING_AFTER_FAILURE)
        if not tolerances.floor < loss < math.inf:
            break
    return loss
