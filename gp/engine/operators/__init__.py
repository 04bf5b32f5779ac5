"""The four kinds of operator. Each works on packed arrays, and can be tried on plain values."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from gp.engine import checks
from gp.engine.context import Context
from gp.engine.genome import Floats, Genes, Genome, Indices
from gp.engine.population import Population

if TYPE_CHECKING:
    from gp.engine.problem import Problem


class Operator:
    genomes: ClassVar[tuple[type[Genome], ...]] = (Genome,)
    """The kinds of genome that it works on."""

    def check(self, problem: "Problem") -> None:
        """Raise `TypeError` or `ValueError` if it does not suit the problem."""
        self.check_genome(problem.genome)

    def check_genome(self, genome: Genome) -> None:
        if not isinstance(genome, self.genomes):
            kinds = " or ".join(vars(kind).get("known_as", kind.__name__) for kind in self.genomes)
            raise TypeError(f"{self!r} works on {kinds}, not on {type(genome).__name__}")


class Variation(Operator):
    def genome_for(self, individuals: Sequence[Any]) -> Genome:
        """A genome that holds these individuals, for a call that names none."""
        raise TypeError(f"{self!r} needs genome= to be tried on plain individuals")

    def _prepare(
        self, individuals: Sequence[Any], genome: Genome | None, seed: int | None
    ) -> tuple[Genes, Context]:
        genome = genome or self.genome_for(individuals)
        self.check_genome(genome)
        return genome.pack(individuals), Context(genome, checks.seed(seed))


class Crossover(Variation, ABC):
    parents: ClassVar[int] = 2

    @abstractmethod
    def cross(self, genes: Genes, families: Indices, context: Context) -> None:
        """Replace parents by their children. Each row of `families` indexes one set of parents."""

    def __call__(
        self, *parents: Any, genome: Genome | None = None, seed: int | None = None
    ) -> tuple[Any, ...]:
        """The children of plain individuals, which stay as they are."""
        if len(parents) != self.parents:
            raise TypeError(f"{self!r} takes {self.parents} parents, not {len(parents)}")
        genes, context = self._prepare(parents, genome, seed)
        self.cross(genes, np.arange(self.parents).reshape(1, -1), context)
        return tuple(context.genome.unpack(genes))


class Mutation(Variation, ABC):
    @abstractmethod
    def mutate(self, genes: Genes, rows: Indices, context: Context) -> None:
        """Change the individuals at `rows` in place."""

    def __call__(
        self, individual: Any, *, genome: Genome | None = None, seed: int | None = None
    ) -> Any:
        """The mutant of a plain individual, which stays as it is."""
        genes, context = self._prepare([individual], genome, seed)
        self.mutate(genes, np.arange(1), context)
        return context.genome.unpack(genes)[0]


class Selection(Operator, ABC):
    @abstractmethod
    def select(self, population: Population, count: int, context: Context) -> Indices:
        """`count` parents, in random order: neighbours are mated."""

    def chances(self, population: Population, context: Context) -> Floats:
        """Each individual's probability in one draw. Estimated by sampling, unless overridden."""
        draws = 100
        chosen = [self.select(population, len(population), context) for _ in range(draws)]
        counts = np.bincount(np.concatenate(chosen), minlength=len(population))
        return counts / counts.sum()

    def __call__(
        self, fitnesses: Sequence[Any], count: int, direction: Any, *, seed: int | None = None
    ) -> list[int]:
        """The positions of `count` parents chosen from a list of fitness values."""
        population, context = _from_fitnesses(fitnesses, direction, seed)
        return self.select(population, checks.whole_number("count", count), context).tolist()


class Survival(Operator, ABC):
    def brood_size(self, size: int) -> int:
        """How many children a generation makes."""
        return size

    def contenders(self, parents: Population) -> Indices:
        """The parents that may survive, which a noisy problem evaluates again."""
        return np.arange(len(parents))

    def thinned(self, candidates: Population, most: int) -> Population:
        """The candidates for a run's front. If over `most` remain, crowding distance thins them."""
        return candidates

    @abstractmethod
    def survive(
        self, parents: Population, children: Population, size: int, context: Context
    ) -> Population:
        """The next population."""

    def __call__(
        self,
        parents: Sequence[Any],
        children: Sequence[Any],
        direction: Any,
        *,
        seed: int | None = None,
    ) -> list[int]:
        """The survivors' positions in `parents + children`, two lists of fitness values."""
        everyone, context = _from_fitnesses([*parents, *children], direction, seed)
        size = len(parents)
        return self.survive(everyone[:size], everyone[size:], size, context).genes.tolist()


def weights_of(direction: Any) -> tuple[float, ...]:
    """DEAP's weights for "min", "max" or a tuple or dict of them."""
    if isinstance(direction, Mapping) and direction:
        if not all(isinstance(name, str) for name in direction):
            raise TypeError(f"direction must have names as its keys, not {list(direction)}")
        direction = list(direction.values())
    several = isinstance(direction, tuple | list) and len(direction) > 0
    words = [
        checks.choice("direction", word, ("min", "max"))
        for word in (direction if several else [direction])
    ]
    return tuple(1.0 if word == "max" else -1.0 for word in words)


def _from_fitnesses(
    fitnesses: Sequence[Any], direction: Any, seed: int | None
) -> tuple[Population, Context]:
    """A population whose genes are its indices. Surplus columns are fitness cases."""
    weights = weights_of(direction)
    count = checks.whole_number("the number of fitness values", len(fitnesses), 1)
    values = np.array(fitnesses, np.float64).reshape(count, -1)
    if len(weights) not in (1, values.shape[1]):
        raise ValueError(f"each fitness must have {len(weights)} values, not {values.shape[1]}")
    costs = values * np.negative(weights)
    cases = costs[:, :0]
    if costs.shape[1] > len(weights):
        costs, cases = costs.sum(axis=1, keepdims=True), costs
    no_genome: Any = None
    population = Population(np.arange(count), costs, np.zeros(count), cases, weights)
    return population, Context(no_genome, checks.seed(seed))


class one_of(Mutation):
    """Gives each individual one of several mutations: `one_of({first: 3, second: 1})`.

    The numbers are relative chances. A list makes them equal.
    """

    def __init__(self, mutations: Mapping[Mutation, float] | Sequence[Mutation]) -> None:
        self.mutations = list(mutations)
        if not self.mutations or not all(isinstance(each, Mutation) for each in self.mutations):
            raise TypeError(f"one_of takes mutations such as gp.bit_flip(), not {mutations!r}")
        weights = mutations.values() if isinstance(mutations, Mapping) else [1] * len(mutations)
        self.weights = [checks.real_number("a share in one_of", each, 0, 1e300) for each in weights]
        if not any(self.weights):
            raise ValueError(f"one_of needs a share above 0, not {self.weights}")
        self._thresholds = np.cumsum(self.weights)[:-1] / sum(self.weights)

    def __repr__(self) -> str:
        pairs = zip(self.mutations, self.weights, strict=True)
        return f"one_of({{{', '.join(f'{each!r}: {weight:g}' for each, weight in pairs)}}})"

    def check_genome(self, genome: Genome) -> None:
        for mutation in self.mutations:
            mutation.check_genome(genome)

    def genome_for(self, individuals: Sequence[Any]) -> Genome:
        return self.mutations[0].genome_for(individuals)

    def mutate(self, genes: Genes, rows: Indices, context: Context) -> None:
        drawn = self._thresholds.searchsorted(context.rng.random(len(rows)), side="right")
        for index, mutation in enumerate(self.mutations):
            if len(chosen := rows[drawn == index]):
                mutation.mutate(genes, chosen, context)
