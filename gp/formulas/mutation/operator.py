"""The formula search's operators, which share the children out among the mutations."""

import numpy as np

from gp.engine.context import Context
from gp.engine.genome import Genes, Indices
from gp.engine.operators import Crossover, Mutation
from gp.engine.parallel.threads import Pacer
from gp.formulas.expression.genome import Formulas
from gp.formulas.expression.ops import with_columns
from gp.formulas.fitting.levenberg_marquardt import Tolerances
from gp.formulas.fitting.objective import Objective
from gp.formulas.mutation import tuning
from gp.formulas.mutation.exponents import Bases, fit_exponents
from gp.formulas.mutation.rearrange import rearrange
from gp.formulas.mutation.terms import TERM_NODES, Material, TermLibrary, fill_library
from gp.formulas.mutation.weights import MutationWeights
from gp.trees import subtree_crossover
from gp.trees.evaluation.tape import aligned_rows
from gp.trees.nodes import NODE


class formula_crossover(Crossover):
    """Subtree crossover between the parts that may change."""

    def cross(self, genes: Genes, families: Indices, context: Context) -> None:
        formulas, crossover = context.genome, subtree_crossover()
        assert isinstance(formulas, Formulas)
        formulas.structure.edit(
            genes, lambda parts: crossover.cross(parts, families, context), context.rng
        )


class formula_mutation(Mutation):
    def __init__(
        self, objective: Objective, weights: MutationWeights, inputs: Indices | None = None
    ) -> None:
        """`inputs` are those to draw from: by default, all."""
        data, formulas = objective.data, objective.formulas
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
        structure = self._formulas.structure
        structure.edit(genes, lambda parts: self._mutate(parts, rows, context), context.rng)

    def _mutate(self, genes: Genes, rows: Indices, context: Context) -> None:
        formulas, library, data = self._formulas, self._library, self._data
        material, exponents_key = Material(formulas, library, data, context.key()), context.key()
        formulas.evaluator.run(
            fill_library, library, genes, data, formulas.workspace, context.key()
        )
        few_rows = data._replace(target=data.target[: tuning.EXPONENT_ROWS])
        mutations, shares = zip(*self._weights.shares.items(), strict=True)
        draws, lots = context.rng.random((2, len(genes)))
        chosen = np.searchsorted(np.cumsum(shares), draws)
        to_fit = (lots < self._weights.exponents) & (len(self._bases.inputs) > 0)
        if rearrange in mutations:  # fitting would undo its rounding
            to_fit &= chosen != mutations.index(rearrange)

        def change(part: Indices) -> None:
            for index, mutation in enumerate(mutations):
                mutation(genes, part[chosen[part] == index], material)
            part = part[to_fit[part]]
            formulas.simplify_parts(genes, part)
            job = self._bases, few_rows, formulas.workspace, self._tolerances, exponents_key
            fit_exponents(genes, part, *job)

        formulas.on_rows(change, rows, self._pacer, context)
