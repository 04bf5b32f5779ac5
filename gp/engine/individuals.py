"""Individuals as users get them: plain values with a DEAP `fitness` attribute."""

from collections.abc import Sequence
from typing import Any

from deap import base


class Fitness(base.Fitness):
    """DEAP's fitness with its weights on the instance, so that no class is made at run time."""

    def __init__(self, weights: Sequence[float], values: Sequence[float] = ()) -> None:
        self.weights = tuple(weights)
        if len(values):
            self.values = tuple(values)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Fitness":
        copy = Fitness(self.weights)
        copy.wvalues = self.wvalues
        return copy


class ListIndividual(list[Any]):
    fitness: Fitness


class TextIndividual(str):
    fitness: Fitness


class DictIndividual(dict[str, Any]):
    fitness: Fitness


_SUBCLASSES: dict[type, type] = {list: ListIndividual, str: TextIndividual, dict: DictIndividual}


def with_fitness(individual: Any, fitness: Fitness) -> Any:
    """The individual with a `fitness` attribute, unless its type (a tuple, say) can take none."""
    if subclass := _SUBCLASSES.get(type(individual)):
        individual = subclass(individual)
        individual.fitness = fitness
    elif hasattr(individual, "__dict__"):
        vars(individual)["fitness"] = fitness  # frozen dataclasses refuse assignment
    return individual
