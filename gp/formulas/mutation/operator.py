"""The formula search's mutation, which shares children out among its ways of changing them."""

from typing import NamedTuple

import numpy as np

from gp.engine.context import Context
from gp.engine.genome import Genes, Indices
from gp.engine.operators import Mutation
from gp.engine.parallel.threads import Pacer
from gp.formulas.expression.ops import with_columns
from gp.formulas.fitting.levenberg_marquardt import Tolerances
from gp.formulas.fitting.objective import Objective
from gp.formulas.mutation.exponents import Bases, fit_powers
from gp.formulas.mutation.graft import graft
from gp.formulas.mutation.rearrange import rearrange
from gp.formulas.mutation.reshape import reshape
from gp.formulas.mutation.terms import TERM_NODES, Library, fill_library
from gp.trees.evaluation.tape import aligned_rows
from gp.trees.nodes import NODE

_LIBRARY_TERMS = 192
_POWER_STEPS = 20


class Mix(NamedTuple):
    """Shares of the children. Those that the first three leave stay as crossover made them."""

    graft: float
    reshape: float
    rearrange: float
    powers: float
    """Of those that are not rearranged, the share whose exponents are fitted afterwards."""


class rewriting(Mutation):
    def __init__(self, fitness: Objective, mix: Mix) -> None:
        self._fitness, self._mix = fitness, mix
        data, formulas = fitness.data, fitness.formulas
        trees = np.zeros((_LIBRARY_TERMS + 1, TERM_NODES), NODE)
        values = aligned_rows(_LIBRARY_TERMS, len(data), np.empty(0))
        self._library = Library(trees, values, formulas.nonlinear)
        logarithms, centres = data.logarithms
        op_table = with_columns(fitness.rows.op_table, logarithms, formulas.ops.first_log)
        self._rows = fitness.rows._replace(op_table=op_table)
        lows, highs = data.extremes
        one_sided = ((lows > 0) | (highs < 0)).ravel()
        self._bases = Bases(np.flatnonzero((centres > 0) & one_sided), centres)
        self._pacer: Pacer[None] = Pacer()

    def mutate(self, genes: Genes, rows: Indices, context: Context) -> None:
        fitness, formulas = self._fitness, self._fitness.formulas
        library, data, key, powers_key = self._library, self._rows, context.key(), context.key()
        formulas.machine.run(fill_library, library, genes, data, formulas.workspace, context.key())
        way, lot = context.rng.random((2, len(genes)))
        way = np.searchsorted(np.cumsum(self._mix[:3]), way)
        loosened = (lot < self._mix.powers) & (way != 2) & (len(self._bases.inputs) > 0)
        tolerances = Tolerances(_POWER_STEPS, 0.003, fitness.tolerances.floor)

        def change(part: Indices) -> None:
            workspace = formulas.workspace
            graft(genes, part[way[part] == 0], library, data, workspace, key)
            reshape(genes, part[way[part] == 1], library, data, workspace, key)
            rearrange(genes, part[way[part] == 2], formulas.ops, key)
            part = part[loosened[part]]
            formulas.simplified(genes, part)
            fit_powers(genes, part, self._bases, data, workspace, tolerances, powers_key)

        formulas.on_rows(change, rows, self._pacer, context)
