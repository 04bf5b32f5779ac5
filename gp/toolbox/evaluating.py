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
from gp.engine.operators.deap_variation import lent_globals, seed_globals, seeded_globals
from gp.toolbox.genome import ToolboxIndividuals


class SeededCalls(Plain):
    """Seeds each call by itself, so that it draws the same on whichever worker it runs."""

    def __init__(self, evaluate: Callable[[Any], Any]) -> None:
        super().__init__(evaluate)
        self.__name__ = checks.name_of(evaluate)

    def __call__(self, individual: Any) -> Any:
        return self.function(individual)

    def run_here(
        self, function: Callable[[Any], Any], genes: Genes, scores: Scores, context: Context
    ) -> None:
        calls = enumerate(_keys(context))

        def seeded(individual: Any) -> Any:
            row, key = next(calls)
            seed_globals(key)
            values = function(individual)
            _keep(individual, genes, row, context.genome)
            return values

        with lent_globals():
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
                _keep(individual, genes, row, context.genome)
            return values

        with seeded_globals(context):
            batch(mapped).run(genes, scores, context)


def _keep(individual: Any, genes: Genes, row: int, genome: Genome) -> None:
    """Put it back as `evaluate` left it, unless the problem has been given another genome."""
    if isinstance(genome, ToolboxIndividuals):
        genes[row] = genome.stored(individual)


def _keys(context: Context) -> Iterator[int]:
    """A key for each call. In a noisy problem, those that meet one instance share theirs."""
    if context.instances:
        keys = {each: _key(each) for each in set(context.instances)}
        return map(keys.__getitem__, context.instances)
    return itertools.count(_key(Instance(context.seed, context.generation)) + context.first_slot)


def _key(instance: Instance) -> int:
    return int(instance.entropy().generate_state(1, np.uint64)[0])
