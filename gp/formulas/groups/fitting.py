"""Which of a formula's constants differ among the groups, by stepwise selection."""

import math
from typing import NamedTuple

import numpy as np

from gp.engine.genome import Floats, Genes, Indices
from gp.formulas.constraints import Mask
from gp.formulas.dataset import Dataset
from gp.formulas.expression.genome import Formulas
from gp.formulas.expression.ops import OpTable
from gp.formulas.expression.workspace import Workspace
from gp.formulas.fitting.autodiff import KernelData
from gp.formulas.fitting.levenberg_marquardt import Tolerances, linearise
from gp.formulas.fitting.parameters import find_parameters, set_parameter
from gp.formulas.fitting.tuning import CONVERGED, FIRST_DAMPING, OPTIMISM, SEARCH_STEPS
from gp.formulas.groups import tuning
from gp.formulas.groups.levenberg_marquardt import GroupFit, minimise, point_at, solve
from gp.formulas.selection.leave_one_out import optimism
from gp.trees.nodes import Integers, Nodes
from primitives.compiler.jit import inner, int64, kernel

_NEVER, _MAYBE, _ALWAYS = range(3)


class GroupValues(NamedTuple):
    nodes: Indices
    """Where each constant that differs first stands."""
    values: Floats
    """A row for each of those, and a column for each group."""


class Groups:
    """Fits formulas to the groups of a `Dataset`, each starting from the values in its nodes."""

    def __init__(self, formulas: Formulas, data: Dataset) -> None:
        assert data.groups is not None
        self._formulas, self._sorted = formulas, data[np.argsort(data.groups, kind="stable")]
        sizes = np.bincount(data.groups)
        self._present = np.flatnonzero(sizes)
        self._starts = np.append(0, sizes[self._present].cumsum())
        self._data, ops = formulas.kernel_data(self._sorted), formulas.ops
        wishes = [each.per_group for each in formulas.structure.parameters]
        modes = {True: _ALWAYS, False: _NEVER, None: _NEVER if True in wishes else _MAYBE}
        self._modes = np.full(ops.fixed, _MAYBE)
        self._modes[ops.first_parameter :] = [modes[each] for each in wishes]

    def losses(
        self, genes: Genes, pooled: Floats, tolerances: Tolerances, cutoffs: Floats
    ) -> tuple[Floats, Genes]:
        """From the plain and the leave-one-out losses with all constants shared, the true ones.

        With them come two copies of the formulas, with the constants of two extreme groups.
        """
        extremes = np.stack((genes, genes))
        job = self._data, self._starts, self._modes, self._formulas.workspace, tolerances, cutoffs
        return self._formulas.evaluator.run(_losses, extremes, pooled, *job), extremes

    def fitted(
        self, row: Genes, tolerances: Tolerances, count: int
    ) -> tuple[Genes, GroupValues, bool]:
        """The nodes get the medians, as do any of the `count` groups that have no rows.

        With them comes whether the fit converged.
        """
        formulas, row = self._formulas, row.copy()
        job = self._data, self._starts, self._modes, formulas.workspace, tolerances, math.inf
        _, differs, values, gain = formulas.evaluator.run(_select, row.copy(), *job)
        nodes, medians = formulas.varying(row), np.median(values, axis=0)
        for node, median in zip(nodes, medians, strict=True):
            row["value"][formulas.sharing(row, node)] = median
        by_group = np.repeat(medians[:, None], count, axis=1)
        by_group[:, self._present] = values.T
        return (
            row,
            GroupValues(nodes[differs], by_group[differs]),
            gain * len(self._sorted) < CONVERGED,
        )


@inner
def _price(differing: int, starts: Integers) -> float:
    """A factor on the loss: generalised cross-validation, and the nats of the choice itself."""
    groups, rows = len(starts) - 1, starts[len(starts) - 1]
    freedom = max(1 - differing * (groups - 1) / rows, tuning.MIN_FREEDOM)
    return math.exp(differing * (math.log(rows) + 2 * tuning.DIFFERING_NATS) / rows) / freedom**2


@kernel
def _select(
    tree: Nodes,
    data: KernelData,
    starts: Integers,
    modes: Integers,
    workspace: Workspace,
    tolerances: Tolerances,
    cutoff: float,
) -> tuple[float, Mask, Floats, float]:
    """The loss, which parameters differ, each group's values, and the share that is left to gain.

    They are freed one by one while that pays. In a thorough fit each is then tried as shared again.
    """
    find_parameters(tree, workspace)
    count, groups = workspace.equations.count, len(starts) - 1
    best, differs, wishes = np.empty((groups, count)), np.empty(count, np.bool_), np.empty(count)
    for index in range(count):
        node = tree[workspace.equations.nodes[index]]
        wishes[index], differs[index] = modes[node["op"]], modes[node["op"]] == _ALWAYS
        best[:, index] = node["value"]
    values, normal = np.empty((2, groups, count)), np.empty((3, groups, count + 1, count + 1))
    shared = np.empty((count + 2, count + 1))
    fit = GroupFit(tree, data, starts, data.op_table.copy(), differs, values, normal, shared)
    loss, least, gain = math.inf, math.inf, math.inf
    changed, dropped = int64(-1), int64(-1)
    for _ in range(2 * count + 1):
        for index in range(count):
            usual, is_shared = best[:, index].sum() / groups, not differs[index]
            for group in range(groups):
                values[1, group, index] = (
                    usual if is_shared and index == changed else best[group, index]
                )
        tried, to_free = minimise(fit, workspace, tolerances), int64(-1)
        priced = max(tried, tolerances.floor) * _price(differs.sum(), starts)
        if priced < least:
            loss, least = tried, priced
            for group in range(groups):
                for index in range(count):
                    best[group, index] = values[0, group, index]
            gain = (
                1 - solve(fit, FIRST_DAMPING, workspace) / loss if loss > tolerances.floor else 0.0
            )
            to_free = _to_free(fit, wishes, loss, cutoff, workspace) if dropped < 0 else to_free
        elif changed >= 0:
            differs[changed] = not differs[changed]
        changed = to_free
        for index in range(dropped + 1, count if tolerances.steps > SEARCH_STEPS else 0):
            if changed < 0 and differs[index] and wishes[index] == _MAYBE:
                changed = dropped = index
        if changed < 0:
            break
        differs[changed] = not differs[changed]
    return loss, differs, best, gain


@inner
def _to_free(
    fit: GroupFit, wishes: Floats, loss: float, cutoff: float, workspace: Workspace
) -> int:
    """The parameter that is expected to gain most by differing; -1 if none would gain enough."""
    differs, differing, best = fit.differs, 0, -1
    for index in range(len(differs)):
        differing += differs[index]
    least = (
        loss * (_price(differing, fit.starts) / _price(differing + 1, fit.starts)) ** tuning.PROMISE
    )
    for index in range(len(differs)):
        if wishes[index] == _MAYBE and not differs[index]:
            differs[index] = True
            expected = solve(fit, FIRST_DAMPING, workspace)
            differs[index] = False
            best, least = (index, expected) if expected < least else (best, least)
    # Each further one would gain less than this.
    is_hopeless = loss - OPTIMISM * (len(differs) - differing) * (loss - least) > cutoff
    return -1 if is_hopeless else best


@kernel
def _losses(
    extremes: Nodes,
    pooled: Floats,
    data: KernelData,
    starts: Integers,
    modes: Integers,
    workspace: Workspace,
    tolerances: Tolerances,
    cutoffs: Floats,
) -> Floats:
    genes = extremes[0]
    losses = np.full((2, len(genes)), math.nan)
    for row in range(len(genes)):
        if pooled[0, row] < math.inf:
            cutoff = cutoffs[genes[row, 0]["span"]]
            job = data, starts, modes, workspace, tolerances, cutoff
            tree = genes[row].copy()
            loss, differs, values, _ = _select(tree, *job)
            if loss < cutoff:
                # To fit a constant for each group, a form pays for the digits that they differ in.
                rows, extra = len(data.target), differs.sum() * (len(starts) - 2)
                ratio = (pooled[0, row] / max(loss, tolerances.floor) - 1) * (
                    rows / max(extra, 1) - 1
                )
                precision = max(ratio, 1.0) ** (tuning.PRECISION_PRICE * extra / rows)
                own = _optimism(
                    tree, data, data.op_table.copy(), starts, differs, values, workspace, loss
                )
                shared = pooled[1, row] / pooled[0, row] if pooled[0, row] > 0 else 1.0
                priced = math.sqrt((loss + own) * loss * _price(differs.sum(), starts))
                losses[0, row], losses[1, row] = loss, priced * shared * precision
                _set_extremes(extremes[:, row], differs, values, workspace)
    return losses


@inner
def _set_extremes(trees: Nodes, differs: Mask, values: Floats, workspace: Workspace) -> None:
    """Give the two trees the groups with the least and the greatest of the last that differs."""
    find_parameters(trees[0], workspace)
    last = 0
    for index in range(len(differs)):
        last = index if differs[index] else last
    for side in range(2 if len(differs) else 0):
        extreme = 0
        for group in range(len(values)):
            extreme = group if (values[group, last] > values[extreme, last]) == side else extreme
        for index in range(len(differs)):
            set_parameter(trees[side], index, values[extreme, index], workspace)


@inner
def _optimism(
    tree: Nodes,
    data: KernelData,
    op_table: OpTable,
    starts: Integers,
    differs: Mask,
    values: Floats,
    workspace: Workspace,
    loss: float,
) -> float:
    """What leaving out each row adds to the loss, through the constants of its own group."""
    equations, total = workspace.equations, 0.0
    for group in range(len(values)):
        find_parameters(tree, workspace)
        equations.count = 0
        for index in range(len(differs)):
            set_parameter(tree, index, values[group, index], workspace)
            equations.nodes[equations.count] = equations.nodes[index]
            equations.count += differs[index]
        start, end = starts[group], starts[group + 1]
        point_at(op_table, data, start, workspace)
        rows = KernelData(op_table, data.target[start:end], data.root_weights[start:end], data.loss)
        linearise(tree, rows, workspace, math.inf, equations.normal[0])
        total += optimism(tree, rows, workspace, loss)
    return total
