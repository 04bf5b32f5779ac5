"""The search's fitness: the loss that a formula has once it is simplified and fitted."""

import math
from typing import NamedTuple

import numpy as np

from gp.engine.evaluation.fitness import Compiled
from gp.engine.genome import Floats, Genes
from gp.engine.population import Population
from gp.formulas.constraints import Limits, is_allowed
from gp.formulas.dataset import Dataset
from gp.formulas.expression.genome import Formulas
from gp.formulas.expression.workspace import Workspace
from gp.formulas.fitting.autodiff import KernelData
from gp.formulas.fitting.levenberg_marquardt import Tolerances, fit_constants
from gp.formulas.selection.description_length import Criterion, criterion_for
from gp.formulas.selection.leave_one_out import optimism
from gp.formulas.selection.stability import Probes, with_risk
from gp.trees.nodes import Nodes, put
from primitives.compiler.jit import kernel

_SEARCH_STEPS = 8


class _Standard(NamedTuple):
    """What a formula is held to."""

    limits: Limits
    bars: Floats
    """By size, the loss at which to give up."""
    probes: Probes
    criterion: Criterion


class Objective(Compiled):
    """Fits the formulas' constants in place, so children inherit them."""

    __name__ = "fitted_loss"
    rewrites = True

    def __init__(
        self, formulas: Formulas, data: Dataset, probes: Probes, max_size: int | None = None
    ) -> None:
        self.formulas, self.data, self._probes = formulas, data, probes
        self.rows = formulas.rows_of(data)
        self.criterion = criterion_for(data, formulas.loss, formulas.node_nats)
        self.tolerances = Tolerances(_SEARCH_STEPS, 0.3 / len(data), self.criterion.floor / 16)
        self.limits = formulas.limits._replace(max_size=max_size or formulas.max_size)
        self.thread_safe = formulas.threads(None) > 1
        self._bars = np.full(formulas.max_size + 1, math.inf)

    def expect(self, population: Population) -> None:
        """From now on, give up on a formula that is worse than all these of its size or more."""
        sizes = population.genes["span"][:, 0]
        worst = np.zeros(len(self._bars))
        np.fmax.at(worst, sizes, population.costs[:, 0])
        worst[sizes.max() :] = worst[sizes.max()]
        self._bars = np.maximum.accumulate(worst[::-1])[::-1] + 2 * self.criterion.floor

    def score(self, genes: Genes) -> Floats:
        return self.fit(self.formulas.simplified(genes, scaled=True), self.tolerances)[:, 1]

    def losses(self, genes: Genes) -> Floats:
        """The plain losses of formulas as they stand."""
        return self.fit(genes.copy(), Tolerances(0, 0.0, 0.0))[:, 0]

    def fit(self, genes: Genes, tolerances: Tolerances) -> Floats:
        """Each formula's loss, plain and with its risk. NaN for one that fails or is barred."""
        standard = _Standard(self.limits, self._bars, self._probes, self.criterion)
        formulas = self.formulas
        return formulas.machine.run(
            _fit_rows, genes, self.rows, formulas.workspace, tolerances, standard
        )


@kernel
def _fit_rows(
    genes: Nodes,
    rows: KernelData,
    workspace: Workspace,
    tolerances: Tolerances,
    standard: _Standard,
) -> Floats:
    losses = np.empty((len(genes), 2))
    for row in range(len(genes)):
        tree, plain, risky = genes[row], math.nan, math.nan
        if is_allowed(tree, standard.limits, workspace.ops):
            bar = standard.bars[tree[0]["span"]]
            loss = fit_constants(tree, rows, workspace, tolerances, bar)
            if loss < bar:
                plain = risky = loss
            if standard.criterion.floor < loss < bar:
                risky += optimism(tree, rows, workspace, loss)
                risky = with_risk(risky, tree, standard.probes, workspace, standard.criterion)
        else:  # so that no operator ever meets a tree past its limits
            put(tree, 0, 0, 1, 0.0)
        losses[row, 0], losses[row, 1] = plain, risky
    return losses
