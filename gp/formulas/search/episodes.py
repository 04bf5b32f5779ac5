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
from gp.formulas.selection.stability import Probes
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
        self,
        formulas: Formulas,
        plan: Plan,
        probes: Probes | None,
        rng: np.random.Generator,
        budget: Budget,
        n_jobs: int | None,
    ) -> None:
        self.whole = False
        """Whether it came to its end unhindered by the budget."""
        self.plan = plan
        self._objective = Objective(formulas, plan.sample, probes, plan.max_size)
        criterion = self._objective.criterion
        settings: Settings = {
            "population": tuning.POPULATION,
            "generations": budget.generations,
            "max_time": budget.max_time,
            "select": rank_biased(),
            "survive": size_niches(
                formulas.ops, criterion._replace(rows=min(plan.evidence, criterion.rows))
            ),
            "initial": None if plan.seeds is None else list(plan.seeds[-tuning.POPULATION :]),
            "seed": int(rng.integers(2**63)),
            "n_jobs": n_jobs,
            "progress": False,
        }
        if formulas.algebraic:  # else the plain operators of trees serve
            mutation = formula_mutation(self._objective, plan.mutations, plan.inputs)
            settings |= {
                "crossover": formula_crossover(),
                "crossover_rate": tuning.CROSSOVER_RATE,
                "mutate": mutation,
                "mutation_rate": 1.0,
            }
        self._evolution = Evolution(Problem(formulas, self._objective, "min"), **settings)

    @property
    def state(self) -> State | None:
        """Where it stands, also after Ctrl-C."""
        return self._evolution.state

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

    @property
    def is_exact(self) -> bool:
        state = self.state
        return bool(state and state.population.costs.min() <= self._objective.criterion.floor)

    def __iter__(self) -> Iterator[State]:
        floor, least, stalled = self._objective.criterion.floor, math.inf, 0
        for generation in self._evolution:
            yield generation.state
            if generation.number == 0:  # only survival sorts the population
                continue
            population = generation.state.population
            if len(population) == tuning.POPULATION:
                self._objective.set_cutoffs(population)
            loss = max(population.costs[0, 0], floor)
            least, stalled = (
                (loss, 0) if loss < least * (1 - self.plan.progress) else (least, stalled + 1)
            )
            if stalled >= self.plan.patience or generation.number >= self.plan.generations:
                self.whole = self._evolution.stopped_by != "time"
                return
