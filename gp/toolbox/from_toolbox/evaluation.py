"""`toolbox.evaluate` as a fitness. It may edit its argument, and draw from global generators."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from deap import base

from gp.engine import checks
from gp.engine.context import Context
from gp.engine.evaluation.fitness import Plain, Scorer, batch
from gp.engine.evaluation.noise import Instance
from gp.engine.evaluation.scores import Scores
from gp.engine.genome import Genes, Genome
from gp.engine.operators.deap_variation import preserved_globals, seed_globals, seeded_globals
from gp.toolbox.from_toolbox.genome import ToolboxIndividuals


class SeededCalls(Plain):
    """Seeds the global generators for each call, so that every worker draws the same."""

    def __init__(self, evaluate: Callable[[Any], Any]) -> None:
        super().__init__(evaluate)
        self.__name__ = checks.name_of(evaluate)

    def __call__(self, individual: Any) -> Any:
        return self.function(individual)

    def run_here(
        self, function: Callable[[Any], Any], genes: Genes, scores: Scores, context: Context
    ) -> None:
        calls = enumerate(_seeds(context))

        def seeded(individual: Any) -> Any:
            row, seed = next(calls)
            seed_globals(seed)
            values = function(individual)
            _write_back(individual, genes, row, context.genome)
            return values

        with preserved_globals():
            super().run_here(seeded, genes, scores, context)


class MappedCalls(Scorer):
    """Goes through the `map` that the toolbox registered, which decides where calls run."""

    def __init__(self, toolbox: base.Toolbox) -> None:
        self._toolbox = toolbox
        self.__name__ = checks.name_of(toolbox.evaluate)

    def __call__(self, individual: Any) -> Any:
        return self._toolbox.evaluate(individual)

    def run(self, genes: Genes, scores: Scores, context: Context) -> None:
        def mapped(individuals: list[Any]) -> list[Any]:
            values = list(self._toolbox.map(self._toolbox.evaluate, individuals))
            for row, individual in enumerate(individuals, scores.count):
                _write_back(individual, genes, row, context.genome)
            return values

        with seeded_globals(context):
            batch(mapped).run(genes, scores, context)


def _write_back(individual: Any, genes: Genes, row: int, genome: Genome) -> None:
    """Keep the edits that `evaluate` made, unless the problem has been given another genome."""
    if isinstance(genome, ToolboxIndividuals):
        genes[row] = genome.stored(individual)


def _seeds(context: Context) -> Iterator[int]:
    """A seed for each call. In a noisy problem, calls on the same instance share one."""
    if context.instances:
        seeds = {each: _seed(each) for each in set(context.instances)}
        return map(seeds.__getitem__, context.instances)
    return itertools.count(_seed(Instance(context.seed, context.generation)) + context.first_row)


def _seed(instance: Instance) -> int:
    return int(instance.entropy().generate_state(1, np.uint64)[0])
