"""The formula search's operators, which share the children out among the mutations."""

import numpy as np

from gp.engine.context import Context
from gp.engine.genome import Genes, Indices
from gp.engine.operators import Crossover, Mutation
from gp.engine.parallel.threads import Pacer
from gp.formulas.expression.editing import combine
from gp.formulas.expression.genome import Formulas
from gp.formulas.expression.ops import with_columns
from gp.formulas.expression.template import Template
from gp.formulas.fitting.autodiff import KernelData
from gp.formulas.fitting.levenberg_marquardt import Tolerances
from gp.formulas.fitting.objective import Objective
from gp.formulas.losses import SquaredError
from gp.formulas.mutation import tuning
from gp.formulas.mutation.exponents import Bases, fit_exponents
from gp.formulas.mutation.rearrange import rearrange
from gp.formulas.mutation.terms import TERM_NODES, Material, TermLibrary, fill_library
from gp.formulas.mutation.weights import MutationWeights
from gp.trees import subtree_crossover
from gp.trees.evaluation.tape import aligned_rows
from gp.trees.nodes import NODE

_SQUARES = SquaredError()


class formula_crossover(Crossover):
    """Subtree crossover between the parts that may change."""

    def cross(self, genes: Genes, families: Indices, context: Context) -> None:
        formulas, crossover = context.genome, subtree_crossover()
        assert isinstance(formulas, Formulas)
        part = formulas.structure.draw_part(context.rng)
        formulas.structure.edit(
            genes, lambda parts: crossover.cross(parts, families, context), part
        )


class formula_mutation(Mutation):
    def __init__(
        self, objective: Objective, weights: MutationWeights, inputs: Indices | None = None
    ) -> None:
        """`inputs` are those to draw from: by default, all."""
        data, formulas, self._objective = objective.data, objective.formulas.parts, objective
        inputs = np.arange(len(data.columns)) if inputs is None else inputs
        functions = (
            formulas.nonlinear if weights.kinks or not len(formulas.smooth) else formulas.smooth
        )
        self._formulas, self._weights = formulas, weights.with_more(formulas.options.mutations)
        trees = np.zeros((tuning.LIBRARY_TERMS + 1, TERM_NODES), NODE)
        values = aligned_rows(tuning.LIBRARY_TERMS, len(data), np.empty(0))
        self._library = TermLibrary(trees, values, functions, inputs)
        logarithms, centres = data.logarithms
        op_table = with_columns(objective.kernel_data.op_table, logarithms, formulas.ops.first_log)
        self._data = objective.kernel_data._replace(op_table=op_table)
        lows, highs = data.extremes
        one_sided = ((lows > 0) | (highs < 0)).ravel()
        self._bases = Bases(np.unique(inputs[((centres > 0) & one_sided)[inputs]]), centres)
        floor = objective.tolerances.floor
        self._tolerances = Tolerances(tuning.EXPONENT_STEPS, tuning.EXPONENT_TOLERANCE, floor)
        self._pacer: Pacer[None] = Pacer()

    def mutate(self, genes: Genes, rows: Indices, context: Context) -> None:
        structure, seen = self._formulas.structure, (self._library, self._bases, self._data)
        part = structure.draw_part(context.rng)
        if isinstance(structure, Template):
            leader = genes[0] if self._objective.leader is None else self._objective.leader
            inputs = structure.inputs_of(part)
            seen = (
                self._library._replace(inputs=inputs),
                self._bases._replace(inputs=np.intersect1d(self._bases.inputs, inputs)),
                self._linearised(leader, structure.start_of(part, leader)),
            )
        structure.edit(genes, lambda parts: self._mutate(parts, rows, *seen, context), part)

    def _linearised(self, row: Genes, at: int) -> KernelData:
        """What the part at `at` should be on each row, to first order, and with what weight."""
        formulas, data, draft = self._objective.formulas, self._objective.data, row.copy()
        probe = combine(draft, at, formulas.ops.add, formulas.ops.constant, 0.0)
        nodes, jacobian = self._objective.jacobian(draft)
        slopes = jacobian[nodes == probe].sum(axis=0)
        roots, residuals = formulas.loss.linearised(formulas.values(row, data), data.target)
        target = (
            formulas.values(row[at:], data) + roots * residuals * self._data.root_weights / slopes
        )
        usable = np.isfinite(target)
        weights = np.where(usable, np.abs(slopes), 0.0)
        return KernelData(
            self._data.op_table, np.where(usable, target, 0.0), weights, _SQUARES.loops()
        )

    def _mutate(
        self,
        genes: Genes,
        rows: Indices,
        library: TermLibrary,
        bases: Bases,
        data: KernelData,
        context: Context,
    ) -> None:
        formulas = self._formulas
        material, exponents_key = Material(formulas, library, data, context.key()), context.key()
        formulas.evaluator.run(
            fill_library, library, genes, data, formulas.workspace, context.key()
        )
        few_rows = data._replace(target=data.target[: tuning.EXPONENT_ROWS])
        mutations, shares = zip(*self._weights.shares.items(), strict=True)
        draws, lots = context.rng.random((2, len(genes)))
        chosen = np.searchsorted(np.cumsum(shares), draws)
        to_fit = (lots < self._weights.exponents) & (len(bases.inputs) > 0)
        if rearrange in mutations:  # fitting would undo its rounding
            to_fit &= chosen != mutations.index(rearrange)

        def change(part: Indices) -> None:
            for index, mutation in enumerate(mutations):
                mutation(genes, part[chosen[part] == index], material)
            if not len(part := part[to_fit[part]]):
                return
            formulas.simplify_parts(genes, part)
            job = bases, few_rows, formulas.workspace, self._tolerances, exponents_key
            fit_exponents(genes, part, *job)

        formulas.on_rows(change, rows, self._pacer, context)
