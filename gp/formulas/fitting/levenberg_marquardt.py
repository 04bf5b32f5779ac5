"""Fitting a formula's constants by Levenberg-Marquardt."""

import math
from typing import NamedTuple

from gp.engine.genome import Floats
from gp.formulas.expression.editing import mark_linear
from gp.formulas.expression.workspace import Equations, Workspace
from gp.formulas.fitting.autodiff import TILE_ROWS, KernelData, differentiate, forward, tile_loss
from gp.formulas.fitting.normal_equations import (
    add_products,
    back_substitute,
    clear,
    factorise,
    find_constants,
    project,
    set_scales,
)
from gp.trees.nodes import Nodes
from primitives.compiler.jit import inner

_LEAST_DAMPING = 1e-13
_FIRST_DAMPING = 1e-4
_DETOUR = 1e3  # how many times worse a trial may be before its linear constants are solved for
_OPTIMISM = 2.0  # later steps may gain more than the next one promises


class Tolerances(NamedTuple):
    steps: int
    tolerance: float
    """Stop when a step is expected to gain less than this share of the loss."""
    floor: float
    """A loss that is as good as none."""


@inner
def _linearise(
    tree: Nodes, rows: KernelData, workspace: Workspace, bar: float, normal: Floats
) -> float:
    """The loss, and the normal equations if there are constants. Gives up on reaching `bar`."""
    count, loss = workspace.equations.count, 0.0
    clear(normal, count + 1, count)
    for start in range(0, len(rows.target), TILE_ROWS):
        length = min(TILE_ROWS, len(rows.target) - start)
        forward(tree, rows.op_table, workspace.tiles, start, length)
        loss += tile_loss(rows, workspace.tiles, start, length)
        if not loss < bar:
            return math.inf
        if count:
            add_products(
                workspace, differentiate(tree, rows, workspace.tiles, start, length), length, normal
            )
    return loss


@inner
def _plan_step(equations: Equations, normal: Floats, damping: float) -> float:
    """Work out a step of the constants that have a scale. Returns what it should gain."""
    factorise(equations, normal, damping)
    gain = project(equations, normal[equations.count], equations.count, equations.step)
    back_substitute(equations, equations.step)
    return gain


@inner
def _move(tree: Nodes, equations: Equations, share: float) -> None:
    for index in range(equations.count):
        node = tree[equations.nodes[index]]
        node["value"] += share * equations.step[index] * equations.scales[index]


@inner
def _try(tree: Nodes, rows: KernelData, workspace: Workspace, bar: float) -> float:
    """The loss at the present constants, or after solving for the linear ones if that pays.

    Without that, a step along a curved valley would leave it and be refused.
    """
    equations, unsolved = workspace.equations, math.inf
    trial = equations.normal[1]
    for turn in range(3):  # as it is, solved, and as it was if solving did harm
        loss = _linearise(tree, rows, workspace, bar * _DETOUR if turn == 0 else bar, trial)
        if turn == 0 and loss < math.inf:
            set_scales(equations, trial)
            for index in range(equations.count):
                equations.scales[index] *= workspace.marks[equations.nodes[index]]
            gain, unsolved = _plan_step(equations, trial, _LEAST_DAMPING), loss
            if not (gain > 0.1 * loss and loss - gain < bar):
                break
            _move(tree, equations, 1.0)
        elif turn == 1 and unsolved < min(loss, bar):  # the solve is exact only for squared error
            _move(tree, equations, -1.0)
        else:
            break
    return loss


@inner
def fit_constants(
    tree: Nodes, rows: KernelData, workspace: Workspace, tolerances: Tolerances, bar: float
) -> float:
    """Improve the constants in place and return the loss, which is infinite for a failed formula.

    The fit gives up if it is not heading for a loss below `bar`. `workspace.equations` ends up
    describing the result.
    """
    mark_linear(tree, workspace.ops, workspace.marks, tolerances.steps > 0)
    find_constants(tree, workspace)
    equations = workspace.equations
    count, nodes, before = equations.count, equations.nodes, equations.before
    accepted, trial = equations.normal[0], equations.normal[1]
    loss, damping = math.inf, _FIRST_DAMPING
    for attempt in range(tolerances.steps + 1):
        for index in range(count):
            before[index] = tree[nodes[index]]["value"]
        if attempt:
            set_scales(equations, accepted)
            gain = _plan_step(equations, accepted, damping)
            if loss - _OPTIMISM * gain > bar:
                break
            if not gain > tolerances.tolerance * loss:
                if not 1e-10 < damping <= _FIRST_DAMPING:
                    break
                damping *= 1e-3  # a long valley may still lead far
                continue
            _move(tree, equations, 1.0)
        tried = _try(tree, rows, workspace, loss)
        if tried < loss:
            loss, damping = tried, max(damping * 0.1, _LEAST_DAMPING)
            for index in range(count + 1):
                for other in range(count):
                    accepted[index, other] = trial[index, other]
        else:
            damping = max(damping * 30, 1e-7)
            for index in range(count):
                tree[nodes[index]]["value"] = before[index]
        if not tolerances.floor < loss < math.inf:
            break
    return loss
