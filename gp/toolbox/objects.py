"""A genome whose individuals are any Python objects, varied by the user's own functions."""

import pickle
import random
import reprlib
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from gp.engine import checks
from gp.engine.context import Context
from gp.engine.genome import Genes, Genome, Indices
from gp.engine.operators import Crossover, Mutation
from gp.engine.operators.deap_variation import seeded_globals
from gp.engine.settings import Settings
from gp.toolbox.clone import clone


class Objects(Genome):
    """Individuals of your own kind. Each function is given a seeded `random.Random` as `rng`.

    The functions get copies, so they may change their arguments.

    Args:
        create: `create(rng)` returns a random individual.
        crossover: `crossover(first, second, rng)` returns a tuple of two children.
        mutate: `mutate(individual, rng)` returns the mutant.
        key: `key(individual)` returns a hashable value that is equal only between individuals
            of the same fitness, for a problem with a cache. By default it is their pickle.
    """

    def __init__(
        self,
        create: Callable[[random.Random], Any],
        crossover: Callable[[Any, Any, random.Random], tuple[Any, Any]] | None = None,
        mutate: Callable[[Any, random.Random], Any] | None = None,
        key: Callable[[Any], Hashable] = pickle.dumps,
    ) -> None:
        checks.function("create", create, "rng")
        if crossover is not None:
            checks.function("crossover", crossover, "first", "second", "rng")
        if mutate is not None:
            checks.function("mutate", mutate, "individual", "rng")
        checks.function("key", key, "individual")
        self._create, self._crossover, self._mutate, self._key = create, crossover, mutate, key

    def __repr__(self) -> str:
        return f"Objects({checks.name_of(self._create)})"

    def _copy(self, individual: Any) -> Any:
        return clone(individual)

    def create(self, count: int, context: Context) -> Genes:
        with seeded_globals(context):
            rng = random.Random(context.key())
            return self.pack([_call_for_individual(self._create, rng) for _ in range(count)])

    def pack(self, individuals: Sequence[Any]) -> Genes:
        return _object_array([self._copy(individual) for individual in individuals])

    def unpack(self, genes: Genes) -> list[Any]:
        return list(map(self._copy, genes))

    def from_deap(self, individuals: Sequence[Any]) -> Genes:
        return _object_array(individuals)  # they were copied on their way out

    def defaults(self) -> Settings:
        return {
            "crossover": _UserCrossover(self._crossover) if self._crossover else None,
            "mutate": _UserMutation(self._mutate) if self._mutate else None,
            "mutation_rate": 0.5 if self._crossover else 1.0,
        }

    def keys(self, genes: Genes) -> list[Hashable]:
        return [self._key(individual) for individual in genes]

    def changed(self, children: Genes, genes: Genes, parents: Indices) -> NDArray[np.bool_]:
        """Nothing in a population is ever edited, so an unchanged child is its parent itself."""
        pairs = zip(children, genes[parents], strict=True)
        return np.fromiter((child is not parent for child, parent in pairs), np.bool_)


def _object_array(individuals: Sequence[Any]) -> Genes:
    return np.fromiter(individuals, object, len(individuals))


def _call_for_individual(function: Callable[..., Any], *arguments: Any) -> Any:
    if (individual := function(*arguments)) is None:
        raise TypeError(f"{checks.name_of(function)} returned None, but must return an individual")
    return individual


@dataclass(frozen=True, repr=False)
class _UserOperator:
    function: Callable[..., Any]

    genomes: ClassVar[tuple[type[Genome], ...]] = (Objects,)

    def __repr__(self) -> str:
        return checks.name_of(self.function)


class _UserCrossover(_UserOperator, Crossover):
    def cross(self, genes: Genes, families: Indices, context: Context) -> None:
        with seeded_globals(context):
            rng = random.Random(context.key())
            for family in families:
                children = self.function(*context.genome.unpack(genes[family]), rng)
                is_pair = isinstance(children, tuple) and len(children) == 2
                if not is_pair or any(child is None for child in children):
                    raise TypeError(
                        f"{self!r} must return a tuple of two children, "
                        f"not {reprlib.repr(children)}"
                    )
                genes[family] = _object_array(children)


class _UserMutation(_UserOperator, Mutation):
    def mutate(self, genes: Genes, rows: Indices, context: Context) -> None:
        with seeded_globals(context):
            rng = random.Random(context.key())
            parents = context.genome.unpack(genes[rows])
            genes[rows] = _object_array([self._mutant(parent, rng) for parent in parents])

    def _mutant(self, parent: Any, rng: random.Random) -> Any:
        mutant = _call_for_individual(self.function, parent, rng)
        wrapped = type(mutant) is tuple and [type(each) for each in mutant] == [type(parent)]
        if wrapped and not isinstance(parent, tuple):  # as DEAP's operators return it
            raise TypeError(f"{self!r} must return the mutant itself, not a tuple that holds it")
        return mutant
