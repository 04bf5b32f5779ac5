"""One short run of the engine on a sample of the rows."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from gp.engine.evolution import Evolution
from gp.engine.genome import Genes
from gp.engine.problem import Problem
from gp.engine.settings import Settings
from gp.engine.state import State
from gp.formulas.dataset import Dataset
from gp.formulas.expression.genome import Formulas
from gp.formulas.fitting.objective import Objective
from gp.formulas.mutation.operator import Mix, rewriting
from gp.formulas.search.budget import Budget
from gp.formulas.search.survival import leading, size_niches
from gp.formulas.selection.stability import Probes

_POPULATION = 128
_PATIENCE = 12
_CROSSOVER_RATE = 0.1


@dataclass(frozen=True)
class Plan:
    sample: Dataset
    seeds: Genes | None
    """Formulas to start from, if not from scratch."""
    max_size: int
    evidence: float
    """How many rows the sample counts as when size is weighed against loss."""
    mix: Mix
    gain: float
    """The share of the loss that must go for a generation to count as progress."""
    generations: int


class Episode:
    """Runs until it stalls, or until the plan's generations or the budget are spent."""

    def __init__(
        self,
        formulas: Formulas,
        plan: Plan,
        probes: Probes,
        rng: np.random.Generator,
        budget: Budget,
        n_jobs: int | None,
    ) -> None:
        self.whole = False
        """Whether it came to its end unhindered by the budget."""
        self._plan = plan
        self._fitness = Objective(formulas, plan.sample, probes, plan.max_size)
        settings: Settings = {
            "population": _POPULATION,
            "generations": budget.generations,
            "max_time": budget.max_time,
            "select": leading(),
            "survive": size_niches(
                formulas.ops, self._fitness.criterion._replace(rows=plan.evidence)
            ),
            "initial": None if plan.seeds is None else list(plan.seeds[-_POPULATION:]),
            "seed": int(rng.integers(2**63)),
            "n_jobs": n_jobs,
            "progress": False,
        }
        if formulas.algebraic:  # else the plain operators of trees serve
            mutation = rewriting(self._fitness, plan.mix)
            settings |= {
                "crossover_rate": _CROSSOVER_RATE,
                "mutate": mutation,
                "mutation_rate": 1.0,
            }
        self._evolution = Evolution(Problem(formulas, self._fitness, "min"), **settings)

    @property
    def state(self) -> State | None:
        """Where it stands, also after Ctrl-C."""
        return self._evolution.state

    def __iter__(self) -> Iterator[State]:
        floor, record, stalled = self._fitness.criterion.floor, math.inf, 0
        for generation in self._evolution:
            yield generation.state
            if generation.number == 0:  # only survival sorts the population
                continue
            population = generation.state.population
            if len(population) == _POPULATION:
                self._fitness.expect(population)
            loss = max(population.costs[0, 0], floor)
            record, stalled = (
                (loss, 0) if loss < record * (1 - self._plan.gain) else (record, stalled + 1)
            )
            if stalled >= _PATIENCE or generation.number >= self._plan.generations:
                self.whole = self._evolution.stopped_by != "time"
                return
