"""Improving a given program: the front of error against running cost."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from gp.engine import Problem, checks
from gp.engine.context import Context
from gp.engine.evaluation.domain import Domain
from gp.engine.genome import Floats, Genes, Genome, Indices
from gp.engine.operators.survival import nsga2
from gp.engine.population import Population
from gp.engine.settings import Settings
from gp.formulas.dataset import Dataset
from gp.formulas.expression.genome import Formulas
from gp.formulas.fitting.objective import Objective
from gp.formulas.selection.stability import probes_for
from gp.problems.domains import BoundMutation
from gp.problems.symbolic_regression import MeanSquaredError
from gp.trees.base import Programs, Representation
from gp.trees.evaluation.fitness import ProgramFitness
from gp.trees.evaluation.inputs import genome_for_table, input_table
from gp.trees.genome import Trees
from gp.trees.nodes import MAX_DEPTH, MAX_NODES, Nodes
from gp.trees.program import Program
from gp.trees.symbols import Kind, Symbol

# Roughly what each takes on arrays, counted in additions. Other built-ins cost 1.
_COSTS = {
    **dict.fromkeys(("/", "protected_div"), 4),
    **dict.fromkeys(("sqrt", "protected_sqrt"), 5),
    **dict.fromkeys(("exp", "log", "protected_log", "sin", "cos"), 10),
    **dict.fromkeys(("tanh", "tan"), 20),
    **dict.fromkeys(("pow", "asin", "acos", "atan", "expm1", "log1p", "erf"), 50),
}
_OWN_COST = 10
_NEARLY = 1.001


class ErrorAndCost(ProgramFitness):
    """A program's root mean squared error on a table, and the sum of its calls' costs."""

    __name__ = "error_and_cost"

    def __init__(self, error: MeanSquaredError, costs: Mapping[str, float]) -> None:
        super().__init__(error.genome)
        self._error, self._given_costs = error, dict(costs)
        self._costs = _costs_by_op(error.genome, costs)

    def _made_for(self, genome: Programs) -> Self:
        return type(self)(self._error.for_genome(genome), self._given_costs)

    @property
    def thread_safe(self) -> bool:  # type: ignore[override]
        return self._error.thread_safe

    def score_rows(self, rows: Nodes) -> Floats:
        costs = self._costs[rows["op"]].sum(axis=1, where=rows["span"] > 0)
        return np.column_stack((np.sqrt(self._error.score_rows(rows)), costs))


class fitted_constants(BoundMutation):
    """A few steps of least squares on each tree's numbers."""

    def __init__(self, trees: Trees, table: Floats, target: Floats) -> None:
        self.genome, self._data = trees, (table, target)
        inputs = trees.vocabulary.inputs
        self.domain = Domain(f"Trees of floats in {inputs}", partial(_is_trees_of_floats, inputs))
        formulas = Formulas(trees)
        data = Dataset(table.T, target, np.ones(len(target)))[np.arange(len(target))]
        probes = probes_for(data, 1, formulas, np.random.default_rng(0))
        self._loss = Objective(formulas, data, probes)

    def for_genome(self, genome: Genome) -> Any:
        """`None` for other encodings, whose constants are tuned by mutation alone."""
        if isinstance(genome, Programs) and type(genome) is not Trees:
            return None
        return super().for_genome(genome)

    def _made_for(self, genome: Trees) -> Self:
        return type(self)(genome, *self._data)

    def __reduce__(self) -> tuple[Any, ...]:
        return fitted_constants, (self.genome, *self._data)

    def mutate(self, genes: Genes, rows: Indices, context: Context) -> None:
        loss = self.for_genome(context.genome)._loss  # as `mutate=`, it may meet other trees
        drafts = loss.formulas.widened(genes[rows])
        fitted = np.isfinite(loss.fit(drafts, loss.tolerances)[0])
        genes[rows[fitted]] = drafts[fitted, : genes.shape[1]]


@dataclass(frozen=True)
class nsga2_without_twins(nsga2):
    """Of programs with one cost and nearly one error, which would crowd out others, one stays."""

    def survive(
        self, parents: Population, children: Population, size: int, context: Context
    ) -> Population:
        pool = children + parents
        order = np.lexsort(pool.costs.T)
        error, cost = pool.costs[order].T
        twins = np.append(False, (cost[1:] == cost[:-1]) & (error[1:] <= error[:-1] * _NEARLY))
        pool = pool[order[~twins]]
        return pool[pool.best(size)]


def improvement(
    pset: Any,
    program: str | Program,
    X: ArrayLike,
    y: ArrayLike | None = None,
    *,
    costs: Mapping[str, float] | None = None,
    genome: Representation = Trees,
) -> Problem:
    """Start from a program, and find those that trade its accuracy against its running cost.

    The objectives are the root mean squared error on the rows of X, and the cost. So the front
    holds the program itself, unless something is both as accurate and as cheap.

    Args:
        pset: The functions that the program uses, and those that may replace them.
        program: A program or its text.
        X: The inputs on which it has to be right, a column for each.
        y: What it should give there; by default, what it does give.
        costs: The cost of a call by the function's name, counted in additions. Built-ins have
            rough figures already, and your own functions cost 10.
        genome: A genome of programs, or what makes one from `pset`.
    """
    if genome is Trees:
        [start] = Trees(pset).unpack(Trees(pset).pack_to_score([program]))
        genome = Trees(
            pset, min(max(32, 2 * len(start)), MAX_NODES), min(start.height + 17, MAX_DEPTH)
        )
    made = genome_for_table(pset, genome)
    [start] = made.unpack(made.pack([program]))
    table = input_table("X", X, made.vocabulary.inputs)
    if y is None:
        y = start(*table.T)
        if not np.isfinite(y).all():
            row = np.isfinite(y).argmin()
            raise ValueError(f"program must be finite on all of X, but is not on row {row}")
    fitness = ErrorAndCost(MeanSquaredError(made, table, y), costs or {})
    search: Settings = {"population": 200, "generations": 200, "initial": [start]}
    search["survive"] = nsga2_without_twins()
    fitting = None
    if type(made) is Trees and made.vocabulary.types == {float} and _draws_constants(made):
        with suppress(ValueError):  # past what the fitter takes, mutation alone tunes them
            fitting = fitted_constants(made, table.astype(float), np.asarray(y, float).ravel())
    return Problem(
        made, fitness, ("min", "min"), local_search=fitting, name="Improvement", defaults=search
    )


def _is_trees_of_floats(inputs: list[str], genome: Genome) -> bool:
    if type(genome) is not Trees:
        return False
    return genome.vocabulary.inputs == inputs and genome.vocabulary.types == {float}


def _draws_constants(trees: Trees) -> bool:
    return trees.vocabulary.symbols[trees.vocabulary.constant].meaning is not None


def _costs_by_op(genome: Programs, costs: Mapping[str, float]) -> Floats:
    symbols = genome.vocabulary.symbols
    if genome.vocabulary.structure.subroutines:
        raise TypeError("genome must be one without subroutines, whose calls have no fixed cost")
    labels = [symbol.label for symbol in symbols if symbol.kind is Kind.FUNCTION]
    for name, cost in costs.items():
        if name not in labels:
            hint = checks.suggestion(str(name), labels)
            raise ValueError(f"costs has {name!r}, which is no function of the set. {hint}")
        checks.real_number(f"the cost of {name}", cost, 0, 1e300)

    def cost_of(symbol: Symbol) -> float:
        usual = _COSTS.get(symbol.built_in, 1) if symbol.built_in else _OWN_COST
        return costs.get(symbol.label, usual) if symbol.kind is Kind.FUNCTION else 0

    return np.array(list(map(cost_of, symbols)), np.float64)
