"""Fitting a formula's parameters by Levenberg-Marquardt, with variable projection.

The coefficients of the top-level terms are solved for exactly within each step.
"""

import math
from typing import NamedTuple

from gp.engine.genome import Floats
from gp.formulas.expression.editing import mark_linear
from gp.formulas.expression.workspace import Equations, Workspace
from gp.formulas.fitting import tuning
from gp.formulas.fitting.autodiff import TILE_ROWS, KernelData, differentiate, forward, tile_loss
from gp.formulas.fitting.normal_equations import (
    add_products,
    back_substitute,
    clear,
    factorise,
    project,
    set_scales,
)
from gp.formulas.fitting.parameters import find_parameters, hold_at_bounds, set_parameter
from gp.trees.nodes import Nodes
from primitives.compiler.jit import inner


class Tolerances(NamedTuple):
    steps: int
    tolerance: float
    """Stop when a step is expected to gain less than this share of the loss."""
    floor: float
    """Stop at a loss this small."""
    projects: bool = True
    """Whether to solve for the linear parameters. From a poor start, that can cancel two terms."""
    stride: float = math.inf
    """The most that a step may change a parameter, as a share of its size."""


@inner
def linearise(
    tree: Nodes, data: KernelData, workspace: Workspace, cutoff: float, normal: Floats
) -> float:
    """The loss, and the normal equations if there are parameters. Gives up on reaching `cutoff`."""
    count, tiles = workspace.equations.count, workspace.tiles
    while True:
        clear(normal, count + 1, count)
        loss, diagonal = 0.0, 0.0
        for start in range(0, len(data.target), TILE_ROWS):
            length = min(TILE_ROWS, len(data.target) - start)
            forward(tree, data.op_table, tiles, start, length)
            loss += tile_loss(data, tiles, start, length)
            if not loss < cutoff:
                return math.inf
            if count:
                add_products(
                    workspace, differentiate(tree, data, tiles, start, length), length, normal
                )
        for index in range(count):
            diagonal += normal[index, index]
        if tiles.has_gaps or not math.isnan(diagonal):
            return loss
        tiles.has_gaps = 1  # so that those rows are passed over


@inner
def _solve_step(equations: Equations, normal: Floats, damping: float) -> float:
    """Solve for a step of the parameters that have a scale. Returns its predicted gain."""
    factorise(equations, normal, damping)
    gain = project(equations, normal[equations.count], equations.count, equations.step)
    back_substitute(equations, equations.step)
    return gain


@inner
def _move(tree: Nodes, workspace: Workspace, share: float, stride: float) -> None:
    equations = workspace.equations
    for index in range(equations.count):
        value = tree[equations.nodes[index]]["value"]
        change, most = share * equations.step[index] * equations.scales[index], stride * abs(value)
        change = math.copysign(most, change) if abs(change) > most > 0 else change
        set_parameter(tree, index, value + change, workspace)


@inner
def _trial_loss(tree: Nodes, data: KernelData, workspace: Workspace, cutoff: float) -> float:
    """The loss at the present parameters, or after solving for the linear ones if that pays.

    Without that, a step along a curved valley would leave it and be refused.
    """
    equations, unsolved = workspace.equations, math.inf
    trial = equations.normal[1]
    for turn in range(3):  # as it is, solved, and as it was if solving did harm
        loss = linearise(
            tree, data, workspace, cutoff * tuning.WORST_TRIAL if turn == 0 else cutoff, trial
        )
        if turn == 0 and loss < math.inf:
            set_scales(equations, trial)
            for index in range(equations.count):
                equations.scales[index] *= workspace.marks[equations.nodes[index]]
            gain, unsolved = _solve_step(equations, trial, tuning.MIN_DAMPING), loss
            if not (gain > tuning.LINEAR_GAIN * loss and loss - gain < cutoff):
                break
            _move(tree, workspace, 1.0, math.inf)
        elif turn == 1 and unsolved < min(loss, cutoff):
            _move(tree, workspace, -1.0, math.inf)  # the solve is exact only for squared error
        else:
            break
    return loss


@inner
def fit_parameters(
    tree: Nodes, data: KernelData, workspace: Workspace, tolerances: Tolerances, cutoff: float
) -> float:
    """Improve the parameters in place. Returns the loss, which is infinite for a failure.

    The fit gives up if it is not heading for a loss below `cutoff`. `workspace.equations` ends up
    describing the result.
    """
    mark_linear(tree, workspace.ops, workspace.marks, tolerances.steps > 0 and tolerances.projects)
    find_parameters(tree, workspace)
    equations = workspace.equations
    count, nodes, before = equations.count, equations.nodes, equations.before
    accepted, trial = equations.normal[0], equations.normal[1]
    loss, damping = math.inf, tuning.FIRST_DAMPING
    for attempt in range(tolerances.steps + 1):
        for index in range(count):
            before[index] = tree[nodes[index]]["value"]
        if attempt:
            set_scales(equations, accepted)
            hold_at_bounds(tree, accepted[count], workspace)
            gain = _solve_step(equations, accepted, damping)
            if loss - tuning.OPTIMISM * gain > cutoff:
                break
            if not gain > tolerances.tolerance * loss:
                if not tuning.VALLEY_DAMPING < damping <= tuning.FIRST_DAMPING:
                    break
                damping *= tuning.DAMPING_IN_A_VALLEY
                continue
            _move(tree, workspace, 1.0, tolerances.stride)
        tried = _trial_loss(tree, data, workspace, loss)
        if tried < loss:
            loss, damping = tried, max(damping * tuning.DAMPING_AFTER_SUCCESS, tuning.MIN_DAMPING)
            for index in range(count + 1):
                for other in range(count):
                    accepted[index, other] = trial[index, other]
        else:
            damping = max(damping * tuning.DAMPING_AFTER_FAILURE, tuning.MIN_DAMPING_AFTER_FAILURE)
            for index in range(count):
                set_parameter(tree, index, before[index], workspace)
        if not tolerances.floor < loss < math.inf:
            break
    return loss
