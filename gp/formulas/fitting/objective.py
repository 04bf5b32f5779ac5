"""The search's fitness: the loss that a formula has once it is simplified and fitted."""

import math
from collections.abc import Sequence
from functools import reduce
from typing import cast

import numpy as np

from gp.engine.evaluation.fitness import Compiled
from gp.engine.genome import Floats, Genes
from gp.engine.population import Population
from gp.formulas.constraints import Mask
from gp.formulas.dataset import Dataset
from gp.formulas.expression.fingerprints import fingerprints
from gp.formulas.expression.genome import Formulas
from gp.formulas.expression.ops import Ops, is_number
from gp.formulas.expression.workspace import MAX_CONSTANTS, Workspace
from gp.formulas.fitting import tuning
from gp.formulas.fitting.autodiff import KernelData
from gp.formulas.fitting.levenberg_marquardt import Tolerances, fit_parameters
from gp.formulas.fitting.normal_equations import jacobian_of
from gp.formulas.groups.fitting import Groups
from gp.formulas.selection.description_length import criterion_for
from gp.formulas.selection.intervals import is_bounded
from gp.formulas.selection.leave_one_out import optimism
from gp.formulas.selection.stability import Probes, Stability
from gp.trees.nodes import Integers, Nodes
from primitives.compiler.jit import inner, kernel

_NO_STEPS = Tolerances(0, 0.0, 0.0)


class Objective(Compiled):
    """Fits the formulas' parameters in place, so that children inherit them.

    Attributes:
        data: The rows that it fits.
        probes: Made-up rows between and around those, for constraints to try a formula on.
            Without them, no constraint penalises.
        criterion: The terms of the description length on this data.
    """

    __name__ = "fitted_loss"
    rewrites = True

    def __init__(
        self,
        formulas: Formulas,
        data: Dataset,
        probes: Probes | None = None,
        max_size: int | None = None,
    ) -> None:
        self.formulas, self.data, self.probes = formulas, data, cast(Probes, probes)
        self.kernel_data = formulas.kernel_data(data)
        self.criterion = criterion_for(data, formulas)
        self.tolerances = Tolerances(
            tuning.SEARCH_STEPS,
            tuning.SEARCH_TOLERANCE / len(data),
            self.criterion.floor / tuning.FLOOR_MARGIN,
        )
        self.thread_safe = formulas.threads(None) > 1
        self._constraints = (Stability(), *formulas.options.constraints) if probes else ()
        self.groups = None if data.groups is None else Groups(formulas, data)
        self.leader: Genes | None = None
        """The best formula of the episode that it serves."""
        self._placeholder = formulas.placeholder()
        self._known, self._latest = set[int](), list[list[int]]()
        self._cutoffs = np.full((max_size or formulas.max_size) + 1, math.inf)

    def end_generation(self, population: Population, is_full: bool) -> None:
        """Refuse the formulas fitted so far and, if the population is full, any too poor for it.

        Threads see this only now, so that their order changes no result.
        """
        self._known.update(*self._latest)
        self._latest.clear()
        if not is_full:
            return
        sizes, self.leader = population.genes["span"][:, 0], population.genes[0].copy()
        worst = np.zeros(self.formulas.max_size + 1)
        np.fmax.at(worst, sizes, population.costs[:, 0])
        worst[sizes.max() :] = worst[sizes.max()]
        cutoffs = np.maximum.accumulate(worst[::-1])[::-1] + 2 * self.criterion.floor
        self._cutoffs = cutoffs[: len(self._cutoffs)]

    def score(self, genes: Genes) -> Floats:
        keys = fingerprints(self.formulas.simplified(genes, scaled=True), self.formulas.workspace)
        self._latest.append(keys := keys.tolist())
        is_new = np.array([key not in self._known for key in keys], np.bool_)
        return self.fit(genes, self.tolerances, is_new)[1]

    def losses(self, genes: Genes) -> Floats:
        """The plain losses of formulas as they stand, but for any constants of groups."""
        return self._fitted(genes.copy(), _NO_STEPS)[0][0]

    def plain_fit(self, genes: Genes, tolerances: Tolerances) -> Floats:
        """The losses after a fit with no constraint's penalty, and the same constants for all."""
        return self._pooled(genes, tolerances, self._cutoffs)[0]

    def linearise(self, row: Genes) -> bool:
        """Leave the formula's normal equations in the workspace, unless it fails."""
        return not np.isnan(self.plain_fit(row[None].copy(), _NO_STEPS)[0])

    def fit(
        self, genes: Genes, tolerances: Tolerances, wanted: Mask | bool = True
    ) -> tuple[Floats, Floats]:
        """The formulas' plain losses, and their leave-one-out losses with all penalties.

        Both are NaN for a formula that fails, is barred by its form or is not `wanted`.
        """
        (plain, penalised), variants = self._fitted(genes, tolerances, wanted)
        for constraint in self._constraints:
            raised = [constraint.penalised(each, penalised, self) for each in variants]
            penalised = np.asarray(reduce(np.maximum, raised), np.float64)
        return plain, penalised

    def jacobian(self, row: Genes) -> tuple[Integers, Floats]:
        """Where each parameter that varies first stands, and its weighted derivatives by row."""
        formulas, equations = self.formulas, self.formulas.workspace.equations
        jacobian = formulas.evaluator.run(jacobian_of, row, self.kernel_data, formulas.workspace)
        return equations.nodes[: equations.count].copy(), jacobian

    def is_bounded(self, row: Genes) -> bool:
        """Whether the formula is sure to be finite within the inputs' ranges."""
        formulas, probes = self.formulas, self.probes
        job = row, probes.box, probes.op_table, formulas.workspace, np.empty((len(row), 2))
        return formulas.evaluator.run(is_bounded, *job)

    def _fitted(
        self, genes: Genes, tolerances: Tolerances, wanted: Mask | bool = True
    ) -> tuple[Floats, Sequence[Genes]]:
        """Both losses, and the formulas with each set of constants that constraints should see."""
        if self.groups is None:
            return self._pooled(genes, tolerances, self._cutoffs, wanted), [genes]
        # The nodes keep the constants that suit all groups, and each group's start from those.
        pooled = self._pooled(genes, tolerances, np.full_like(self._cutoffs, math.inf), wanted)
        tolerances = tolerances if tolerances.steps else self.tolerances
        losses, extremes = self.groups.losses(genes, pooled, tolerances, self._cutoffs)
        return losses, [genes, *extremes]

    def _pooled(
        self, genes: Genes, tolerances: Tolerances, cutoffs: Floats, wanted: Mask | bool = True
    ) -> Floats:
        formulas, admitted = self.formulas, self.formulas.admits(genes) & wanted
        job = self.kernel_data, formulas.workspace, tolerances, cutoffs, self.criterion.floor
        return formulas.evaluator.run(_fit_rows, genes, admitted, self._placeholder, *job)


@inner
def _is_finished(tree: Nodes, ops: Ops) -> bool:
    """Whether it holds only the set's functions, and finite numbers that can all be fitted."""
    numbers = 0
    for index in range(tree[0]["span"]):
        numbers += is_number(tree[index]["op"], ops)
        if tree[index]["op"] > ops.fixed or not abs(tree[index]["value"]) < math.inf:
            return False
    return numbers <= MAX_CONSTANTS


@kernel
def _fit_rows(
    genes: Nodes,
    admitted: Mask,
    placeholder: Nodes,
    data: KernelData,
    workspace: Workspace,
    tolerances: Tolerances,
    cutoffs: Floats,
    floor: float,
) -> Floats:
    """Two rows: the losses, and the leave-one-out losses. Sizes past `cutoffs` are barred."""
    losses = np.empty((2, len(genes)))
    for row in range(len(genes)):
        tree, plain, left_out = genes[row], math.nan, math.nan
        if admitted[row] and tree[0]["span"] < len(cutoffs) and _is_finished(tree, workspace.ops):
            cutoff = cutoffs[tree[0]["span"]]
            loss = fit_parameters(tree, data, workspace, tolerances, cutoff)
            if loss < cutoff:
                plain = left_out = loss
            if floor < loss < cutoff:
                left_out += optimism(tree, data, workspace, loss)
        else:
            for index in range(len(tree)):
                tree[index] = placeholder[0, index]
        losses[0, row], losses[1, row] = plain, left_out
    return losses
