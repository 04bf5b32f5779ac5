"""One short run of the engine on a sample of the rows."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from gp.engine.evolution import Evolution
from gp.engine.genome import Genes, Indices
from gp.engine.loop.state import State
from gp.engine.population import Population
from gp.engine.problem import Problem
from gp.engine.settings import Settings
from gp.formulas.dataset import Dataset
from gp.formulas.expression.genome import Formulas
from gp.formulas.fitting.objective import Objective
from gp.formulas.mutation.operator import formula_crossover, formula_mutation
from gp.formulas.mutation.weights import MutationWeights
from gp.formulas.search import tuning
from gp.formulas.search.budget import Budget
from gp.formulas.search.survival import rank_biased, size_niches
from gp.formulas.search.transforms import Transform
from gp.formulas.selection.robust import RobustArchive
from gp.formulas.selection.stability import probes_for
from gp.formulas.units.buckingham import DimensionlessGroups


@dataclass(frozen=True)
class Plan:
    sample: Dataset
    seeds: Genes | None
    """Formulas to start from, if not from scratch."""
    max_size: int
    evidence: float
    """How many rows the sample counts as when size is weighed against loss."""
    mutations: MutationWeights
    progress: float
    """The share of the loss that must go for a generation to count as progress."""
    generations: int
    inputs: Indices | None
    """Those that mutations draw from, if not all alike."""
    patience: int = tuning.PATIENCE
    """Generations without progress, after which it ends."""
    view: Transform | RobustArchive | DimensionlessGroups | None = None
    """What its formulas are for, if not for the target under the user's loss."""


class Episode:
    """Runs until it stalls, or until the plan's generations or the budget are spent."""

    def __init__(
        self, formulas: Formulas, plan: Plan, probed: Dataset | None, rng: np.random.Generator
    ) -> None:
        """Its formulas have to be stable around the rows of `probed`."""
        self.plan, self._formulas, self._probed, self._rng = plan, formulas, probed, rng
        self.state: State | None = None
        self.whole = False
        """Whether it came to its end unhindered by the budget."""
        self.is_exact = False

    @property
    def population(self) -> Population:
        assert self.state
        return self.state.population

    def leaders(self) -> Genes:
        """Its best formulas, as formulas for the target."""
        view, population = self.plan.view, self.population
        count = tuning.OFFERED_SOLVED if isinstance(view, Transform) else tuning.OFFERED
        is_sorted = self.state and self.state.generation  # by survival
        genes = population[slice(count) if is_sorted else population.best(count)].genes
        return view.written_out(genes) if view else genes

    def run(self, budget: Budget, threads: int) -> Iterator[State]:
        formulas, plan = self._formulas, self.plan
        probes = probes_for(self._probed, 1, formulas, self._rng) if self._probed else None
        objective = Objective(formulas, plan.sample, probes, plan.max_size)
        settings: Settings = {
            "generations": budget.generations,
            "max_time": budget.max_time,
            "n_jobs": threads,
            **self._settings(objective),
        }
        evolution = Evolution(Problem(formulas, objective, "min"), **settings)
        floor, least, stalled = objective.criterion.floor, math.inf, 0
        try:
            for generation in evolution:
                self.state, population = generation.state, generation.state.population
                self.is_exact = bool(population.costs.min() <= floor)
                yield self.state
                if generation.number == 0:  # only survival sorts the population
                    continue
                objective.end_generation(population, len(population) == tuning.POPULATION)
                loss = max(population.costs[0, 0], floor)
                has_gained = loss < least * (1 - plan.progress)
                least, stalled = (loss, 0) if has_gained else (least, stalled + 1)
                if stalled >= plan.patience or generation.number >= plan.generations:
                    self.whole = evolution.stopped_by != "time"
                    return
        finally:
            self.state = evolution.state  # Ctrl-C may leave a generation that is scored in part

    def _settings(self, objective: Objective) -> Settings:
        formulas, plan, criterion = self._formulas, self.plan, objective.criterion
        settings: Settings = {
            "population": tuning.POPULATION,
            "select": rank_biased(),
            "survive": size_niches(
                formulas.ops, criterion._replace(rows=min(plan.evidence, criterion.rows))
            ),
            "initial": None if plan.seeds is None else list(plan.seeds[-tuning.POPULATION :]),
            "seed": int(self._rng.integers(2**63)),
            "progress": False,
        }
        if formulas.algebraic:  # else the plain operators of trees serve
            settings |= {
                "crossover": formula_crossover(),
                "crossover_rate": tuning.CROSSOVER_RATE,
                "mutate": formula_mutation(objective, plan.mutations, plan.inputs),
                "mutation_rate": 1.0,
            }
        return settings
