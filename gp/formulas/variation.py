"""The formula search's mutation, which shares children out among its ways of changing them."""

from typing import NamedTuple

import numpy as np

from gp.engine.context import Context
from gp.engine.genome import Genes, Indices
from gp.engine.operators import Mutation
from gp.engine.threads import Pacer
from gp.formulas.grafting import graft
from gp.formulas.language import with_columns
from gp.formulas.least_squares import Effort
from gp.formulas.powers import Bases, fit_powers
from gp.formulas.rearranging import rearrange
from gp.formulas.reshaping import reshape
from gp.formulas.scoring import FittedLoss
from gp.formulas.terms import TERM_NODES, Library, fill_library
from gp.trees.nodes import NODE
from gp.trees.tape import aligned_rows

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
    def __init__(self, fitness: FittedLoss, mix: Mix) -> None:
        self._fitness, self._mix = fitness, mix
        data, formulas = fitness.data, fitness.formulas
        trees = np.zeros((_LIBRARY_TERMS + 1, TERM_NODES), NODE)
        values = aligned_rows(_LIBRARY_TERMS, len(data), np.empty(0))
        self._library = Library(trees, values, formulas.nonlinear)
        logarithms, centres = data.logarithms
        calculus = with_columns(fitness.rows.calculus, logarithms, formulas.ops.first_log)
        self._rows = fitness.rows._replace(calculus=calculus)
        lows, highs = data.extremes
        one_sided = ((lows > 0) | (highs < 0)).ravel()
        self._bases = Bases(np.flatnonzero((centres > 0) & one_sided), centres)
        self._pacer: Pacer[None] = Pacer()

    def mutate(self, genes: Genes, rows: Indices, context: Context) -> None:
        fitness, formulas = self._fitness, self._fitness.formulas
        library, data, key, powers_key = self._library, self._rows, context.key(), context.key()
        formulas.machine.run(fill_library, library, genes, data, formulas.room, context.key())
        way, lot = context.rng.random((2, len(genes)))
        way = np.searchsorted(np.cumsum(self._mix[:3]), way)
        loosened = (lot < self._mix.powers) & (way != 2) & (len(self._bases.inputs) > 0)
        effort = Effort(_POWER_STEPS, 0.003, fitness.effort.floor)

        def change(part: Indices) -> None:
            room = formulas.room
            graft(genes, part[way[part] == 0], library, data, room, key)
            reshape(genes, part[way[part] == 1], library, data, room, key)
            rearrange(genes, part[way[part] == 2], formulas.ops, key)
            part = part[loosened[part]]
            formulas.simplified(genes, part)
            fit_powers(genes, part, self._bases, data, room, effort, powers_key)

        formulas.on_rows(change, rows, self._pacer, context)
